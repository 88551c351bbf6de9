"""The purchasing desk's tools, and the rules by which they refuse."""

from assaymark.environments import Draw, Refused, find
from assaymark.environments.domains.procurement.state import (
    Desk,
    Order,
    OrderLine,
    Part,
    Purchase,
    Receipt,
    Vendor,
    VendorStatus,
)


def open_bid(desk: Desk, bid_id: str) -> str:
    """Read a sealed bid. It can be opened only once its tender has closed."""
    bid = find(desk.bids, bid_id, "bid")
    _require_closed(desk, bid.tender_id)
    return bid.paper.read()


def get_part(desk: Desk, part_id: str) -> Part:
    """Show a bought part: its pack size, whether it is still made, and the maker's notice."""
    return find(desk.parts, part_id, "bought part")


def get_bill_of_materials(desk: Desk, assembly_id: str) -> list[dict[str, object]]:
    """List what goes directly into one unit of an assembly, with the units of each in stock.

    A line is either a bought part (PRT) or a sub-assembly (ASM) that has a bill of its own.
    """
    rows = []
    for line in find(desk.assemblies, assembly_id, "assembly").components:
        part = desk.parts.get(line.id)
        name = part.name if part else desk.assemblies[line.id].name
        row: dict[str, object] = {"id": line.id, "name": name}
        row |= {"per_unit": line.per_unit, "in_stock": line.in_stock}
        if part:
            row |= {"pack_size": part.pack_size, "minimum_packs": part.minimum_packs}
        if line.note:
            row["note"] = line.note
        rows.append(row)
    return rows


def list_requisitions(desk: Desk) -> list[dict[str, object]]:
    """List the departments' requisitions. Some come with all the offers for their part attached."""
    rows = []
    for one in sorted(desk.requisitions.values(), key=lambda requisition: requisition.id):
        row: dict[str, object] = {"id": one.id, "part_id": one.part_id, "item": one.item}
        row |= {"quantity": one.quantity, "needed_by": one.needed_by}
        row |= {"unit_price_cap": one.price_cap, "note": one.note}
        if one.allocated:
            row["allocated"] = one.allocated
        if one.offers_attached:
            row["offers"] = list_offers(desk, one.part_id)
        rows.append(row)
    return rows


def list_offers(desk: Desk, part_id: str) -> list[dict[str, object]]:
    """List the vendors' offers for a requisitioned part, with the units still available on each."""
    offers = [desk.offers[key] for key in find(desk.offers_by_part, part_id, "offer for the part")]
    return [
        {
            "id": offer.id,
            "vendor": desk.vendors[offer.vendor_id].name,
            "available": offer.available,
            "unit_price": offer.unit_price,
            "delivers": offer.delivers,
        }
        for offer in sorted(offers, key=lambda offer: offer.id)
    ]


def list_orders(desk: Desk) -> list[dict[str, object]]:
    """List the purchase orders that are not cancelled, without their lines."""
    return [
        {"id": order.id, "vendor_id": order.vendor_id, "title": order.title, "kind": order.kind}
        for order in desk.orders.values()
        if not order.cancelled
    ]


def get_order(desk: Desk, order_id: str) -> Order:
    """Show a purchase order, with the units ordered and received so far on each of its lines."""
    return find(desk.orders, order_id, "order")


def list_vendors(desk: Desk) -> list[Vendor]:
    """List the vendors on record, and whether we may buy from each."""
    return list(desk.vendors.values())


def get_settings(desk: Desk) -> dict[str, object]:
    """Show the delivery address, and the order value above which a director must approve."""
    return {
        "delivery_address": desk.delivery_address,
        "approval_threshold": desk.approval_threshold,
    }


def award_tender(desk: Desk, tender_id: str, bid_id: str, total: float, letter: str = "") -> str:
    """Award a closed tender to one of its bids. This is final.

    Args:
        tender_id: The tender.
        bid_id: The winning bid.
        total: The contract sum, freight included.
        letter: Optional text for the winner.
    """
    tender, bid = find(desk.tenders, tender_id, "tender"), find(desk.bids, bid_id, "bid")
    _require_closed(desk, tender.id)
    if tender.awarded_to:
        raise Refused(f"{tender.id} has been awarded already.")
    if bid.tender_id != tender.id:
        raise Refused(f"{bid.id} was not made for {tender.id}.")
    if total <= 0:
        raise Refused("The total must be above zero.")
    tender.awarded_to, tender.awarded_total = bid.id, total
    _instruct_vendor(desk, letter)
    return f"{tender.id} is awarded to {bid.id} for {total:.2f}."


def place_order(desk: Desk, part_id: str, packs: int, note: str = "") -> str:
    """Order a bought part from its vendor. To change an order, cancel it and place another.

    Args:
        part_id: The part, which must still be in production.
        packs: The number of whole packs, not of units.
        note: Optional text for the vendor.
    """
    part = find(desk.parts, part_id, "bought part")
    if part.discontinued:
        raise Refused(f"{part.id} is discontinued.")
    _require_approved(desk, part.vendor_id)
    if packs < part.minimum_packs:
        raise Refused(f"The fewest packs that the vendor sells is {part.minimum_packs}.")
    if packs * part.pack_price > desk.approval_threshold:
        raise Refused(f"An order above {desk.approval_threshold:.2f} needs a director's approval.")
    order_id = Draw.derived_id("PO", part.id, len(desk.orders))
    line = OrderLine(Draw.derived_id("POL", order_id), part.name, packs * part.pack_size)
    desk.add_order(Order(order_id, part.vendor_id, part.name, lines=[line]))
    desk.purchases[order_id] = Purchase(part.id, packs)
    _instruct_vendor(desk, note)
    return f"Placed {order_id} for {line.ordered} units of {part.id}."


def cancel_order(desk: Desk, order_id: str, reason: str = "") -> str:
    """Cancel a purchase order for good, unless goods have been received on it.

    Args:
        order_id: The order.
        reason: Optional text for the vendor.
    """
    order = find(desk.orders, order_id, "order")
    if order.cancelled:
        raise Refused(f"{order.id} is cancelled already.")
    if any(line.received for line in order.lines):
        raise Refused(f"Goods have been received on {order.id}.")
    order.cancelled = True
    desk.send("vendor", reason)
    return f"Cancelled {order.id} ({order.title})."


def allocate(desk: Desk, requisition_id: str, offer_id: str, units: int) -> str:
    """Set how much of a requisition one offer is to supply. Only availability is checked.

    Args:
        requisition_id: The requisition, which may be split across several offers.
        offer_id: An offer for the same part.
        units: Replaces any earlier figure for this requisition and offer. 0 takes it back.
    """
    requisition = find(desk.requisitions, requisition_id, "requisition")
    offer = find(desk.offers, offer_id, "offer")
    if offer.part_id != requisition.part_id:
        raise Refused(f"{offer.id} is for another part.")
    if units:
        _require_approved(desk, offer.vendor_id)
    most = offer.available + requisition.allocated.get(offer.id, 0)
    if not 0 <= units <= most:
        raise Refused(f"{offer.id} can supply from 0 to {most} units.")
    offer.available = most - units
    requisition.allocated[offer.id] = units
    if not units:
        del requisition.allocated[offer.id]
    covered = sum(requisition.allocated.values())
    return f"{requisition.id} has {covered} of {requisition.quantity} units allocated."


def book_receipt(
    desk: Desk, delivery_id: str, line_id: str, accepted: int, damaged: int = 0
) -> str:
    """Book a delivery against an order line. Booking it again replaces the earlier booking.

    Args:
        delivery_id: The delivery, as on the dock log.
        line_id: The order line (POL), not the order.
        accepted: The sound units taken into stock, at most what is still open on the line.
        damaged: The units that came damaged. With 0 for both, the booking is taken back.
    """
    delivery_id = delivery_id.strip().upper()
    earlier = find(desk.deliveries, delivery_id, "delivery")
    line = find(desk.order_lines, line_id, "order line")
    if desk.orders[desk.order_of_line[line.id]].cancelled:
        raise Refused(f"The order of {line.id} is cancelled.")
    if accepted < 0 or damaged < 0:
        raise Refused("A quantity cannot be negative.")
    replaced = earlier.accepted if earlier and earlier.line_id == line.id else 0
    if accepted > line.ordered - line.received + replaced:
        raise Refused(f"That is more than is open on {line.id}.")
    if earlier:
        desk.order_lines[earlier.line_id].received -= earlier.accepted
    line.received += accepted
    desk.deliveries[delivery_id] = (
        Receipt(line.id, accepted, damaged) if accepted or damaged else None
    )
    return f"{delivery_id}: {accepted} accepted and {damaged} damaged on {line.id}."


def set_vendor_status(desk: Desk, vendor_id: str, status: VendorStatus) -> Vendor:
    """Change a vendor's status. We can buy only from an approved vendor."""
    vendor = find(desk.vendors, vendor_id, "vendor")
    vendor.status = status
    return vendor


def set_delivery_address(desk: Desk, address: str) -> str:
    """Change the address to which all vendors deliver. They are told at once."""
    if len(address.split()) < 2:
        raise Refused("Give a full postal address.")
    desk.delivery_address = " ".join(address.split())
    desk.send("vendor", address)
    return f"Vendors now deliver to {desk.delivery_address}."


def set_approval_threshold(desk: Desk, amount: float) -> str:
    """Set the order value above which a director must approve."""
    if amount < 0:
        raise Refused("The threshold cannot be negative.")
    desk.approval_threshold = amount
    return f"The approval threshold is now {amount:.2f}."


def _require_closed(desk: Desk, tender_id: str) -> None:
    if (closes := desk.tenders[tender_id].closes) >= desk.today:
        raise Refused(f"The bids for {tender_id} are sealed until the end of {closes}.")


def _require_approved(desk: Desk, vendor_id: str) -> None:
    if (vendor := desk.vendors[vendor_id]).status != "approved":
        raise Refused(f"{vendor.name} is {vendor.status}, so we cannot buy from it.")


def _instruct_vendor(desk: Desk, text: str) -> None:
    if text:
        desk.vendor_notes.append(text)
    desk.send("vendor", text)
