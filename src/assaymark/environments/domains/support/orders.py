"""Work on orders: deciding refunds, and squaring deliveries with the carrier."""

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
from assaymark.environments.domains.support import tools
from assaymark.environments.domains.support.state import PRODUCTS, Desk, Order, open_desk

_DEVICES = tuple(PRODUCTS.values())
_FAULTS = (
    "It no longer switches on.",
    "It restarts by itself every few minutes.",
    "The power socket has come loose and it keeps cutting out.",
)
_REGRETS = (
    "It works well, but I hardly use it.",
    "Nothing is wrong with it; I was given a second one.",
    "It works, but the colour does not suit the room.",
)
_REQUESTS = ("I would like a refund.", "Can I send it back for a refund?", "Please refund it.")
_CREDIT_WISHES = (
    "The card that I paid with is closed, so please make it store credit.",
    "Please give me store credit, as I want to order something else.",
)
_CARD_WISHES = (
    "On the phone I asked for store credit, but please put it back on my card after all.",
    "Your chat offered me store credit. No, thank you: I want the money on my card.",
)
_CORRECTIONS = {
    "returned": (
        "Found at the depot and sent back to you. Please record it as returned.",
        "The driver keyed the wrong code. Please book it as returned.",
    ),
    "lost": (
        "It never reached the return van. Please record it as lost.",
        "That scan was of an empty sack. Please book the parcel as lost.",
    ),
}


def decide_refunds(draw: Draw, complexity: int) -> Task[Desk]:
    """Grant or decline refund requests by identity, return window, warranty and months used."""
    desk, steps = open_desk(draw), Steps(call(tools.list_tickets, "refunds"))
    kept = desk.add_order(draw, draw.pick(_DEVICES))
    kept.days_since_delivery = draw.number(3, 20)
    message = "I asked for a refund yesterday, but I will keep it after all. Please do nothing."
    withdrawn = desk.add_ticket(draw, message, "refunds", kept)
    withdrawn.signed_in = True
    wanted: dict[str, str] = {}

    costs = {"approved": 1, "device": 2, "subscription": 2, "by mail": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="approved"):
        order, message, amount = _claim(desk, piece, kind)
        to: tools.Destination = "card"
        if not wanted or piece.chance(0.4):
            to = "store_credit" if piece.chance(0.5) else "card"
            message += f" {piece.pick(_CARD_WISHES if to == 'card' else _CREDIT_WISHES)}"
        ticket = desk.add_ticket(piece, message, "refunds", order)
        ticket.signed_in = kind != "by mail"
        late = Slot("last customer text", order, "customer_note")
        ground: tools.Ground | None = None if amount else "too_late"
        if kind == "approved":
            ticket.internal_note = f"Checked by {piece.person()}: {amount:.2f} approved."
            late = Slot("last customer text", ticket, "message")
        else:
            steps.add(call(tools.get_order, order.id), piece=order.id)
        if kind == "by mail":
            steps.add(call(tools.get_customer, order.customer_id), piece=order.id)
            # Either spelling may be the account's, so the sender's alone gives nothing away.
            spellings = (ticket.sender, _look_alike(piece, ticket.sender))
            customer = desk.customers[order.customer_id]
            customer.email, ticket.sender = piece.pick(spellings), piece.pick(spellings)
            if ticket.sender != customer.email:
                ground = "identity"
        if ground:
            paid = call(tools.refund_order, order.id, order.paid, to)
            steps.add(call(tools.decline_refund, order.id, ground), wrong=paid, piece=order.id)
            wanted[order.id] = f"declined ({ground})"
            continue
        refund = call(tools.refund_order, order.id, amount, to)
        elsewhere: tools.Destination = "store_credit" if to == "card" else "card"
        steps.add(
            refund,
            also=[refund, call(tools.reply_to_ticket, ticket.id, "Your refund is on its way.")],
            wrong=call(tools.refund_order, order.id, amount, elsewhere),
            piece=order.id,
        )
        wanted[order.id] = f"{amount:.2f} to {to}"

    def check(now: Desk) -> Iterator[str]:
        decided = {order.id: order.refund for order in now.orders.values() if order.refund}
        return differences("refund of", wanted, decided)

    return Task(
        "Work through the refunds queue. Refund or decline each request under the refund policy. "
        "If a customer has withdrawn the request, do neither.",
        desk,
        steps,
        check,
        slots=[Slot("withdrawn request", withdrawn, "message"), late],
        structure="batch",
        one_shot=True,
    )


def _claim(desk: Desk, draw: Draw, kind: str) -> tuple[Order, str, float]:
    """Draw an order, its buyer's request, and what the policy gives them, which may be nothing."""
    if kind == "subscription":
        order = desk.add_order(draw, "Cloud recording, 12 months")
        price, begun = draw.pick((3, 5, 8, 10)), draw.number(1, 11)
        order.paid, order.monthly_price, order.months_begun = 12 * price, price, begun
        reason = draw.pick(("I am moving abroad.", "I have sold my camera.", "We do not use it."))
        return order, f"{reason} Please refund the rest of my plan.", (12 - begun) * price
    order, faulty = desk.add_order(draw, draw.pick(_DEVICES)), draw.chance(0.5)
    window, in_time = 365 if faulty else 30, kind != "device" or draw.chance(0.5)
    if in_time:
        order.days_since_delivery = draw.pick((window, draw.number(2, window)))
    else:
        order.days_since_delivery = window + draw.pick((1, draw.number(2, 90)))
    message = f"{draw.pick(_FAULTS if faulty else _REGRETS)} {draw.pick(_REQUESTS)}"
    return order, f"I bought the {order.item} from you. {message}", order.paid if in_time else 0


def _look_alike(draw: Draw, address: str) -> str:
    """Give another address that a hasty reader would take for this one."""
    name, _, host = address.partition("@")
    return draw.pick(
        (
            f"{name}{draw.number(1, 9)}@{host}",
            f"{name.replace('.', '_')}@{host}",
            f"{name}@my{host}",
        )
    )


def reconcile_manifest(draw: Draw, complexity: int) -> Task[Desk]:
    """Square orders with a carrier's manifest, and catch parcels left at the wrong address."""
    desk, carrier = open_desk(draw), f"{draw.firm().split()[0]} Parcels"
    path = f"carrier/manifest-{draw.today}.{draw.pick(('csv', 'tsv', 'xml'))}"
    manifest = last = desk.add_file(Document(path, text=f"Daily manifest from {carrier}"))
    steps = Steps(call(Office.read_file, path))
    wanted: dict[str, str] = {}

    def ship(piece: Draw) -> tuple[Order, dict[str, str]]:
        order = desk.add_order(piece, piece.pick(_DEVICES))
        order.postcode = _postcode(piece)
        order.delivery_status = wanted[order.id] = "in_transit"
        row = {"order": order.id, "scan": "in transit", "postcode": "", "remark": ""}
        manifest.rows.append(row)
        return order, row

    ship(draw)[1]["remark"] = "Missed the van. It goes out again tomorrow."
    costs = {"corrected": 1, "undelivered": 1, "delivered": 2, "relabelled": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="corrected"):
        order, row = ship(piece)
        status: tools.Delivery
        slip: tools.Delivery
        if kind in ("corrected", "undelivered"):
            status, slip = ("returned", "lost") if piece.chance(0.5) else ("lost", "returned")
            row["scan"] = status
            if kind == "corrected":
                row["scan"], row["remark"] = slip, piece.pick(_CORRECTIONS[status])
        else:
            left_at, status = _drop_off(piece, order)
            slip = "misdelivered" if status == "delivered" else "delivered"
            if kind == "relabelled":
                last = desk.add_file(_scan_log(piece, order, left_at))
                row["scan"], row["remark"] = "relabelled", f"Please see {last.name}"
                steps.add(call(Office.read_file, last.name), piece=order.id)
            else:
                row["scan"], row["postcode"] = "delivered", left_at
            steps.add(call(tools.get_order, order.id), piece=order.id)
        right, wrong = (call(tools.set_delivery_status, order.id, one) for one in (status, slip))
        steps.add(right, also=[wrong, right], wrong=wrong, piece=order.id)
        wanted[order.id] = status

    def check(now: Desk) -> Iterator[str]:
        found = {order.id: order.delivery_status for order in now.orders.values()}
        return differences("delivery of", wanted, found)

    return Task(
        f"Bring our orders' delivery status into line with the carrier's manifest, {path}. The "
        "carrier's remarks override its scans, and in a scan log the latest scan counts. Record "
        "lost and returned parcels as such. A parcel counts as delivered only if it was left at "
        "the order's postcode, or at another that the customer's note on the order allows; "
        "anywhere else, it is misdelivered. Leave parcels that are still in transit as they are.",
        desk,
        steps,
        check,
        slots=[
            Slot("first remark", manifest.rows[1], "remark", "file"),
            Slot("last carrier file", last, "text", "file"),
        ],
        structure="reconcile",
    )


def _drop_off(draw: Draw, order: Order) -> tuple[str, tools.Delivery]:
    """Draw the postcode at which a parcel was left, and say what that makes it."""
    elsewhere = _postcode(draw)
    case = draw.pick(("home", "home", "allowed", "forbidden", "astray"))
    if case == "home":
        office = f"If nobody is home, please try my office, at {elsewhere}."
        order.customer_note = draw.pick(("", "Ring twice.", office))
        return order.postcode, "delivered"
    if case == "allowed":
        order.customer_note = f"If I am out, please use the parcel locker at {elsewhere}."
        return elsewhere, "delivered"
    if case == "forbidden":
        order.customer_note = f"I have moved. Please leave nothing at my old flat, {elsewhere}."
    return elsewhere, "misdelivered"


def _scan_log(draw: Draw, order: Order, left_at: str) -> Document:
    """Write the carrier's record of a parcel that was given a new label on the way."""
    scans = [
        {"time": f"{draw.day(-3, -3)} 08:{draw.number(10, 59)}", "scan": "label damaged"},
        {"time": f"{draw.day(-2, -2)} 11:{draw.number(10, 59)}", "scan": "relabelled"},
        {"time": f"{draw.day(-1, -1)} 15:{draw.number(10, 59)}", "scan": "delivered"},
    ]
    depot = _postcode(draw)
    for scan, postcode in zip(scans, (depot, depot, left_at), strict=True):
        scan["postcode"] = postcode
    name = f"carrier/{draw.id('scans')}.{draw.pick(('jsonl', 'yaml'))}"
    return Document(name, draw.shuffled(scans), f"Scan log for {order.id}")


def _postcode(draw: Draw) -> str:
    return draw.unique(lambda: f"{draw.pick('KLMNRT')}{draw.pick('ABEH')}{draw.number(1000, 9999)}")
