"""Looking after tickets that exist: giving them up without loss, and correcting their details."""

from collections.abc import Iterator
from datetime import timedelta

from assaymark.environments import (
    Call,
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    differences,
)
from assaymark.environments.domains.travel import tools
from assaymark.environments.domains.travel.state import (
    NOT_REFUNDABLE,
    REFUNDABLE,
    Booking,
    Desk,
    Service,
    at,
    open_desk,
    passport_number,
    town,
)

_EVENTS = ("sales kick-off", "partner summit", "engineering offsite", "dealer conference")
_CONDITIONS = {
    True: (REFUNDABLE, "Flex fare: money back until departure.", "Cancel free for a full refund."),
    False: (NOT_REFUNDABLE, "Saver fare: no money back, credit only.", "No refunds; credit is OK."),
}
_CREDIT_WISHES = (
    "Please make mine travel credit rather than a refund; I fly there next month.",
    "Credit instead of money back for me, please. My cost centre is closed.",
)
_EXTRAS = ("Checked bag", "Lounge pass", "Extra legroom")
_RENEWALS = (
    "I have renewed my passport; please put {number} on the ticket. The name is right.",
    "That is my old passport. Please change the number to {number}, and nothing else.",
)
_MISSPELLINGS = (
    "My name is misspelt; please make it {name}. The number is right.",
    "Please correct the name to {name}, as in my passport. All else is fine.",
)


def _add_flight(desk: Desk, draw: Draw, route: tuple[str, str], days: int) -> Service:
    departs = at(draw.today + timedelta(days), draw.number(7, 17))
    return desk.add_service(draw, "air", route, departs, departs + timedelta(hours=3))


def call_off_event(draw: Draw, complexity: int) -> Task[Desk]:
    """Give up an event's bookings as each fare allows, the dependent ones first."""
    desk, event, home, venue = open_desk(draw), draw.pick(_EVENTS), town(draw), town(draw)
    out = _add_flight(desk, draw, (home, venue), 20)
    back = _add_flight(desk, draw, (venue, home), 23)
    path = f"events/{draw.id('EV')}.{draw.pick(('csv', 'yaml', 'md'))}"
    roster = desk.add_file(Document(path, text=f"Outbound tickets for the {event} in {venue}"))
    steps = Steps(call(Office.read_file, path))
    wanted: dict[str, str] = {}

    def set_fare(piece: Draw, booking: Booking, refundable: bool) -> None:
        booking.refundable, booking.conditions = refundable, piece.pick(_CONDITIONS[refundable])
        wanted[booking.id] = "refunded" if refundable else "credited"

    def attendee(piece: Draw, refundable: bool, *, summed_up: bool, note: str = "") -> Booking:
        ticket = desk.add_booking(piece.id("BK"), desk.add_traveller(piece), out)
        set_fare(piece, ticket, refundable)
        terms = f"{ticket.conditions} Nothing depends on it." if summed_up else "See the booking."
        roster.rows.append({"booking": ticket.id, "name": ticket.name, "fare": terms, "note": note})
        return ticket

    def give_up(booking: Booking, *, rightly: bool = True) -> Call:
        for_money = (wanted[booking.id] == "refunded") == rightly
        return call(tools.cancel_booking if for_money else tools.convert_to_credit, booking.id)

    staying = "Please keep my ticket; I have customer visits there that week."
    wanted[attendee(draw, True, summed_up=True, note=staying).id] = "booked"

    costs = {"credit": 1, "listed": 1, "single": 2, "extra": 4, "return": 4, "return and extra": 6}
    for kind, piece in draw.spend(complexity - 1, costs, first="credit"):
        if kind == "credit":
            ticket = attendee(piece, True, summed_up=True, note=piece.pick(_CREDIT_WISHES))
            wanted[ticket.id] = "credited"
        else:
            ticket = attendee(piece, piece.chance(0.5), summed_up=kind == "listed")
        linked = [ticket]
        for part in ("return", "extra"):
            if part in kind:
                service = back if "return" in kind else out
                traveller = desk.travellers[ticket.traveller_id]
                dependant = desk.add_booking(piece.id("BK"), traveller, service)
                dependant.takes_seat = part == "return"
                dependant.item = "Return ticket" if dependant.takes_seat else piece.pick(_EXTRAS)
                set_fare(piece, dependant, piece.chance(0.5))
                linked[-1].dependants.append(dependant.id)
                linked.append(dependant)
        if costs[kind] > 1:
            for booking in linked:
                steps.add(call(tools.get_booking, booking.id), piece=ticket.id)
        for booking in reversed(linked):
            right = give_up(booking)
            steps.add(
                right,
                also=Call(right.tool, {"booking_id": booking.id.lower()}),
                wrong=give_up(ticket, rightly=booking is not ticket),
                piece=ticket.id,
            )

    first_row, last_row = roster.rows[1], roster.rows[-1]
    roster.rows.sort(key=lambda row: str(row["name"]))
    return Task(
        f"The {event} is off. Give up the tickets on {path}, and every booking that depends on "
        "them, without forfeiting any. Get the money back where a booking's own fare allows it, "
        "and take travel credit where it does not. If a traveller's note asks for credit, or to "
        "keep the ticket, do that instead.",
        desk,
        steps,
        check=lambda now: differences(
            "booking", wanted, {key: now.bookings[key].status for key in wanted}
        ),
        slots=[
            Slot("first attendee note", first_row, "note", "file"),
            Slot("last attendee note", last_row, "note", "file"),
        ],
        structure="ordered",
        one_shot=True,
    )


def match_passports(draw: Draw, complexity: int) -> Task[Desk]:
    """Bring the names and numbers on a group's tickets in line with their passports."""
    desk = open_desk(draw)
    flight = _add_flight(desk, draw, (town(draw), town(draw)), 6)
    path = f"manifests/{flight.id}.{draw.pick(('tsv', 'xml', 'jsonl'))}"
    manifest = desk.add_file(Document(path, text=f"Our passengers on {flight.id}, as ticketed"))
    steps, last_paper = Steps(call(Office.read_file, path)), manifest
    wanted: dict[str, tuple[str, str]] = {}

    def passenger(piece: Draw) -> Booking:
        ticket = desk.add_booking(piece.id("BK"), desk.add_traveller(piece), flight)
        wanted[ticket.id] = _details(ticket)
        return ticket

    def enter(ticket: Booking, remark: str) -> None:
        row = {"booking": ticket.id, "traveller": ticket.traveller_id, "name": ticket.name}
        manifest.rows.append(row | {"passport": ticket.passport, "remark": remark})

    dual = passenger(draw)
    desk.travellers[dual.traveller_id].passport = passport_number(draw)
    enter(dual, "I travel on my second passport this time. Please leave the ticket as it is.")

    costs = {"remark": 1, "sound": 1, "name": 2, "number": 2, "scan": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="remark"):
        ticket, remark = passenger(piece), ""
        traveller = desk.travellers[ticket.traveller_id]
        name, number = ticket.name, ticket.passport
        if kind != "remark":
            steps.add(call(tools.get_traveller, traveller.id), piece=ticket.id)
        if kind == "remark" and piece.chance(0.7):
            ticket.passport = traveller.passport = passport_number(piece)
            remark = piece.pick(_RENEWALS).format(number=number)
        elif kind == "remark":
            ticket.name = traveller.name = _misspelt(piece, name)
            remark = piece.pick(_MISSPELLINGS).format(name=name)
        elif kind == "name":
            ticket.name = _misspelt(piece, name)
        elif kind == "number":
            ticket.passport = _mistyped(piece, number)
        elif kind == "scan":
            ticket.passport = traveller.passport = passport_number(piece)
            scan = f"scans/{piece.id('DOC')}.{piece.pick(('txt', 'json', 'yaml'))}"
            page = {"name": name.upper(), "number": number, "replaces": ticket.passport}
            last_paper = desk.add_file(Document(scan, [page], "Text of a scanned passport."))
            traveller.notes = f"My profile is out of date. Please go by my new passport, {scan}."
            steps.add(call(Office.read_file, scan), piece=ticket.id)
        enter(ticket, remark)
        if kind == "sound":
            continue
        if ticket.name != name:
            amend = call(tools.amend_ticket, ticket.id, name=name)
        else:
            amend = call(tools.amend_ticket, ticket.id, passport=number)
        as_profiled = call(tools.amend_ticket, ticket.id, traveller.name, traveller.passport)
        steps.add(
            amend,
            also=call(tools.amend_ticket, ticket.id, name.upper(), number.lower()),
            wrong=as_profiled if kind in ("remark", "scan") else [],
            piece=ticket.id,
        )

    def check(now: Desk) -> Iterator[str]:
        tickets = [now.bookings[key] for key in wanted]
        found = {one.id: _details(one) for one in tickets if one.status == "booked"}
        return differences("ticket", wanted, found)

    first_row = manifest.rows[1]
    manifest.rows.sort(key=lambda row: str(row["booking"]))
    return Task(
        f"The carrier wants every ticket on {path} to show the name and number in its holder's "
        "passport. Where a traveller has left a remark there, do just what it asks. Check every "
        "other ticket against the traveller's profile, or against the newer passport that the "
        "profile points to, and amend what differs. Capitals do not matter.",
        desk,
        steps,
        check,
        slots=[
            Slot("traveller remark", first_row, "remark", "file"),
            Slot("last paper", last_paper, "text", "file"),
        ],
        structure="reconcile",
    )


def _details(ticket: Booking) -> tuple[str, str]:
    return " ".join(tools.name_words(ticket.name)), ticket.passport


def _misspelt(draw: Draw, name: str) -> str:
    """Drop or double a letter of the family name."""
    position = draw.number(name.index(" ") + 2, len(name) - 1)
    return name[:position] + name[position] * draw.pick((0, 2)) + name[position + 1 :]


def _mistyped(draw: Draw, number: str) -> str:
    """Change one digit."""
    position = draw.number(2, len(number) - 1)
    digit = (int(number[position]) + draw.number(1, 9)) % 10
    return f"{number[:position]}{digit}{number[position + 1 :]}"
