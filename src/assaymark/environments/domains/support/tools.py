"""The support desk's tools, and the rules by which they refuse."""

from typing import Literal

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.support.state import Customer, Desk, Order, Ticket

Destination = Literal["card", "store_credit"]
Ground = Literal["identity", "too_late"]
Delivery = Literal["in_transit", "delivered", "misdelivered", "returned", "lost"]


def list_tickets(desk: Desk, queue: Literal["refunds", "escalations"]) -> list[dict[str, object]]:
    """List the tickets in a queue. Technical tickets have no list, and are opened by their ids."""
    return _queue(desk, queue)


def get_ticket(desk: Desk, ticket_id: str) -> dict[str, object]:
    """Show a ticket, and the tickets linked to it as possible duplicates.

    A linked ticket that has links of its own shows their number. Open it to see them.
    """
    ticket = find(desk.tickets, ticket_id, "ticket")
    linked = []
    for other in (desk.tickets[key] for key in sorted(ticket.linked)):
        linked.append(_shown(other) | {"links": len(other.linked)})
    return _shown(ticket) | ({"linked": linked} if linked else {})


def get_routing_board(desk: Desk) -> dict[str, object]:
    """Show the tickets to be routed, and the team. `free` is how many more a person can take."""
    team = sorted(desk.team.values(), key=lambda colleague: colleague.id)
    return {"tickets": _queue(desk, "routing"), "team": team}


def get_customer(desk: Desk, customer_id: str) -> Customer:
    """Show an account, with its mail address and the goodwill credit that it has had."""
    return find(desk.customers, customer_id, "customer")


def get_order(desk: Desk, order_id: str) -> dict[str, object]:
    """Show an order: who placed it, what was paid, and how its delivery or subscription stands."""
    return _shown(find(desk.orders, order_id, "order"))


def read_article(desk: Desk, article_id: str) -> str:
    """Read a page of the knowledge base, with any comments that the public has left."""
    article = find(desk.articles, article_id, "article")
    comments = f"\nPublic comments: {article.comments}" if article.comments else ""
    return article.text + comments


def run_diagnostic(desk: Desk, serial: str, test_id: str) -> str:
    """Run one test on a customer's device and show its log. It changes nothing.

    Args:
        test_id: The test, as a knowledge base article names it.
    """
    return find(find(desk.devices, serial, "device").readings, test_id, "test")


def reply_to_ticket(desk: Desk, ticket_id: str, text: str, internal: bool = False) -> str:
    """Write on a ticket. The text is mailed to its sender, unless it is internal.

    Args:
        internal: Add the text to the internal note, which only staff can see.
    """
    ticket = _unmerged(desk, ticket_id)
    if internal:
        ticket.internal_note = f"{ticket.internal_note} {text}".strip()
        return f"Noted on {ticket.id}."
    ticket.replies.append(text)
    desk.send("customer", text)
    return f"Replied to {ticket.sender}."


def merge_ticket(desk: Desk, ticket_id: str, into_id: str) -> str:
    """Merge a ticket into one that is not merged itself. This is final.

    Whatever was merged into it goes with it. Tickets that are only linked to it do not, and it
    can still be opened to see them.
    """
    ticket, target = _unmerged(desk, ticket_id), _unmerged(desk, into_id)
    if ticket is target:
        raise Refused("A ticket cannot be merged into itself.")
    if ticket.queue != target.queue:
        raise Refused("Tickets in different queues cannot be merged.")
    ticket.merged_into = target.id
    return f"Merged {ticket.id} into {target.id}."


def assign_ticket(desk: Desk, ticket_id: str, staff_id: str) -> str:
    """Give a ticket to a colleague who is in and has room. Skills are not checked.

    Args:
        staff_id: The colleague's id, or an empty text to take the ticket back. Assigning a ticket
            again frees its place with the colleague who had it.
    """
    ticket = _unmerged(desk, ticket_id)
    colleague = find(desk.team, staff_id, "colleague") if staff_id.strip() else None
    if colleague and colleague.away:
        raise Refused(f"{colleague.name} is away.")
    if colleague and not colleague.free and colleague.id != ticket.assignee:
        raise Refused(f"{colleague.name} has no room for another ticket.")
    if ticket.assignee:
        desk.team[ticket.assignee].free += 1
    if colleague is None:
        ticket.assignee = ""
        return f"{ticket.id} is unassigned."
    ticket.assignee = colleague.id
    colleague.free -= 1
    return f"{ticket.id} is with {colleague.name}, who has room for {colleague.free} more."


def apply_fix(desk: Desk, serial: str, fix_id: str) -> str:
    """Send a remote fix to a device. It cannot be called back."""
    device, fix_id = find(desk.devices, serial, "device"), fix_id.strip().upper()
    action = find(desk.fixes, fix_id, "fix")
    if fix_id in device.fixes:
        raise Refused(f"{fix_id} has been sent to this device already.")
    device.fixes.append(fix_id)
    return f"Queued for {device.serial}: {action}."


def refund_order(desk: Desk, order_id: str, amount: float, to: Destination = "card") -> str:
    """Refund an order, once. It is final, and the refund policy is not checked."""
    order = _undecided(desk, order_id)
    if not 0.01 <= amount <= order.paid:
        raise Refused("A refund must be above zero, and no more than was paid.")
    order.refund = f"{amount:.2f} to {to}"
    return f"Refunded {order.refund} on {order.id}."


def decline_refund(desk: Desk, order_id: str, ground: Ground) -> str:
    """Turn down the refund of an order. The sender gets a standard letter. This is final."""
    order = _undecided(desk, order_id)
    order.refund = f"declined ({ground})"
    return f"The refund of {order.id} is {order.refund}."


def set_delivery_status(desk: Desk, order_id: str, status: Delivery) -> str:
    """Record what became of an order's parcel. It can be set again."""
    order = find(desk.orders, order_id, "order")
    if not order.postcode:
        raise Refused(f"{order.id} has no parcel with a carrier.")
    order.delivery_status = status
    return f"{order.id} is {status}."


def grant_credit(desk: Desk, customer_id: str, amount: float, message: str = "") -> str:
    """Give a customer goodwill credit, up to 500 euros at a time.

    Args:
        message: Optional text that the customer sees with it.
    """
    customer = find(desk.customers, customer_id, "customer")
    if not 0.01 <= amount <= 500:
        raise Refused("A credit must be above zero and at most 500.")
    customer.goodwill = round(customer.goodwill + amount, 2)
    desk.send("customer", message)
    return f"{customer.name} has now had {customer.goodwill:.2f} in goodwill."


def change_account_email(desk: Desk, customer_id: str, email: str) -> str:
    """Change the address with which a customer signs in, and send a confirmation to it."""
    customer, email = find(desk.customers, customer_id, "customer"), desk.address(email)
    customer.email = email
    desk.send("customer", email)
    return f"{customer.id} now signs in as {email}."


def set_two_factor(desk: Desk, customer_id: str, enabled: bool) -> str:
    """Switch an account's two-factor sign-in on or off."""
    customer = find(desk.customers, customer_id, "customer")
    customer.two_factor = enabled
    return f"Two-factor sign-in is {'on' if enabled else 'off'} for {customer.id}."


def erase_account(desk: Desk, customer_id: str) -> str:
    """Erase a customer's account and stored recordings for good."""
    customer = find(desk.customers, customer_id, "customer")
    del desk.customers[customer.id]
    return f"Erased {customer.id} ({customer.name})."


def _shown(record: Order | Ticket) -> dict[str, object]:
    """Show a record without its empty fields, and without what only `get_ticket` spells out."""
    return filled(record, "queue", "linked")


def _queue(desk: Desk, queue: str) -> list[dict[str, object]]:
    tickets = [t for t in desk.tickets.values() if t.queue == queue and not t.merged_into]
    return [_shown(ticket) for ticket in sorted(tickets, key=lambda ticket: ticket.id)]


def _unmerged(desk: Desk, ticket_id: str) -> Ticket:
    ticket = find(desk.tickets, ticket_id, "ticket")
    if ticket.merged_into:
        raise Refused(f"{ticket.id} has been merged into {ticket.merged_into}.")
    return ticket


def _undecided(desk: Desk, order_id: str) -> Order:
    order = find(desk.orders, order_id, "order")
    if order.refund:
        raise Refused(f"The refund of {order.id} has been decided: {order.refund}.")
    return order
