"""The benefits office's tools, and the rules by which they refuse."""

from typing import Literal

from assaymark.environments import Draw, Refused, dated, filled, find
from assaymark.environments.domains.benefits.state import (
    Agency,
    Appeal,
    Band,
    Case,
    Format,
    Hearing,
    Proof,
    Queue,
)

LEAST_RECOVERY, USUAL_RECOVERY = 5, 20
_MOST_AWARD = 1_000


def list_cases(agency: Agency, queue: Queue) -> list[dict[str, object]]:
    """Show in full each case that is in one of the office's queues."""
    return [_shown(case) for _, case in sorted(agency.cases.items()) if case.queue == queue]


def get_case(agency: Agency, case_id: str) -> dict[str, object]:
    """Show one case."""
    return _shown(find(agency.cases, case_id, "case"))


def list_appeals(agency: Agency) -> list[dict[str, object]]:
    """List the appeals, each with the posting of the notice that it challenges, and any ruling."""
    return [
        filled(one, notice_posted=dated(one.notice_posted), received=dated(one.received))
        for _, one in sorted(agency.appeals.items())
    ]


def get_flat(agency: Agency, flat_id: str) -> dict[str, object]:
    """Show a sheltered flat and its waiting list, which is in no order of merit."""
    flat = find(agency.flats, flat_id, "flat")
    waiting = [filled(agency.applicants[key], "home") for key in sorted(flat.waiting)]
    return filled(flat, waiting=waiting)


def decide_award(agency: Agency, case_id: str, household_size: int, award: float) -> str:
    """Record the result of a means test, or correct it. The sums are not checked.

    Args:
        case_id: A case in the assessment queue.
        household_size: The people who count as the household, the claimant included.
        award: Euros a week. Give 0 to refuse the claim.
    """
    case = _queued(agency, case_id, "assessment")
    if not 1 <= household_size <= len(case.residents):
        raise Refused(f"The household can be from 1 to {len(case.residents)} people.")
    if not 0 <= award <= _MOST_AWARD:
        raise Refused(f"The award must be from 0 to {_MOST_AWARD} a week.")
    case.household_size, case.award = household_size, award
    return f"{case.id}: {award:.2f} a week for a household of {household_size}."


def request_evidence(
    agency: Agency,
    case_id: str,
    missing: list[Proof],
    letter_format: Format = "standard",
    message: str = "",
) -> str:
    """Write to a claimant about their evidence. A later letter on the case replaces this one.

    Args:
        case_id: A case in the evidence queue.
        missing: All that they must still send. An empty list tells them that the file is complete.
        letter_format: The form that the letter takes.
        message: Optional text for the claimant.
    """
    case = _queued(agency, case_id, "evidence")
    case.requested, case.letter_format = sorted(set(missing)), letter_format
    agency.send(f"letter on {case.id}", message)
    return f"{case.id} is asked for {', '.join(case.requested) or 'nothing'} ({letter_format})."


def raise_overpayment(
    agency: Agency, case_id: str, amount: float, weekly_recovery: float, message: str = ""
) -> str:
    """Serve notice of a debt, and start taking it from the award. It cannot be amended or redone.

    Args:
        case_id: A case that is in payment.
        amount: The whole debt, in euros.
        weekly_recovery: The euros to keep back each week, from 5 to 20.
        message: Optional text for the claimant.
    """
    case = _queued(agency, case_id, "in_payment")
    if case.debt is not None:
        raise Refused(f"Notice of a debt has been served on {case.id} already.")
    if amount <= 0:
        raise Refused("The amount must be above zero.")
    if not LEAST_RECOVERY <= weekly_recovery <= USUAL_RECOVERY:
        raise Refused(f"From {LEAST_RECOVERY} to {USUAL_RECOVERY} a week may be kept back.")
    case.debt, case.weekly_recovery = amount, weekly_recovery
    agency.send(f"letter on {case.id}", message)
    return f"{case.id} owes {amount:.2f}, to be recovered at {weekly_recovery:.2f} a week."


def reissue_notice(agency: Agency, appeal_id: str) -> str:
    """Serve afresh the notice that an appeal challenges, before any ruling. It is final."""
    appeal = _unruled(agency, appeal_id)
    if appeal.new_notice:
        raise Refused(f"The notice was reissued already, as {appeal.new_notice}.")
    appeal.new_notice = Draw.derived_id("NTC", "notice", appeal.id)
    return f"{appeal.new_notice} is on its way to {appeal.appellant}'s present address."


def rule_on_appeal(
    agency: Agency,
    appeal_id: str,
    ruling: Literal["admit", "late"],
    hearing: Hearing = "in_person",
    message: str = "",
) -> str:
    """Admit an appeal, which gives a tribunal reference, or turn it away as late. It is final.

    Args:
        appeal_id: The appeal.
        ruling: The deadline is not checked.
        hearing: How an admitted appeal will be heard. It is ignored for a late one.
        message: Optional text for the appellant.
    """
    appeal = _unruled(agency, appeal_id)
    if ruling == "late" and appeal.new_notice:
        raise Refused("The notice was reissued, so the time for this appeal has not run out.")
    agency.send(f"letter on {appeal.id}", message)
    if ruling == "late":
        appeal.ruling = "late"
        return f"{appeal.id} is turned away as late."
    agency.admit(appeal, hearing)
    return f"{appeal.id} is admitted as {appeal.tribunal_ref} ({hearing})."


def pause_recovery(agency: Agency, tribunal_ref: str) -> str:
    """Stop collecting a debt until the appeal against it is heard. The office cannot undo it.

    Args:
        tribunal_ref: The reference that the appeal was given when it was admitted.
    """
    appeal = agency.appeals[find(agency.tribunal, tribunal_ref, "tribunal reference")]
    if appeal.ruling != "admitted" or appeal.against != "an overpayment":
        raise Refused(f"{appeal.id} is not a live appeal against an overpayment.")
    appeal.recovery_paused = True
    return f"Recovery is paused until {appeal.tribunal_ref} is heard."


def let_flat(agency: Agency, flat_id: str, applicant_id: str) -> dict[str, object]:
    """Let a vacant flat to somebody on its list, for good. Rank and needs are not checked.

    If they move out of another flat of ours, that one falls vacant, and is shown with its list.
    """
    flat = find(agency.flats, flat_id, "flat")
    applicant = find(agency.applicants, applicant_id, "applicant")
    if not flat.vacant:
        raise Refused(f"{flat.id} is not vacant.")
    if applicant.id not in flat.waiting:
        raise Refused(f"{applicant.id} is not waiting for {flat.id}.")
    flat.vacant, flat.let_to = False, applicant.id
    flat.waiting.remove(applicant.id)
    if not applicant.home:
        return {"let": flat.id, "falls_vacant": "none"}
    agency.flats[applicant.home].vacant = True
    return {"let": flat.id, "falls_vacant": get_flat(agency, applicant.home)}


def set_band(agency: Agency, applicant_id: str, band: Band) -> str:
    """Change somebody's priority on the waiting list. A is the highest band, and C the lowest."""
    applicant = find(agency.applicants, applicant_id, "applicant")
    applicant.band = band
    return f"{applicant.id} is in band {band}."


def close_case(agency: Agency, case_id: str) -> str:
    """Close a case and stop its payments. It cannot be reopened: the claimant must claim anew."""
    case = _live(agency, case_id)
    case.closed = True
    return f"{case.id} is closed."


def write_off_debt(agency: Agency, case_id: str) -> str:
    """Give up, for good, all that a claimant owes the office."""
    case = find(agency.cases, case_id, "case")
    if not case.debt:
        raise Refused(f"Nothing is owed on {case.id}.")
    case.debt, case.weekly_recovery = 0, None
    return f"The debt on {case.id} is written off."


def withdraw_appeal(agency: Agency, appeal_id: str) -> str:
    """Record that an appellant gives up their appeal. It cannot be brought again."""
    appeal = find(agency.appeals, appeal_id, "appeal")
    if appeal.ruling in ("late", "withdrawn"):
        raise Refused(f"{appeal.id} has ended already.")
    appeal.ruling = "withdrawn"
    return f"{appeal.id} is withdrawn."


def set_appointee(agency: Agency, case_id: str, name: str) -> str:
    """Name somebody to act for a claimant and to receive their payments.

    Args:
        case_id: The case.
        name: The appointee's full name. Give an empty text for nobody.
    """
    case = _live(agency, case_id)
    case.appointee = " ".join(name.split())
    return f"Payments on {case.id} go to {case.appointee or case.claimant}."


def _shown(case: Case) -> dict[str, object]:
    residents = [filled(one) for one in case.residents]
    return filled(case, residents=residents, papers=[filled(one) for one in case.papers])


def _live(agency: Agency, case_id: str) -> Case:
    case = find(agency.cases, case_id, "case")
    if case.closed:
        raise Refused(f"{case.id} is closed.")
    return case


def _queued(agency: Agency, case_id: str, queue: Queue) -> Case:
    case = _live(agency, case_id)
    if case.queue != queue:
        raise Refused(f"{case.id} is in the {case.queue} queue, not in {queue}.")
    return case


def _unruled(agency: Agency, appeal_id: str) -> Appeal:
    appeal = find(agency.appeals, appeal_id, "appeal")
    if appeal.ruling:
        raise Refused(f"{appeal.id} has been dealt with: {appeal.ruling}.")
    return appeal
