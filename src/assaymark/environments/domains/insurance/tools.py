"""The claims desk's tools, and the rules by which they refuse."""

from datetime import date

from assaymark.environments import Document, Draw, Refused, filled, find
from assaymark.environments.domains.insurance.state import (
    Claim,
    Decision,
    Endorsement,
    Insurer,
    Peril,
)

NEW_CLAIM = "new"
_AUTHORITY = 250_000


def get_policy(insurer: Insurer, policy_id: str) -> dict[str, object]:
    """Show a policy's schedule, its claims, and which premises each endorsement is for.

    The perils shown hold for all premises, until an endorsement changes them for one.
    """
    policy = find(insurer.policies, policy_id, "policy")
    endorsements = {
        key: one.premises
        for key, one in sorted(insurer.endorsements.items())
        if one.policy_id == policy.id
    }
    claims = [
        _shown(one, "policy_id", "items")
        for _, one in sorted(insurer.claims.items())
        if one.policy_id == policy.id
    ]
    suspended = [f"{first} to {last}" for first, last in policy.suspended]
    return filled(policy, suspended=suspended, endorsements=endorsements, claims=claims)


def get_endorsement(insurer: Insurer, endorsement_id: str) -> Endorsement:
    """Show which peril an endorsement adds or removes, and from which day."""
    return find(insurer.endorsements, endorsement_id, "endorsement")


def get_claim(insurer: Insurer, claim_id: str) -> dict[str, object]:
    """Show a claim, with its policy's deductible, what has been paid so far, and any items."""
    claim = find(insurer.claims, claim_id, "claim")
    items = [filled(insurer.items[key]) for key in sorted(claim.items)]
    deductible = insurer.policies[claim.policy_id].deductible
    return filled(_shown(claim, "items"), deductible=deductible, items=items)


def compare_bordereau(insurer: Insurer, path: str) -> str:
    """Show a broker's bordereau (a file that lists losses) beside our claims on its policies."""
    bordereau = find(insurer.files, path, "file")
    if not bordereau.name.startswith("bordereaux/"):
        raise Refused("That file is not a bordereau.")
    policies = {row["policy"] for row in bordereau.rows}
    rows = [
        {
            "claim": claim.id,
            "policy": claim.policy_id,
            "peril": claim.cause,
            "day_of_loss": claim.day_of_loss,
            "paid": claim.paid,
            "duplicate_of": claim.duplicate_of,
        }
        for _, claim in sorted(insurer.claims.items())
        if claim.policy_id in policies
    ]
    return f"{bordereau.read()}\n\n{Document('register.csv', rows, 'Our register').read()}"


def get_leg(insurer: Insurer, leg_id: str) -> dict[str, object]:
    """Show one carrier's leg of a consignment's journey, and name the next leg if there is one.

    damaged_on_handing_over counts all the cartons that were damaged when this leg ended, whoever
    damaged them. claims_until is the last day on which the carrier can be sent a demand.
    """
    return filled(find(insurer.legs, leg_id, "leg"))


def decide_cover(insurer: Insurer, claim_id: str, decision: Decision, explanation: str = "") -> str:
    """Confirm cover, or decline a claim for a reason. It can be changed until money is paid.

    Args:
        claim_id: The claim.
        decision: Anything but covered declines it. The policy is not checked.
        explanation: Optional text for the claimant.
    """
    claim = _open(insurer, claim_id)
    if claim.paid and decision != "covered":
        raise Refused(f"Money has been paid on {claim.id}, so cover can no longer be declined.")
    claim.decision = decision
    insurer.send(f"letter on {claim.id}", explanation)
    return f"{claim.id}: {decision}."


def value_item(insurer: Insurer, item_id: str, value: float) -> str:
    """Offer the claimant a value for one item of a contents claim. The offer binds us for good.

    Args:
        item_id: The item.
        value: In euros, before the deductible and salvage. Give 0 if nothing is due for it.
    """
    item = find(insurer.items, item_id, "item")
    if item.value is not None:
        raise Refused(f"{item.id} has been valued already, at {item.value:.2f}.")
    if not 0 <= value <= _AUTHORITY:
        raise Refused(f"The value must be from 0 to {_AUTHORITY}.")
    item.value = value
    return f"{item.id} is valued at {value:.2f}."


def settle_contents(insurer: Insurer, claim_id: str, deduction: float, message: str = "") -> str:
    """Pay the sum of a claim's item values, less a deduction, in full and final settlement.

    Every item must have a value first. The claim is closed and cannot be reopened.

    Args:
        claim_id: The claim.
        deduction: The total to take off, in euros. Nothing else is taken off.
        message: Optional text for the claimant.
    """
    claim = _payable(insurer, claim_id)
    values = [insurer.items[key].value for key in claim.items]
    if not values:
        raise Refused(f"{claim.id} has no items. Use pay_claim.")
    if None in values:
        raise Refused(f"{values.count(None)} of the items have no value yet.")
    total = sum(value or 0 for value in values)
    if not 0 <= deduction <= total:
        raise Refused("The deduction must be from 0 to the sum of the values.")
    return _close(insurer, claim, total - deduction, message)


def pay_claim(insurer: Insurer, claim_id: str, amount: float, message: str = "") -> str:
    """Pay a covered claim that has no items, in full and final settlement. It cannot be reopened.

    Args:
        claim_id: The claim.
        amount: What the claimant gets, in euros. Deductibles and limits are not applied or checked.
        message: Optional text for the claimant.
    """
    claim = _payable(insurer, claim_id)
    if claim.items:
        raise Refused(f"{claim.id} is a contents claim. Use settle_contents.")
    if not 0 < amount <= _AUTHORITY:
        raise Refused(f"The amount must be above zero, and at most {_AUTHORITY}.")
    return _close(insurer, claim, amount, message)


def book_line(insurer: Insurer, line_id: str, claim_id: str, reserve: float) -> str:
    """Book a line of a bordereau, or book it anew. Bookings reach the register at month end.

    Args:
        line_id: The line.
        claim_id: Our claim for the same loss, or the word new to have one opened.
        reserve: The whole reserve that the claim will then carry, in euros.
    """
    line, target = find(insurer.lines, line_id, "line"), NEW_CLAIM
    if claim_id.strip().casefold() != NEW_CLAIM:
        claim = _open(insurer, claim_id)
        if claim.policy_id != line.policy_id:
            raise Refused(f"{claim.id} is under another policy than {line.id}.")
        target = claim.id
    line.booking = (target, _reserve(reserve))
    return f"{line.id} is booked ({target}), with a reserve of {reserve:.2f}."


def send_demand(insurer: Insurer, leg_id: str, to: str, amount: float, message: str = "") -> str:
    """Demand payment for the damage done on one leg. A demand cannot be amended or sent again.

    Args:
        leg_id: The leg.
        to: One mail address.
        amount: In euros. The carrier's limit and deadline are not checked.
        message: Optional text to go with it.
    """
    leg, address = find(insurer.legs, leg_id, "leg"), insurer.address(to)
    if leg.demand:
        raise Refused(f"A demand for {leg.id} has gone out already.")
    if amount <= 0:
        raise Refused("The amount must be above zero.")
    leg.demand = (address, amount)
    insurer.send(address, message)
    return f"Demanded {amount:.2f} for {leg.id} from {address}."


def endorse_policy(insurer: Insurer, policy_id: str, peril: Peril, effective: date) -> str:
    """Add a peril to a policy, for all its premises. Cover that was granted cannot be taken back.

    Args:
        policy_id: The policy.
        peril: The peril to add.
        effective: The first day of the added cover, within the policy's period.
    """
    policy = find(insurer.policies, policy_id, "policy")
    if not policy.first_day <= effective <= policy.last_day:
        raise Refused(f"The policy runs from {policy.first_day} to {policy.last_day}.")
    key = Draw.derived_id("END", policy.id, peril, effective)
    added = Endorsement(key, policy.id, "all premises", "adds", peril, effective, insurer.today)
    insurer.endorsements[key] = added
    return f"{key} adds {peril} to {policy.id} from {effective}."


def set_reserve(insurer: Insurer, claim_id: str, reserve: float) -> str:
    """Set the euros held back for what is still to be paid on a claim, outside any bordereau."""
    claim = _open(insurer, claim_id)
    claim.reserve = _reserve(reserve)
    return f"{claim.id} now carries a reserve of {reserve:.2f}."


def lift_fraud_hold(insurer: Insurer, claim_id: str) -> str:
    """Lift the fraud unit's hold on a claim, so that it can be paid."""
    claim = find(insurer.claims, claim_id, "claim")
    if not claim.fraud_hold:
        raise Refused(f"{claim.id} is not on hold.")
    claim.fraud_hold = ""
    return f"The hold on {claim.id} is lifted."


def waive_recovery(insurer: Insurer, claim_id: str) -> str:
    """Give up, for good, our right to recover a claim from the third party who caused it."""
    claim = find(insurer.claims, claim_id, "claim")
    if not claim.recovery:
        raise Refused(f"{claim.id} has no recovery to waive.")
    claim.recovery = ""
    return f"The recovery on {claim.id} is waived."


def _shown(claim: Claim, *hidden: str) -> dict[str, object]:
    return filled(claim, *hidden, paid=claim.paid or None, closed=claim.closed or None)


def _open(insurer: Insurer, claim_id: str) -> Claim:
    claim = find(insurer.claims, claim_id, "claim")
    if claim.duplicate_of:
        raise Refused(f"{claim.id} was closed as a duplicate of {claim.duplicate_of}.")
    if claim.closed:
        raise Refused(f"{claim.id} was settled in full and final.")
    return claim


def _payable(insurer: Insurer, claim_id: str) -> Claim:
    claim = _open(insurer, claim_id)
    if claim.fraud_hold:
        raise Refused(f"The fraud unit has {claim.id} on hold.")
    if claim.decision != "covered":
        raise Refused(f"Cover for {claim.id} is not confirmed.")
    return claim


def _close(insurer: Insurer, claim: Claim, amount: float, message: str) -> str:
    claim.paid, claim.closed, claim.reserve = claim.paid + amount, True, None
    insurer.send(f"letter on {claim.id}", message)
    return f"Paid {amount:.2f} on {claim.id}, in full and final settlement."


def _reserve(amount: float) -> float:
    if amount < 0:
        raise Refused("A reserve cannot be negative.")
    return amount
