"""Work on tickets: merging duplicates and sharing out the queue."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.support import tools
from assaymark.environments.domains.support.state import (
    PRODUCTS,
    SYMPTOMS,
    Colleague,
    Desk,
    Ticket,
    open_desk,
)

_REPORTS = (
    "Since this morning the app will not connect.",
    "I cannot sign in from my phone or my tablet.",
    "Everything shows as offline, but my internet is fine.",
    "The app spins for a minute and then gives up.",
    "My neighbour has the same trouble, and restarting did not help.",
)
_OBJECTIONS = (
    "I get this too, but please keep my ticket separate: my insurer needs its own case number.",
    "Please do not merge this with the others, as I also have a billing question to settle.",
)


def merge_duplicates(draw: Draw, complexity: int) -> Task[Desk]:
    """Merge the reports of an outage, whose duplicates have duplicates of their own."""
    desk, code = open_desk(draw), draw.number(200, 799)
    wanted: dict[str, str] = {}

    def report(piece: Draw, parent: Ticket | None) -> Ticket:
        ticket = desk.add_ticket(piece, piece.pick(_REPORTS), "technical")
        ticket.error_code, wanted[ticket.id] = f"E{code}", ticket.id
        if parent:
            parent.linked.append(ticket.id)
        return ticket

    def false_match(piece: Draw, parent: Ticket, objects: bool) -> Ticket:
        ticket = report(piece, parent)
        if objects:
            ticket.message = piece.pick(_OBJECTIONS)
        else:
            ticket.error_code = f"E{code + piece.pick((-100, -1, 1, 10))}"
        return ticket

    main = report(draw, None)
    objector = false_match(draw, main, objects=True)
    false_match(draw, main, objects=False)
    steps, branches = Steps(call(tools.get_ticket, main.id)), [(main, objector)]
    for kind, piece in draw.spend(complexity - 1, {"leaf": 1, "branch": 2}, first="leaf"):
        parent, decoy = piece.pick(branches[-3:])
        ticket = report(piece, parent)
        if kind == "branch":
            branches.append((ticket, false_match(piece, ticket, objects=piece.chance(0.5))))
            steps.add(call(tools.get_ticket, ticket.id))
        merge = call(tools.merge_ticket, ticket.id, main.id)
        steps.add(
            merge,
            also=[call(tools.reply_to_ticket, ticket.id, "We are working on this."), merge],
            wrong=[call(tools.merge_ticket, decoy.id, main.id), merge],
        )
        wanted[ticket.id] = main.id

    def check(now: Desk) -> Iterator[str]:
        found = {key: now.surviving(now.tickets[key]).id for key in wanted}
        return differences("home of", wanted, found)

    return Task(
        f"{main.id} is the main ticket for today's outage. Merge all its duplicates into it. A "
        "duplicate is a ticket that is linked to it, or to another duplicate, and has the same "
        "error code. Leave a ticket unmerged if its customer asks us to keep it separate.",
        desk,
        steps,
        check,
        slots=[Slot("main ticket", main, "message"), Slot("last duplicate", ticket, "message")],
        structure="tree",
        one_shot=True,
    )


def route_tickets(draw: Draw, complexity: int) -> Task[Desk]:
    """Share out tickets among colleagues by skill, within the room that each has."""
    desk, steps = open_desk(draw), Steps(call(tools.get_routing_board))

    def hire(piece: Draw, skills: list[str], free: int) -> Colleague:
        colleague = Colleague(piece.id("STF"), piece.person(), sorted(skills), free)
        desk.team[colleague.id] = colleague
        return colleague

    skills = draw.shuffled(PRODUCTS)
    hire(draw, skills[:3], 4).away = True
    hire(draw, skills[2:], 1)
    cover, cover_used = hire(draw, skills[:2], 1), False
    on_duty = [hire(draw, skills[:2], 0)]
    needs: dict[str, str] = {}
    requested: dict[str, str] = {}
    routed = []

    # Each ticket adds one place with a colleague who can take it, so an assignment always exists.
    costs = {"request": 1, "named": 1, "order only": 2}
    for number, (kind, piece) in enumerate(draw.spend(complexity - 1, costs, first="request")):
        if number % 4 == 1:
            on_duty.append(hire(piece, piece.shuffled(PRODUCTS)[: piece.number(1, 2)], 0))
        colleague = piece.pick(on_duty[-3:])
        colleague.free += 1
        skill, symptom = piece.pick(colleague.skills), piece.pick(SYMPTOMS)
        if kind == "order only":
            order = desk.add_order(piece, PRODUCTS[skill])
            ticket = desk.add_ticket(
                piece, f"The device that I bought {symptom}.", "routing", order
            )
            late = Slot("last customer text", order, "customer_note")
            steps.add(call(tools.get_order, order.id), piece=ticket.id)
        else:
            ticket = desk.add_ticket(piece, f"My {PRODUCTS[skill]} {symptom}.", "routing")
            late = Slot("last customer text", ticket, "message")
        needs[ticket.id] = skill
        routed.append(ticket)
        to_cover = call(tools.assign_ticket, ticket.id, cover.id)
        also, wrong = call(tools.assign_ticket, ticket.id, colleague.id.lower()), None
        if kind == "request":
            ticket.message += f" Please pass this to {colleague.name}, who knows my case."
            requested[ticket.id], wrong = colleague.id, to_cover
        elif skill in cover.skills and not cover_used:
            also, cover_used = to_cover, True
        assign = call(tools.assign_ticket, ticket.id, colleague.id)
        steps.add(assign, also=also, wrong=wrong, piece=ticket.id)

    def check(now: Desk) -> Iterator[str]:
        for ticket_id, skill in needs.items():
            ticket = now.tickets[ticket_id]
            if not ticket.assignee or ticket.merged_into:
                yield f"{ticket_id} is with nobody"
            elif skill not in now.team[ticket.assignee].skills:
                yield f"{ticket_id} is with {ticket.assignee}, who lacks the skill {skill}"
            elif ticket.assignee != requested.get(ticket_id, ticket.assignee):
                yield f"{ticket_id} is not with {requested[ticket_id]}, as its customer asked"

    return Task(
        "Assign every ticket on the routing board to a colleague whose skills include its "
        "product, who is not away and who has room. If a ticket does not name the product, its "
        "order does. A customer who asks for a colleague by name must get that colleague. "
        "Otherwise any assignment that fits will do.",
        desk,
        steps,
        check,
        slots=[Slot("first ticket", routed[0], "message"), late],
        structure="allocate",
    )
