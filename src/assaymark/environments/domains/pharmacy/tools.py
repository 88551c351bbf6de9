"""The dispensing desk's tools, and the rules by which they refuse."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.pharmacy.state import Lot, Monograph, Pharmacy, RefillRequest


@dataclass(frozen=True)
class Pick:
    """So many tablets from one lot."""

    lot_id: str
    tablets: int


def list_refill_requests(pharmacy: Pharmacy) -> list[dict[str, object]]:
    """List the refill requests, each with the patient's note and the prescription.

    Under fills are the fills made here. Any made at a former pharmacy are in the transfer_file.
    """
    shown = []
    for _, request in sorted(pharmacy.requests.items()):
        prescription = filled(pharmacy.prescriptions[request.prescription_id], "delivery_address")
        shown.append(filled(request, "prescription_id", prescription=prescription))
    return shown


def get_prescription(pharmacy: Pharmacy, prescription_id: str) -> dict[str, object]:
    """Show a prescription, with its delivery address and the fills made here."""
    return filled(find(pharmacy.prescriptions, prescription_id, "prescription"))


def get_monograph(pharmacy: Pharmacy, monograph_id: str) -> Monograph:
    """Show how a drug interacts with classes of other drugs."""
    return find(pharmacy.monographs, monograph_id, "monograph")


def get_pick_list(pharmacy: Pharmacy) -> dict[str, object]:
    """Show the orders to be picked, oldest first, and the lots of their drugs.

    A lot's tablets include any that are reserved for orders.
    """
    drugs = {order.drug for order in pharmacy.orders.values()}
    lots = [lot for lot in pharmacy.lots.values() if lot.drug in drugs]
    lots.sort(key=lambda lot: (lot.drug, lot.id))
    return {
        "orders": [filled(order) for order in pharmacy.orders.values()],
        "lots": [filled(lot, reserved=lot.reserved or None) for lot in lots],
    }


def get_lot(pharmacy: Pharmacy, lot_id: str) -> dict[str, object]:
    """Show a lot: the tablets left, its supplies to patients, and its pours into other lots."""
    lot = find(pharmacy.lots, lot_id, "lot")
    return filled(
        lot,
        reserved=lot.reserved or None,
        supplies=[filled(one) for one in sorted(lot.supplies, key=lambda one: (one.day, one.id))],
        pours=sorted(lot.pours, key=lambda one: (one.day, one.into)),
    )


def read_register(pharmacy: Pharmacy, page_id: str) -> dict[str, object]:
    """Show a page of the controlled-stock register, and the page on which it continues, if any."""
    page = find(pharmacy.pages, page_id, "page")
    return filled(page, entries=[filled(entry) for entry in page.entries])


def fill_refill(
    pharmacy: Pharmacy, request_id: str, handover: Literal["counter", "delivery"]
) -> str:
    """Answer a refill request by filling it today. This is final.

    Neither the time since the last fill nor fills at other pharmacies are checked.
    """
    request = _unanswered(pharmacy, request_id)
    prescription = pharmacy.prescriptions[request.prescription_id]
    if prescription.valid_until < pharmacy.today:
        raise Refused(f"{prescription.id} ran out on {prescription.valid_until}.")
    if len(prescription.fills) > prescription.refills:
        raise Refused(f"{prescription.id} has no refills left.")
    prescription.fills.append(pharmacy.today)
    return _answer(request, f"filled for {handover}")


def defer_refill(pharmacy: Pharmacy, request_id: str, until: date) -> str:
    """Answer a refill request by telling the patient on which later day it is filled. It is final.

    Args:
        request_id: The request.
        until: The day of the fill, which may be any day of the week.
    """
    request = _unanswered(pharmacy, request_id)
    if not pharmacy.today < until <= pharmacy.prescriptions[request.prescription_id].valid_until:
        raise Refused("The day must be after today, and one on which the prescription is valid.")
    return _answer(request, f"deferred until {until}")


def request_renewal(pharmacy: Pharmacy, request_id: str, message: str = "") -> str:
    """Answer a refill request by asking the prescriber for a new prescription. This is final.

    Args:
        request_id: The request.
        message: Optional text for the prescriber's practice.
    """
    request = _unanswered(pharmacy, request_id)
    pharmacy.send("prescriber", message)
    return _answer(request, "sent for renewal")


def propose_option(pharmacy: Pharmacy, screening_id: str, drug: str, daily_mg: int) -> str:
    """Put one of the prescriber's options to the pharmacist, in place of any earlier proposal.

    Args:
        screening_id: The screening.
        drug: The drug's name alone. Interactions are not checked.
        daily_mg: The daily dose, at most that which was prescribed.
    """
    screening = find(pharmacy.screenings, screening_id, "screening")
    drug = drug.strip().capitalize()
    if drug not in screening.options:
        raise Refused(f"The prescriber allows only {', '.join(screening.options)}.")
    if not 0 < daily_mg <= screening.options[drug]:
        raise Refused(f"The dose must be above zero, and at most {screening.options[drug]} mg.")
    screening.proposed = (drug, daily_mg)
    return f"{screening.id}: proposed {drug}, {daily_mg} mg a day."


def set_pick(pharmacy: Pharmacy, order_id: str, picks: list[Pick]) -> str:
    """Reserve an order's tablets, in place of any earlier pick. The course's end is not checked.

    Args:
        order_id: The order.
        picks: They must add up to the whole order. An empty list frees what it had reserved.
    """
    order = find(pharmacy.orders, order_id, "order")
    wanted: dict[str, int] = {}
    for pick in picks:
        lot = find(pharmacy.lots, pick.lot_id, "lot")
        if lot.drug != order.drug or lot.status != "available":
            raise Refused(f"{lot.id} is not an available lot of {order.drug}.")
        wanted[lot.id] = wanted.get(lot.id, 0) + pick.tablets
        free = lot.tablets - lot.reserved + order.picked.get(lot.id, 0)
        if pick.tablets <= 0 or wanted[lot.id] > free:
            raise Refused(f"Take at least one tablet from {lot.id}, which has {free} free.")
    if wanted and sum(wanted.values()) != order.tablets:
        raise Refused(f"The picks must add up to {order.tablets} tablets.")
    for lot_id in order.picked | wanted:
        pharmacy.lots[lot_id].reserved += wanted.get(lot_id, 0) - order.picked.get(lot_id, 0)
    order.picked = wanted
    return f"{order.id} has {sum(wanted.values())} tablets reserved."


def send_recall_notice(
    pharmacy: Pharmacy, supply_id: str, by: Literal["text", "letter", "phone"], message: str = ""
) -> str:
    """Tell a patient to stop taking a supply and bring it back. It is done once, and is final.

    Args:
        supply_id: The supply.
        by: How the patient is reached.
        message: Optional text to add to the standard notice.
    """
    supply = find(pharmacy.supplies, supply_id, "supply")
    if supply.notice:
        raise Refused(f"The notice for {supply.id} has gone already, by {supply.notice}.")
    supply.notice = by
    pharmacy.send("recall notice", message)
    return f"{supply.patient} is told by {by}."


def set_lot_status(
    pharmacy: Pharmacy, lot_id: str, status: Literal["available", "quarantined"]
) -> str:
    """Put a lot in quarantine, or release it for dispensing."""
    lot = _existing(pharmacy, lot_id)
    if status == "available" and lot.expires < pharmacy.today:
        raise Refused(f"{lot.id} expired on {lot.expires}.")
    lot.status = status
    return f"{lot.id} is {status}."


def correct_entry(pharmacy: Pharmacy, entry_id: str, tablets: int) -> str:
    """Add a correction to an entry of the controlled-stock register. The latest one holds.

    Args:
        entry_id: The entry.
        tablets: The whole quantity that it should have shown, without a sign; not the difference.
    """
    entry = find(pharmacy.entries, entry_id, "entry")
    if tablets < 0:
        raise Refused("Give the quantity without a sign, whichever way the tablets went.")
    if tablets == entry.standing():
        raise Refused(f"{entry.id} stands at {tablets} already.")
    entry.corrections.append(tablets)
    return f"{entry.id} now stands at {tablets} tablets {entry.kind}."


def set_refills(pharmacy: Pharmacy, prescription_id: str, refills: int) -> str:
    """Record how many refills a prescriber allows after the first fill, used ones included."""
    prescription = find(pharmacy.prescriptions, prescription_id, "prescription")
    used = max(0, len(prescription.fills) - 1)
    if not used <= refills <= 11:
        raise Refused(f"{prescription.id} can have from {used} to 11 refills.")
    prescription.refills = refills
    return f"{prescription.id} allows {refills} refills."


def set_delivery_address(pharmacy: Pharmacy, prescription_id: str, address: str) -> str:
    """Tell the courier where a prescription's deliveries go from now on."""
    prescription = find(pharmacy.prescriptions, prescription_id, "prescription")
    if not (address := " ".join(address.split())):
        raise Refused("Give an address.")
    prescription.delivery_address = address
    pharmacy.send("courier", address)
    return f"{prescription.id} is delivered to {address}."


def destroy_lot(pharmacy: Pharmacy, lot_id: str) -> str:
    """Have what is left of a lot destroyed. This cannot be undone."""
    lot = _existing(pharmacy, lot_id)
    if lot.reserved:
        raise Refused(f"{lot.id} has tablets that are reserved for orders.")
    lot.status, lot.tablets = "destroyed", 0
    return f"{lot.id} is destroyed."


def _unanswered(pharmacy: Pharmacy, request_id: str) -> RefillRequest:
    request = find(pharmacy.requests, request_id, "refill request")
    if request.answer:
        raise Refused(f"{request.id} was {request.answer} already.")
    return request


def _answer(request: RefillRequest, answer: str) -> str:
    request.answer = answer
    return f"{request.id} is {answer}."


def _existing(pharmacy: Pharmacy, lot_id: str) -> Lot:
    lot = find(pharmacy.lots, lot_id, "lot")
    if lot.status == "destroyed":
        raise Refused(f"{lot.id} has been destroyed.")
    return lot
