"""The operations desk's tools, and the rules by which they refuse."""

from datetime import date
from typing import Literal

from assaymark.environments import Refused, filled, find, plain_id
from assaymark.environments.domains.logistics.state import (
    Bill,
    Consignment,
    Container,
    Forwarder,
    GoodsClass,
    clash,
)

Procedure = Literal["home use", "warehouse", "transit"]

_COLLECTION_DAYS = 14


def get_load_plan(forwarder: Forwarder) -> list[dict[str, object]]:
    """Show each port's export containers, its feeders from the hub, and the consignments for it.

    A container holds only general goods so far. Its room is the total weight that it can take of
    the consignments listed. The figure shown does not go down as they are loaded.
    """
    return [
        {
            "port": lane.port,
            "feeders": [{"leaves_hub": out, "arrives": there} for out, there in lane.feeders],
            "containers": [filled(box, "port") for box in sorted(lane.boxes, key=lambda b: b.id)],
            "consignments": [
                filled(one, "port", "abandoned")
                for one in sorted(lane.consignments, key=lambda one: one.id)
            ],
        }
        for lane in forwarder.lanes.values()
    ]


def get_customs_queue(forwarder: Forwarder) -> dict[str, object]:
    """Show the tariff, today's exchange rates, and the import entries.

    An entry has either an invoice that was keyed in, or the path of the invoice's file.
    """
    return {
        "tariff": forwarder.tariff,
        "euros_per_unit": forwarder.euros_per_unit,
        "entries": [filled(forwarder.entries[key]) for key in sorted(forwarder.entries)],
    }


def get_scans(forwarder: Forwarder, unit_id: str) -> dict[str, object]:
    """Show each time that a handling unit was emptied, and into which other unit or bay.

    Scans are listed as they were uploaded, which is not in order of time. All times are UTC.
    """
    unit = find(forwarder.units, unit_id, "handling unit")
    scans = [
        filled(scan, at=scan.at.isoformat(" ", "minutes"), void=scan.void or None)
        for scan in unit.scans
    ]
    return filled(unit, scans=scans)


def list_containers(forwarder: Forwarder, voyage: str) -> list[dict[str, object]]:
    """List the import containers of a voyage, each with its master bill of lading.

    Args:
        voyage: Such as VOY-12345. Give an empty text for those of all voyages.
    """
    voyage = voyage.strip().upper()
    landed = [forwarder.containers[key] for key in sorted(forwarder.containers)]
    if not (landed := [one for one in landed if voyage in ("", one.voyage)]):
        raise Refused(f"No container came on {voyage!r}.")
    return [filled(one, master_bill=_bill(forwarder.bills[one.master_bill])) for one in landed]


def get_bill(forwarder: Forwarder, bill_id: str) -> dict[str, object]:
    """Show a bill of lading, and the ids of any house bills that are issued directly under it."""
    return _bill(find(forwarder.bills, bill_id, "bill of lading"))


def get_consignment(forwarder: Forwarder, consignment_id: str) -> dict[str, object]:
    """Show a consignment's class, weight and note."""
    return filled(find(forwarder.consignments, consignment_id, "consignment"))


def load_consignment(forwarder: Forwarder, consignment_id: str, container_id: str) -> str:
    """Plan a whole consignment into an export container, or move it to another.

    The port, the weight and segregation are checked. Dates and the shipper's wishes are not.
    """
    goods = _in_hand(forwarder, consignment_id)
    box = find(forwarder.boxes, container_id, "export container")
    if goods.port != box.port:
        raise Refused(f"{goods.id} is not booked to {box.port}.")
    lane = forwarder.lanes[box.port]
    inside = [one for one in lane.consignments if one.loaded_in == box.id and one is not goods]
    left = box.room - sum(one.weight for one in inside)
    if goods.weight > left:
        raise Refused(f"{box.id} has room for only {left} kg more.")
    for other in inside:
        if clash(goods.goods_class, other.goods_class):
            raise Refused(f"{goods.id} must be kept apart from {other.id} ({other.goods_class}).")
    goods.loaded_in = box.id
    return f"{goods.id} is in {box.id}, which has {left - goods.weight} kg to spare."


def unload_consignment(forwarder: Forwarder, consignment_id: str) -> str:
    """Take a consignment out of the container for which it was planned."""
    goods = _in_hand(forwarder, consignment_id)
    goods.loaded_in = ""
    return f"{goods.id} is in no container."


def lodge_declaration(
    forwarder: Forwarder,
    entry_id: str,
    heading: str,
    value: float,
    procedure: Procedure,
    remark: str = "",
) -> str:
    """Declare an import to customs. A declaration cannot be amended or lodged again.

    Args:
        entry_id: The entry.
        heading: One heading of the tariff, such as HD-12345.
        value: The customs value, in euros.
        procedure: The customs procedure under which the goods are placed.
        remark: Optional text for the customs officer.
    """
    entry = find(forwarder.entries, entry_id, "entry")
    find(forwarder.tariff, heading, "tariff heading")
    if entry.declared:
        raise Refused(f"{entry.id} has been declared already.")
    if value <= 0:
        raise Refused("The value must be above zero.")
    entry.declared = (heading.strip().upper(), value, procedure)
    forwarder.send("customs", remark)
    return f"Customs has received {entry.id}."


def order_search(forwarder: Forwarder, consignment_id: str, bay: str, message: str = "") -> str:
    """Have a depot turn out one bay for a lost consignment. Only one search is granted for it.

    Args:
        consignment_id: The consignment.
        bay: One bay, such as BAY-12345.
        message: Optional text for the depot's staff.
    """
    goods = _in_hand(forwarder, consignment_id)
    if goods.id in forwarder.searches:
        raise Refused(f"{goods.id} has had its search.")
    refusal = "Give one bay, such as BAY-12345. A handling unit cannot be searched."
    bay = plain_id("BAY", bay, refusal)
    forwarder.searches[goods.id] = bay
    forwarder.send("depot", message)
    return f"{bay} will be searched tonight."


def dispute_charge(forwarder: Forwarder, line_id: str, amount_due: float, reason: str = "") -> str:
    """Dispute a line of a carrier's demurrage statement, or change that dispute.

    Args:
        line_id: The line.
        amount_due: What we accept for the whole line. Give the sum billed to drop the dispute.
        reason: Optional text for the carrier.
    """
    charge = find(forwarder.charges, line_id, "statement line")
    if not 0 <= amount_due <= charge.billed:
        raise Refused(f"The amount must be from 0 to the {charge.billed} that was billed.")
    charge.accepted = amount_due if amount_due < charge.billed else None
    forwarder.send("carrier", reason)
    return f"{charge.id}: we accept {amount_due:.2f} of {charge.billed:.2f}."


def release_container(
    forwarder: Forwarder, container_id: str, collect_on: date, message: str = ""
) -> str:
    """Release an import container to its consignee, which lifts any hold. It cannot be undone.

    Args:
        container_id: The container. Nothing is checked but customs on its master bill.
        collect_on: The day of collection, within 14 days from today.
        message: Optional text for the consignee's haulier.
    """
    container = _on_quay(forwarder, container_id)
    if forwarder.bills[container.master_bill].customs != "cleared":
        raise Refused(f"Customs has not cleared {container.master_bill}.")
    if not 0 <= (collect_on - forwarder.today).days <= _COLLECTION_DAYS:
        raise Refused(f"Collection must be within {_COLLECTION_DAYS} days from {forwarder.today}.")
    container.collect_on, container.held_for = collect_on, []
    forwarder.send("haulier", message)
    return f"{container.id} is released for {collect_on}."


def hold_container(forwarder: Forwarder, container_id: str, bill_ids: list[str]) -> str:
    """Keep an import container on the quay. This replaces any earlier hold on it.

    Args:
        container_id: The container.
        bill_ids: All the bills of lading that stand in the way of its release.
    """
    container = _on_quay(forwarder, container_id)
    bills = sorted({find(forwarder.bills, key, "bill of lading").id for key in bill_ids})
    if not bills:
        raise Refused("Name at least one bill.")
    container.held_for = bills
    return f"{container.id} is held for {', '.join(bills)}."


def set_consignee(forwarder: Forwarder, bill_id: str, consignee: str) -> str:
    """Tell the carrier which firm is entitled to the cargo under a bill of lading."""
    bill = find(forwarder.bills, bill_id, "bill of lading")
    if not (consignee := " ".join(consignee.split())):
        raise Refused("Give the consignee's name.")
    bill.consignee = consignee
    forwarder.send("carrier", consignee)
    return f"{bill.id} is consigned to {consignee}."


def set_goods_class(forwarder: Forwarder, consignment_id: str, goods_class: GoodsClass) -> str:
    """Change the class under which a consignment is stored and shipped."""
    goods = _in_hand(forwarder, consignment_id)
    if goods.port:
        raise Refused(f"The class of {goods.id} has been filed with the carrier, and is fixed.")
    goods.goods_class = goods_class
    return f"{goods.id} is now classed as {goods_class}."


def abandon_consignment(forwarder: Forwarder, consignment_id: str) -> str:
    """Give up a consignment in store, to be destroyed. This cannot be undone."""
    goods = _in_hand(forwarder, consignment_id)
    if goods.port:
        raise Refused(f"{goods.id} is booked to {goods.port}.")
    goods.abandoned = True
    return f"{goods.id} goes for destruction."


def _bill(bill: Bill) -> dict[str, object]:
    return filled(bill, house_bills=sorted(bill.house_bills))


def _in_hand(forwarder: Forwarder, consignment_id: str) -> Consignment:
    goods = find(forwarder.consignments, consignment_id, "consignment")
    if goods.abandoned:
        raise Refused(f"{goods.id} has been abandoned.")
    return goods


def _on_quay(forwarder: Forwarder, container_id: str) -> Container:
    container = find(forwarder.containers, container_id, "import container")
    if container.collect_on:
        raise Refused(f"{container.id} has been released already.")
    return container
