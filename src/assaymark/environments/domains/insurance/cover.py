"""Work on the question that comes first: was there cover on the day of the loss?"""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.insurance import tools
from assaymark.environments.domains.insurance.state import (
    PERILS,
    Claim,
    Decision,
    Endorsement,
    Insurer,
    Peril,
    Policy,
    open_insurer,
    premises,
)

_REDATINGS = (
    "Adjuster: the form has the wrong date. Please take {} as the day of loss.",
    "From the adjuster, after speaking to the neighbours: please treat this as a loss of {}.",
    "Adjuster's visit: the caretaker's log shows that it happened on {}. Please go by that.",
)
_REMARKS = ("", "", "Photographs to follow.", "The tenant has moved upstairs.", "Made safe.")


def _decision(policy: Policy, changes: list[Endorsement], peril: Peril, day: date) -> Decision:
    """Apply the rules of the request to one loss."""
    if not policy.first_day <= day <= policy.last_day:
        return "outside_period"
    if any(first <= day <= last for first, last in policy.suspended):
        return "suspended"
    covered = peril in policy.perils
    for change in sorted(changes, key=lambda one: one.effective):
        if change.peril == peril and change.effective <= day:
            covered = change.change == "adds"
    return "covered" if covered else "peril_not_covered"


def _across_an_edge(draw: Draw, policy: Policy) -> list[date]:
    """Give two days close together, of which the policy was in force on just one."""
    ((first, last),) = policy.suspended
    edge = draw.pick((policy.first_day, first, last + timedelta(1)))
    before, after = -draw.number(1, 4), draw.number(0, 3)
    return draw.shuffled(edge + timedelta(days) for days in (before, after))


def _endorse(
    draw: Draw, policy: Policy, claim: Claim, peril: Peril, count: int
) -> Iterator[Endorsement]:
    """Draw endorsements that take effect around a loss, and were issued on either side of it."""
    held = set(policy.perils)
    for offset in sorted(draw.shuffled((-40, -21, -6, 0, 1, 5))[:count]):
        changed = peril if draw.chance(0.8) else draw.pick(PERILS)
        effective = claim.day_of_loss + timedelta(offset)
        yield Endorsement(
            draw.id("END"),
            policy.id,
            claim.premises,
            "removes" if changed in held else "adds",
            changed,
            effective,
            issued=effective + timedelta(draw.number(-12, 8)),
        )
        held ^= {changed}


def confirm_cover(draw: Draw, complexity: int) -> Task[Insurer]:
    """Decide each claim by the policy as it stood, with its endorsements, on the day of loss."""
    insurer = open_insurer(draw)
    policy = insurer.underwrite(draw, f"{draw.firm().split()[0]} Lettings")
    policy.perils = draw.shuffled(PERILS)[:4]
    policy.suspended = [(draw.day(-250, -240), draw.day(-225, -215))]
    policy.broker_note = "Cover was suspended while an instalment of the premium was unpaid."
    steps = Steps(call(tools.get_policy, policy.id))
    wanted: dict[str, tuple[Decision, float]] = {}

    costs = {"redated": 1, "plain": 1, "endorsed": 2, "endorsed twice": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="redated"):
        peril = piece.pick(policy.perils if kind == "redated" else PERILS)
        day, note = piece.day(-160, -25), piece.pick(_REMARKS)
        on_form = day
        if kind == "redated":
            day, on_form = _across_an_edge(piece, policy)
            note = piece.pick(_REDATINGS).format(day)
        elif kind == "plain" and piece.chance(0.5):
            day = on_form = _across_an_edge(piece, policy)[0]
        claim = insurer.notify(piece, policy, peril, on_form)
        claim.premises, claim.note = premises(piece), note
        claim.reported = max(day, on_form) + timedelta(piece.number(1, 20))

        changes = list(_endorse(piece, policy, claim, peril, costs[kind] - 1))
        for change in changes:
            insurer.endorsements[change.id] = change
            steps.add(call(tools.get_endorsement, change.id), piece=claim.id)
        decision = _decision(policy, changes, peril, day)
        careless = _decision(policy, [], peril, on_form)
        if careless == decision:
            careless = "peril_not_covered" if decision == "covered" else "covered"
        right, slip = (call(tools.decide_cover, claim.id, one) for one in (decision, careless))
        steps.add(right, also=[slip, right], wrong=slip, piece=claim.id)
        wanted[claim.id] = (decision, 0)

    issued = set(insurer.endorsements)

    def check(now: Insurer) -> Iterator[str]:
        yield from differences("decision and payment on", wanted, now.outcomes(wanted))
        for key, one in now.endorsements.items():
            if one.policy_id == policy.id and key not in issued:
                yield f"{policy.id} was endorsed with {key}"

    return Task(
        f"Decide cover for every claim on {policy.id}, the policy of {policy.holder}. Pay nothing "
        "yet. Go by the day of loss, as corrected by any note from the adjuster. Decline a loss "
        "outside the policy's period, or else during a suspension, for that reason. Otherwise it "
        "is covered if its cause was an insured peril at those premises on that day. An "
        "endorsement counts from its effective day on, that day included, whenever it was issued, "
        "and the one that took effect later overrides the earlier.",
        insurer,
        steps,
        check,
        slots=Slot.ends("claim note", [insurer.claims[key] for key in wanted], "note"),
        structure="batch",
    )
