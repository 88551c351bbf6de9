"""Booking what came in at the dock against what was ordered."""

from collections.abc import Iterator

from assaymark.environments import (
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    differences,
)
from assaymark.environments.domains.procurement import tools
from assaymark.environments.domains.procurement.state import (
    ITEMS,
    Desk,
    Order,
    OrderLine,
    Receipt,
    open_desk,
)

_DAMAGE_REMARKS = (
    "{count} of these came crushed; please book those as damaged.",
    "Rain got into one carton. Please record {count} of the units as damaged.",
    "The count includes {count} bent units, please put them down as damaged.",
)
_SHORT_REMARKS = (
    "One of the cartons listed was not on the lorry; please book only what came.",
    "We counted one carton fewer than the note says.",
)
_IDLE_REMARKS = ("Seals intact.", "Outer wrap scuffed, contents fine.", "Driver came late.", "")


def book_deliveries(draw: Draw, complexity: int) -> Task[Desk]:
    """Book the day's deliveries against their order lines, short, damaged and surplus ones too."""
    desk = open_desk(draw)
    path = f"dock/log-{draw.today}.{draw.pick(('csv', 'tsv', 'md'))}"
    log = desk.add_file(Document(path, text="Goods In: dock log"))
    standing = set(desk.orders)
    steps, last_paper = Steps(call(Office.read_file, path)), log
    wanted: dict[str, Receipt | None] = {}

    def arrive(piece: Draw, goods: str, remark: str) -> str:
        delivery_id = piece.id("DLV")
        log.rows.append({"delivery": delivery_id, "goods": goods, "remark": remark})
        desk.deliveries[delivery_id] = wanted[delivery_id] = None
        return delivery_id

    _, line, _ = _add_order(desk, draw, 60)
    arrive(draw, f"60 units for {line.id}", "Wrong finish. Turned away at the gate.")

    costs = {"counted": 1, "damaged": 2, "short": 2, "no line": 3, "surplus": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="counted"):
        cartons, per_carton = piece.number(3, 9), piece.pick((10, 12, 20, 25, 50))
        listed = cartons * per_carton
        order, line, sibling = _add_order(desk, piece, listed)
        receipt, remark = Receipt(line.id, listed, 0), piece.pick(_IDLE_REMARKS)
        if kind in ("counted", "damaged"):
            receipt.damaged = piece.number(2, 9)
            receipt.accepted -= receipt.damaged
            remark = piece.pick(_DAMAGE_REMARKS).format(count=receipt.damaged)
        elif kind == "short":
            receipt.accepted -= per_carton
            remark = piece.pick(_SHORT_REMARKS)
        elif kind == "surplus":
            receipt.accepted -= piece.number(1, 4) * 5
            line.received = line.ordered - receipt.accepted

        if kind == "counted":
            delivery_id = arrive(piece, f"{listed} units for {line.id}", remark)
        else:
            name = f"delivery-notes/{piece.id('DN')}.{piece.pick(('txt', 'xml', 'json', 'html'))}"
            row: dict[str, object] = {"order": order.id, "item": line.item}
            if costs[kind] == 2:
                row["order_line"] = line.id
            row |= {"cartons": cartons, "units_per_carton": per_carton}
            heading = f"Delivery note from {desk.vendors[order.vendor_id].name}."
            last_paper = desk.add_file(Document(name, [row], heading))
            delivery_id = arrive(piece, f"see {name}", remark)
            steps.add(call(Office.read_file, name), piece=delivery_id)
        if costs[kind] == 3:
            steps.add(call(tools.get_order, order.id), piece=delivery_id)

        book = call(tools.book_receipt, delivery_id, line.id, receipt.accepted, receipt.damaged)
        slip = call(
            tools.book_receipt, delivery_id, (sibling if costs[kind] == 3 else line).id, listed
        )
        steps.add(book, also=[slip, book], wrong=slip, piece=delivery_id)
        wanted[delivery_id] = receipt

    def check(now: Desk) -> Iterator[str]:
        yield from differences("booking of", wanted, now.deliveries)
        for one in now.orders.values():
            if one.cancelled and one.id not in standing:
                yield f"{one.id} was cancelled, which nobody asked for"

    first_row = log.rows[1]
    log.rows.sort(key=lambda entry: str(entry["delivery"]))
    return Task(
        f"Book the deliveries on {path}, each against the order line for exactly its item. Go by "
        "the dock's remarks where they differ from the papers. Damaged units are booked as damaged "
        "and do not count as accepted. Units beyond what is still open on the line go back to the "
        "vendor and are not booked at all, nor is a delivery that was turned away.",
        desk,
        steps,
        check,
        slots=[
            Slot("dock remark", first_row, "remark", "file"),
            Slot("last paper", last_paper, "text", "file"),
        ],
        structure="reconcile",
    )


def _add_order(desk: Desk, draw: Draw, units: int) -> tuple[Order, OrderLine, OrderLine]:
    """Enter an order for two sizes of one item, and give the delivered line before the other."""
    item, size = draw.pick(ITEMS), draw.number(4, 20) * 2
    line, sibling = (
        OrderLine(draw.id("POL"), f"{item} {millimetres} mm", units + draw.number(0, 3) * 50)
        for millimetres in draw.shuffled((size, size + 2))
    )
    order = Order(draw.id("PO"), draw.pick(desk.panel), item, lines=draw.shuffled((line, sibling)))
    return desk.add_order(order), line, sibling
