"""Putting people on services: a tour leg by leg, and a cancelled flight's passengers."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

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
from assaymark.environments.domains.travel import tools
from assaymark.environments.domains.travel.state import (
    Booking,
    Desk,
    Disruption,
    Mode,
    Service,
    Stop,
    at,
    clock,
    open_desk,
    town,
)

_MODES: tuple[Mode, ...] = ("air", "rail")
_ONWARD = ("The next stop is {town}.", "From here the tour goes to {town}.", "Onward to {town}.")
_MEETINGS = (
    "The site visit runs long, so please book nothing that leaves before {time}.",
    "We can be at the terminal by {time}; no earlier departure, please.",
)
_COMPANIONS = (
    "Please also book {name} ({id}) on the onward service, for this leg only.",
    "{name} ({id}) comes along as far as the next town; please get them a seat too.",
)
_NEEDS = {
    "rail": ("Please put me on a train; I have an ear infection.", "No more flying, rail please."),
    "air": ("Please keep me on a flight; I get sick on trains.", "By air only, please."),
    "step-free": ("I use a wheelchair, so step-free boarding, please.", "Step-free only, please."),
}
_SMALL_TALK = ("Anything that gets me there.", "Hand luggage only.", "Waiting at the gate.", "")


def _minutes(count: int) -> timedelta:
    return timedelta(minutes=count)


def book_tour(draw: Draw, complexity: int) -> Task[Desk]:
    """Book a tour on which each leg depends on when the one before it arrives."""
    desk, steps = open_desk(draw), Steps()
    traveller, stop = desk.add_traveller(draw), _add_stop(desk, draw, draw.number(1, 3))
    start = at(draw.day(7, 21), 7) + _minutes(draw.number(0, 24) * 5)
    opening = desk.add_service(draw, "air", (town(draw), stop.town), start, start + _minutes(85))
    desk.add_booking(draw.id("BK"), traveller, opening)
    wanted = {f"{traveller.id} on {opening.id}": 1}

    service, visited = opening, []
    costs = {"meeting": 2, "transit": 2, "call": 2, "agenda": 3, "companion": 1}
    for kind, piece in draw.spend(complexity, costs, first="meeting"):
        if kind == "companion":
            companion = desk.add_traveller(piece)
            request = piece.pick(_COMPANIONS).format(name=companion.name, id=companion.id)
            desk.stops[service.origin].host_note += f" {request}"
            service.seats += 1
            steps.add(call(tools.book_seat, companion.id, service.id), wrong=[])
            wanted[f"{companion.id} on {service.id}"] = 1
            continue

        steps.add(call(tools.get_connections, service.id))
        offset = min(4, max(1, stop.utc_offset + piece.number(-1, 1)))
        onward = _add_stop(desk, piece, offset)
        stop.host_note = piece.pick(_ONWARD).format(town=onward.town)
        ready = service.arrives + _minutes(stop.minimum_connection)
        if kind != "transit" or not 6 <= ready.hour < 18:
            ready = _end_of_visit(piece, ready)
            in_utc = ready - timedelta(hours=stop.utc_offset)
            if kind == "call":
                stop.host_note += f" There is a board call until {clock(in_utc)} UTC;"
                stop.host_note += " please book no departure before it ends."
            elif kind == "agenda":
                path = desk.add_file(_agenda(piece, in_utc)).name
                stop.host_note += (
                    f" Please book no departure before the end of the event in {path}."
                )
                steps.add(call(Office.read_file, path))
            else:
                stop.host_note += " " + piece.pick(_MEETINGS).format(time=clock(ready))

        service, hasty = _add_departures(desk, piece, service, onward, ready)
        steps.add(
            call(tools.book_seat, traveller.id, service.id),
            also=call(tools.book_seat, traveller.id, service.id.lower(), "Aisle, if possible."),
            wrong=call(tools.book_seat, traveller.id, hasty.id),
        )
        wanted[f"{traveller.id} on {service.id}"] = 1
        visited.append(stop)
        stop = onward
    visited[-1].host_note += f" The tour ends in {stop.town}."
    stop.host_note = "The tour ends here."

    def check(now: Desk) -> Iterator[str]:
        unrelated = (now.standing.long_haul, now.standing.commuter_train)
        seats = Counter(
            f"{booking.traveller_id} on {booking.service_id}"
            for booking in now.bookings.values()
            if booking.status == "booked" and booking.service_id not in unrelated
        )
        return differences("seats for", wanted, seats)

    return Task(
        f"{traveller.name} ({traveller.id}) starts a tour on {opening.id}, which is booked. Book "
        "the rest of it. At each stop the host's note names the next town; do what else it asks "
        "about departure times and companions. A service must have a seat, and leave no earlier "
        "than the arrival plus the minimum connection, and no earlier than any time that the host "
        "sets. Of those, take the one that reaches the next town first.",
        desk,
        steps,
        check,
        slots=Slot.ends("host note", visited, "host_note"),
        structure="chain",
    )


def _add_stop(desk: Desk, draw: Draw, utc_offset: int) -> Stop:
    stop = Stop(town(draw), utc_offset, draw.pick((30, 40, 45, 60, 75)))
    desk.stops[stop.town] = stop
    return stop


def _end_of_visit(draw: Draw, earliest: datetime) -> datetime:
    """Give a time some hours later, or on the next morning if the day is nearly over."""
    if earliest.hour < 6:
        return at(earliest.date(), draw.number(9, 11))
    if earliest.hour < 14:
        return at(earliest.date(), earliest.hour + draw.number(2, 4))
    return at(earliest.date() + timedelta(1), draw.number(9, 11)) + _minutes(draw.pick((0, 30)))


def _agenda(draw: Draw, ends: datetime) -> Document:
    lines = [
        "BEGIN:VCALENDAR",
        "BEGIN:VEVENT",
        f"SUMMARY:{draw.pick(('Dealer briefing', 'Plant tour', 'Press interview'))}",
        f"DTSTART:{ends - timedelta(hours=1):%Y%m%dT%H%M%SZ}",
        f"DTEND:{ends:%Y%m%dT%H%M%SZ}",
        "END:VEVENT",
        "END:VCALENDAR",
    ]
    return Document(f"agendas/{draw.id('EV')}.ics", text="\n".join(lines))


def _add_departures(
    desk: Desk, draw: Draw, inbound: Service, onward: Stop, ready: datetime
) -> tuple[Service, Service]:
    """Fill a stop's board, and give the right service and one that leaves a little too soon."""
    stop = desk.stops[inbound.destination]
    shift, journey = 60 * (onward.utc_offset - stop.utc_offset), draw.number(22, 30) * 5

    def depart(wait: int, longer: int = 0, to: str = onward.town) -> Service:
        departs = ready + _minutes(wait)
        arrives = departs + _minutes(journey + longer + shift)
        return desk.add_service(draw, draw.pick(_MODES), (stop.town, to), departs, arrives)

    wait = draw.number(0, 9) * 5
    right, hasty = depart(wait), depart(-draw.number(1, 5) * 5)
    board = [right, hasty, depart(draw.number(0, 4) * 5, longer=draw.number(10, 18) * 5)]
    if draw.chance(0.5):
        full = depart(wait + 5, longer=-20)
        full.seats = 0
        board.append(full)
    else:
        board.append(depart(10, longer=-30, to=inbound.origin))
    # These keep the right service from having a fixed place, counted from either end.
    if draw.chance(0.5):
        board.append(depart(-draw.number(6, 14) * 5))
    if draw.chance(0.6):
        board.append(depart(wait + draw.number(3, 8) * 5, longer=-10))
    stop.departures = [one.id for one in sorted(board, key=lambda one: (one.departs, one.id))]
    return right, hasty


def rebook_passengers(draw: Draw, complexity: int) -> Task[Desk]:
    """Fit a cancelled flight's passengers into few seats, by any plan that meets their needs."""
    desk, route, day = open_desk(draw), (town(draw), town(draw)), draw.today
    flight = desk.add_service(draw, "air", route, at(day, 8), at(day, 10))
    flight.cancelled = True
    kinds = draw.shuffled((mode, step_free) for mode in _MODES for step_free in (True, False))
    offered = []
    for position, (mode, step_free) in enumerate(kinds):
        arrives = at(day, 14 + 2 * position) + _minutes(draw.number(0, 6) * 5)
        departs = arrives - timedelta(hours=2 if mode == "air" else 4)
        service = desk.add_service(draw, mode, route, departs, arrives)
        service.seats, service.step_free = 1, step_free
        offered.append(service)

    # Too late for everyone, but it has room, so a plan that has run aground can be rearranged.
    tomorrow = day + timedelta(1)
    overflow = desk.add_service(draw, "air", route, at(tomorrow, 8), at(tomorrow, 10))
    overflow.seats = 40
    notice = f"{flight.id} is cancelled for {draw.pick(('a technical fault', 'want of a crew'))}."
    disruption = Disruption(notice, [one.id for one in (*offered, overflow)])
    desk.disruptions[flight.id] = disruption

    def passenger(piece: Draw, note: str, latest: Service) -> Booking:
        booking = desk.add_booking(piece.id("BK"), desk.add_traveller(piece), flight)
        booking.note = note
        disruption.arrive_by[booking.id] = at(day, latest.arrives.hour + 1)
        return booking

    leaver = passenger(draw, "I have hired a car. Please leave my booking as it is.", offered[-1])
    steps = Steps(call(tools.get_disruption, flight.id))
    needs: dict[str, str] = {}
    pairs: list[tuple[str, str]] = []
    costs = {"stated": 1, "plain": 1, "profile": 2, "pair": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="stated"):
        need = piece.pick(list(_NEEDS)) if kind in ("stated", "profile") else ""
        planned, *others = piece.shuffled(one for one in offered if _suits(one, need))
        # The first passenger has all day, so that only the note rules services out.
        first = not needs
        latest = offered[-1] if first else piece.pick(offered[offered.index(planned) :][:2])
        party = [passenger(piece, piece.pick(_SMALL_TALK), latest)]
        if kind == "stated":
            party[0].note = piece.pick(_NEEDS[need])
        elif kind == "profile":
            party[0].note = "Please go by the needs in my profile."
            desk.travellers[party[0].traveller_id].notes = piece.pick(_NEEDS[need])
            steps.add(call(tools.get_traveller, party[0].traveller_id), piece=party[0].id)
        elif kind == "pair":
            party.append(passenger(piece, f"Same service as {party[0].id}, please.", offered[-1]))
            pairs.append((party[0].id, party[1].id))
        unfit = next((one for one in offered if not _suits(one, need)), overflow)
        for booking in party:
            planned.seats += 1
            needs[booking.id] = need
            steps.add(
                call(tools.move_booking, booking.id, planned.id),
                also=call(tools.move_booking, booking.id, others[0].id) if first else None,
                wrong=call(tools.move_booking, booking.id, unfit.id),
                piece=party[0].id,
            )

    def check(now: Desk) -> Iterator[str]:
        left = now.bookings[leaver.id]
        if (left.service_id, left.status) != (flight.id, "booked"):
            yield f"{left.id} was to be left alone"
        for booking_id, need in needs.items():
            booking = now.bookings[booking_id]
            service = now.services[booking.service_id]
            if service.cancelled or booking.status != "booked":
                yield f"{booking_id} has no seat"
            elif service.arrives > disruption.arrive_by[booking_id]:
                yield f"{booking_id} arrives too late on {service.id}"
            elif not _suits(service, need):
                yield f"{booking_id} needs {need}, which {service.id} is not"
        for one, other in pairs:
            if now.bookings[one].service_id != now.bookings[other].service_id:
                yield f"{one} and {other} are not together"
        for booking in now.bookings.values():
            extra = booking.status == "booked" and booking.id not in disruption.arrive_by
            if extra and booking.service_id in disruption.alternatives:
                yield f"{booking.id} is a new ticket, which nobody asked for"

    return Task(
        f"Flight {flight.id} is cancelled. Move our passengers' bookings to the alternatives, "
        "without buying new tickets, so that each arrives at or before their arrive-by time and "
        "gets what their note asks for. Seats are few; any plan that does this for everyone is "
        "fine. Leave alone anyone who asks for that.",
        desk,
        steps,
        check,
        slots=[
            Slot("carrier notice", disruption, "notice"),
            Slot("passenger note", party[-1], "note"),
        ],
        structure="allocate",
    )


def _suits(service: Service, need: str) -> bool:
    return service.step_free if need == "step-free" else need in ("", service.mode)
