"""Work on what a loss will cost in the end: reserves, and recoveries from third parties."""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.insurance import tools
from assaymark.environments.domains.insurance.state import (
    PERILS,
    Claim,
    Insurer,
    Leg,
    Line,
    Policy,
    open_insurer,
)

_SAME_LOSS_DAYS = 3
_FEES = (
    "Please add {} to the reserve for the adjuster's fee.",
    "An engineer has been instructed: please reserve a further {} for the fee.",
)
_LINE_REMARKS = ("", "", "Notified by phone.", "Contractor on site.", "No fees expected.")

_CARRIERS = ("Haulage", "Lines", "Freight", "Terminals", "Rail", "Barges")
_REDIRECTS = (
    "Please send any demand to our liability insurer, at {}.",
    "Cargo claims are handled for us by an agent. Please write to {} instead.",
)
_LEG_REMARKS = ("", "Counted with the next driver.", "Rain at the ramp.", "Seals were checked.")


def _register(insurer: Insurer, draw: Draw, policy: Policy, peril: str, day: date) -> Claim:
    """Enter a claim that we know of already, on which something may have been paid."""
    claim = insurer.notify(draw, policy, peril, day)
    claim.decision, claim.paid = "covered", draw.number(0, 12) * 100
    claim.reserve = draw.number(5, 40) * 100
    return claim


def _known_claims(
    insurer: Insurer, draw: Draw, policy: Policy, peril: str, day: date
) -> list[Claim]:
    """Enter the claims near a listed loss: first one that is another loss, then any for itself."""
    if draw.chance(0.5):
        other = draw.pick([one for one in PERILS if one != peril])
        claims = [_register(insurer, draw, policy, other, day)]
    else:
        apart = draw.pick((-1, 1)) * (_SAME_LOSS_DAYS + draw.number(1, 5))
        claims = [_register(insurer, draw, policy, peril, day + timedelta(apart))]
    if draw.chance(0.6):
        # On the far side from the look-alike, so that those two are never one loss.
        side = -1 if claims[0].day_of_loss > day else 1
        near = day + timedelta(side * draw.number(0, _SAME_LOSS_DAYS))
        claims.append(_register(insurer, draw, policy, peril, near))
        if draw.chance(0.3):
            insurer.notify(draw, policy, peril, day).duplicate_of = claims[-1].id
    return claims


def book_bordereau(draw: Draw, complexity: int) -> Task[Insurer]:
    """Tell which of a broker's losses are claims that we have already, and reserve for each."""
    insurer, broker = open_insurer(draw), f"{draw.firm().split()[0]} Brokers"
    path = f"bordereaux/{draw.id('BDX')}.{draw.pick(('csv', 'tsv'))}"
    bordereau = insurer.add_file(Document(path, text=f"Losses notified to {broker}."))
    steps, wanted = Steps(call(tools.compare_bordereau, path)), {}
    registered: list[Claim] = []

    for kind, piece in draw.spend(complexity - 1, {"fee": 1, "plain": 1, "survey": 2}, first="fee"):
        policy = insurer.underwrite(piece, piece.person())
        line = Line(piece.id("LN"), policy.id)
        insurer.lines[line.id] = line
        peril, day, estimate = piece.pick(PERILS), piece.day(-70, -15), piece.number(20, 90) * 100
        fee = piece.number(2, 6) * 100 if kind == "fee" else 0
        row = {
            "line": line.id,
            "policy": policy.id,
            "peril": peril,
            "day_of_loss": day,
            "estimate": estimate,
            "deductible": policy.deductible,
            "remark": piece.pick(_FEES).format(fee) if fee else piece.pick(_LINE_REMARKS),
        }
        bordereau.rows.append(row)
        if kind == "survey":
            survey = f"surveys/{piece.id('SUR')}.{piece.pick(('xml', 'yaml', 'html'))}"
            row["remark"] = f"Our figure is out of date. Please use the surveyor's: {survey}"
            estimate += piece.pick((-2, 4, 9, 15)) * 100
            found = {"sum_insured": piece.number(15, 60) * 10_000, "estimate": estimate}
            insurer.add_file(Document(survey, [found], f"Survey for {policy.holder}."))
            steps.add(call(Office.read_file, survey), piece=line.id)

        look_alike, *same = known = _known_claims(insurer, piece, policy, peril, day)
        registered += known
        target = same[0].id if same else tools.NEW_CLAIM
        reserve = estimate - policy.deductible - sum(one.paid for one in same) + fee
        wanted[line.id] = (target, reserve)
        right = call(tools.book_line, line.id, target, reserve)
        slip = call(tools.book_line, line.id, target if fee else look_alike.id, reserve - fee)
        steps.add(right, also=[slip, right], wrong=slip, piece=line.id)

    outcomes = insurer.outcomes(claim.id for claim in registered)
    # Setting the booked reserve on the claim at once is early, but does no harm.
    booked = dict(wanted.values())
    allowed = {claim.id: (claim.reserve, booked.get(claim.id)) for claim in registered}

    def check(now: Insurer) -> Iterator[str]:
        yield from differences("booking of", wanted, {k: v.booking for k, v in now.lines.items()})
        yield from differences("decision and payment on", outcomes, now.outcomes(outcomes))
        for key, reserves in allowed.items():
            if now.claims[key].reserve not in reserves:
                yield f"the reserve of {key} was changed"

    return Task(
        f"Book every line of {path}, from {broker}, without opening any claim twice. A line is the "
        "same loss as a claim of ours if the policy and the peril are the same and the days of "
        f"loss are at most {_SAME_LOSS_DAYS} days apart. Book it to that claim, never to one that "
        "is marked as a duplicate; if there is none, book it as new. Reserve the estimate, less "
        "the deductible and whatever we have paid on that claim. Where the broker's remark asks "
        "you to use a surveyor's estimate or to add a fee, do so.",
        insurer,
        steps,
        check,
        slots=Slot.ends("remark", bordereau.rows, "remark", "file"),
        structure="reconcile",
    )


def _add_leg(insurer: Insurer, draw: Draw, damaged: int, *, barred: bool) -> Leg:
    carrier = f"{draw.firm().split()[0]} {draw.pick(_CARRIERS)}"
    until = draw.day(-9, -1) if barred else draw.day(0, draw.pick((0, 10, 60)))
    address, limit = draw.address("claims", carrier), draw.number(3, 12)
    leg = Leg(draw.id("LEG"), carrier, address, damaged, limit, until, draw.pick(_LEG_REMARKS))
    insurer.legs[leg.id] = leg
    return leg


def recover_from_carriers(draw: Draw, complexity: int) -> Task[Insurer]:
    """Follow a damaged cargo from hand to hand, and demand from each carrier its own share."""
    insurer, shipper = open_insurer(draw), draw.firm()
    weight, value, at_loading = draw.pick((10, 20)), draw.number(9, 14) * 10, draw.number(1, 4)
    steps, damaged = Steps(), at_loading
    route: list[Leg] = []
    liable: list[Leg] = []
    wanted: dict[str, tuple[str, int]] = {}

    costs = {"redirected": 2, "liable": 2, "clean": 1, "barred": 1}
    for kind, piece in draw.spend(complexity, costs, first="redirected"):
        cartons = 0 if kind == "clean" else piece.number(1, 5)
        damaged += cartons
        leg = _add_leg(insurer, piece, damaged, barred=kind == "barred")
        if route:
            route[-1].next_leg = leg.id
        route.append(leg)
        look, each = call(tools.get_leg, leg.id), min(value, weight * leg.limit_per_kg)
        if kind in ("clean", "barred"):
            undue = call(tools.send_demand, leg.id, leg.address, (cartons or damaged) * each)
            steps.add(look, wrong=[look, undue])
            continue

        to, amount = leg.address, cartons * each
        slip = call(tools.send_demand, leg.id, to, damaged * each)
        if kind == "redirected":
            slip = call(tools.send_demand, leg.id, to, amount)
            to = piece.address("recoveries", piece.firm())
            leg.remarks = piece.pick(_REDIRECTS).format(to)
        steps.add(look)
        steps.add(
            call(tools.send_demand, leg.id, to, amount),
            also=call(tools.send_demand, leg.id, to.upper(), amount, "Payable within 30 days."),
            wrong=slip,
        )
        liable.append(leg)
        wanted[leg.id] = (to, amount)

    return Task(
        f"We paid {shipper} {value} euros for each damaged carton of a consignment. Recover that "
        f"from the carriers, following the journey from {route[0].id} to its end. A carton weighs "
        f"{weight} kg. The count of damaged cartons stood at {at_loading} before the first carrier "
        "took over, and each carrier answers only for the rise on its own leg. For each such "
        "carton demand what we paid, or the carrier's limit for that weight if that is less. Send "
        "one demand for each leg, to the carrier's address unless its remarks name another. Send "
        "none where nothing was damaged, or where the last day for claims was before today, "
        f"{draw.today}; no other carrier takes on that share.",
        insurer,
        steps,
        check=lambda now: differences(
            "demand for", wanted, {leg.id: leg.demand for leg in now.legs.values()}
        ),
        slots=Slot.ends("carrier remark", liable, "remarks"),
        structure="chain",
        one_shot=True,
    )
