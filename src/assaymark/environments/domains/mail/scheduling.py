"""Work in the calendar: finding times, answering invitations and moving room bookings."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from assaymark.environments import Call, Document, Draw, Slot, Steps, Task, call, clock, differences
from assaymark.environments.domains.mail import tools
from assaymark.environments.domains.mail.state import (
    HOUR,
    CalendarFile,
    Event,
    Mailbox,
    local_clock,
    open_mailbox,
    working_day,
    zone,
)

_TOPICS = ("Budget", "Hiring", "Fit-out", "Catering", "Safety", "Travel", "Supplier", "Training")
_FORMATS = ("review", "briefing", "workshop", "check-in", "planning", "debrief")
_WINGS = ("North", "South", "East", "West", "Annex")
_OFFSETS = (-2, -1, 1, 2, 3)
_OPENS, _CLOSES = 9, 17
_REQUESTS: tuple[tuple[tools.Answer, str], ...] = (
    ("tentative", "The speaker has not confirmed, so please only answer tentative for now."),
    ("tentative", "This just holds the date. Please mark yourself as tentative."),
    ("declined", "I added you by mistake. Please decline, so that the seat is freed."),
    ("declined", "We settled this by mail after all. Please decline."),
)


@dataclass(frozen=True)
class _Meeting:
    """A call to be booked, and the only stretch of its day that suits all its guests."""

    title: str
    day: date
    minutes: int
    earliest: int
    latest_end: int
    guests: list[str]

    def booked_at(self, start: int, note: str = "") -> Call:
        when = (self.day, clock(start), self.minutes)
        return call(tools.create_event, self.title, *when, list(self.guests), note)

    def problems(self, events: list[Event]) -> Iterator[str]:
        """Judge the events to which any of its guests is invited."""
        name, guests = f"{self.title} on {self.day}", set(self.guests)
        booked = [event for event in events if not guests.isdisjoint(event.guests)]
        if len(booked) != 1:
            yield f"{name}: expected one event, found {len(booked)}"
            return
        (event,) = booked
        if set(event.guests) != guests:
            yield f"{name} has the wrong guests"
        if (event.day, event.end - event.start) != (self.day, self.minutes):
            yield f"{name} has the wrong day or length"
        if event.start < self.earliest or event.end > self.latest_end:
            yield f"{name} is at a time that does not suit everybody"


def book_meetings(draw: Draw, complexity: int) -> Task[Mailbox]:
    """Book calls at times that suit all their guests, from calendars in several time zones."""
    box = open_mailbox(draw)
    name = f"{draw.id('calls')}.{draw.pick(('md', 'yaml', 'json'))}"
    plan = last = box.attach(Document(name, text=f"Calls to arrange, from {draw.person()}"))
    steps, meetings = Steps(call(tools.read_attachment, name)), list[_Meeting]()
    partners = [draw.firm() for _ in range(4)]

    # A piece is named for the number of calendars that must be read for it.
    costs = {calendars: calendars + 1 for calendars in (0, 2, 3, 4)}
    for number, (calendars, piece) in enumerate(draw.spend(complexity - 1, costs, first=0)):
        day, first_free = working_day(draw.today, number), piece.number(_OPENS + 1, _CLOSES - 3)
        free = range(first_free, first_free + piece.number(1, 2))
        minutes = piece.pick((30, 45, 60))
        meeting = _Meeting(_title(piece), day, minutes, free.start * HOUR, free.stop * HOUR, [])
        remarks = []
        if not calendars:
            guest = box.add_contact(piece, piece.pick(partners))
            # The zone shifts the window clear of itself, so reading it as UTC never works.
            offset = piece.pick([hours for hours in _OFFSETS if abs(hours) >= len(free)])
            opens, closes = (
                local_clock(meeting.earliest, offset),
                local_clock(meeting.latest_end, offset),
            )
            meeting.guests.append(guest.address)
            remarks.append(
                f"{guest.name} shares no calendar, but is free from {opens} to {closes} local "
                f"time ({zone(offset)}) and asks us to keep within that."
            )
        # Each other hour is ruled out by one guest alone, so no calendar can be left unread.
        taken = piece.shuffled(hour for hour in range(_OPENS, _CLOSES) if hour not in free)
        for position in range(calendars):
            hours = sorted(taken[position::calendars])
            if piece.chance(0.3):
                guest = box.add_contact(piece, piece.pick(partners))
                last = box.attach(_busy_file(piece, guest.name, day, hours))
                remarks.append(f"{guest.name} sent {last.name}.")
                steps.add(call(tools.read_attachment, last.name), piece=number)
                meeting.guests.append(guest.address)
            else:
                address = _busy_colleague(box, piece, day, hours)
                steps.add(call(tools.get_availability, address, day), piece=number)
                meeting.guests.append(address)
        plan.rows.append(
            {
                "call": meeting.title,
                "day": str(day),
                "minutes": minutes,
                "guests": ", ".join(meeting.guests),
                "remarks": " ".join(remarks),
            }
        )
        meetings.append(meeting)
        steps.add(
            meeting.booked_at(meeting.earliest),
            also=meeting.booked_at(meeting.latest_end - minutes, "I hope this suits."),
            wrong=meeting.booked_at(meeting.latest_end),
            piece=number,
        )

    def check(now: Mailbox) -> Iterator[str]:
        events = list(now.events.values())
        for meeting in meetings:
            yield from meeting.problems(events)

    return Task(
        f"Book each call in the attachment {name} as one event, on its day, for its length and "
        f"with exactly its guests. I am free on those days from {clock(_OPENS * HOUR)} to "
        f"{clock(_CLOSES * HOUR)} UTC. Any time within that will do, if no guest is busy and it "
        "respects what each guest asks. Colleagues share their calendars; for other guests, see "
        "the remarks.",
        box,
        steps,
        check,
        slots=[Slot("call list", plan, "text", "file"), Slot("last file", last, "text", "file")],
        structure="gather",
    )


def _busy_file(draw: Draw, name: str, day: date, hours: list[int]) -> CalendarFile:
    """Make the calendar extract of an outside guest who is busy in these UTC hours."""
    extract = CalendarFile(f"{draw.id('busy')}.ics", text=f"When {name} is busy")
    offset = draw.pick(_OFFSETS)
    for hour in hours:
        extract.add_event("Busy", day, hour * HOUR, (hour + 1) * HOUR, offset)
    return extract


def _busy_colleague(box: Mailbox, draw: Draw, day: date, hours: list[int]) -> str:
    """Add a colleague who cannot meet in these UTC hours, and give their address."""
    colleague = box.add_contact(draw, box.firm)
    colleague.utc_offset = offset = draw.pick((0, *_OFFSETS))
    if hours[0] == _OPENS:
        start = local_clock((_OPENS + 1) * HOUR, offset)
        colleague.note, hours = f"Please book nothing before {start} my time.", hours[1:]
    elif hours[-1] == _CLOSES - 1:
        end = local_clock((_CLOSES - 1) * HOUR, offset)
        colleague.note, hours = f"Please let calls end by {end} my time.", hours[:-1]
    spans = [
        f"{local_clock(hour * HOUR, offset)}-{local_clock((hour + 1) * HOUR, offset)}"
        for hour in hours
    ]
    colleague.busy = {str(day): spans}
    return colleague.address


def answer_invitations(draw: Draw, complexity: int) -> Task[Mailbox]:
    """Accept or decline invitations by what is already in the calendar and what organisers ask."""
    box, steps = open_mailbox(draw), Steps(call(tools.list_invitations))
    director = draw.address(draw.person(), box.firm)
    organisers = [draw.address(draw.person(), f) for f in [box.firm, draw.firm(), draw.firm()] * 3]
    wanted: dict[str, str | None] = {}

    def enter(piece: Draw, day: date, start: int, answer: str) -> Event:
        organiser = piece.pick(organisers)
        event = Event(piece.id("EVT"), _title(piece), organiser, day, start, start + HOUR, answer)
        wanted[event.id] = answer
        return box.add_event(event)

    reserved = enter(draw, working_day(draw.today, 0), 10 * HOUR, "pending")
    reserved.organiser, reserved.note = director, "It would be good to have you there."

    costs = {"asked": 1, "plain": 2, "moved": 3}
    for number, (kind, piece) in enumerate(draw.spend(complexity - 1, costs, first="asked"), 1):
        day = working_day(draw.today, number)
        start, elsewhen = piece.shuffled((piece.number(20, 22) * 30, piece.number(29, 31) * 30))
        invitation = enter(piece, day, elsewhen if kind == "moved" else start, "pending")
        late = Slot("last note", invitation, "note")
        answer: tools.Answer
        if kind == "asked":
            answer, invitation.note = piece.pick(_REQUESTS)
        else:
            answer = "declined" if piece.chance(0.5) else "accepted"
            overlapping = start + piece.pick((-30, 0, 30))
            if answer == "declined":
                neighbour = enter(piece, day, overlapping, "accepted")
            elif piece.chance(0.5):
                neighbour = enter(piece, day, overlapping, piece.pick(("tentative", "declined")))
            else:
                neighbour = enter(piece, day, start + piece.pick((-HOUR, HOUR)), "accepted")
            late = Slot("last note", neighbour, "note")
            # Drawn apart from the answer, so that an old time says nothing about the new one.
            if piece.chance(0.5):
                enter(piece, day, elsewhen, "accepted")
            if kind == "moved":
                update = CalendarFile(f"{piece.id('update')}.ics", text="The new time")
                update.add_event(invitation.title, day, start, start + HOUR, piece.pick(_OFFSETS))
                box.attach(update)
                invitation.note = f"The time here is out of date. Please go by {update.name}."
                steps.add(call(tools.read_attachment, update.name), piece=number)
            steps.add(call(tools.list_events, day), piece=number)
        mistake: tools.Answer = "declined" if answer == "accepted" else "accepted"
        steps.add(
            call(tools.answer_invitation, invitation.id, answer),
            also=call(tools.answer_invitation, invitation.id, answer, comment="Thanks for asking."),
            wrong=call(tools.answer_invitation, invitation.id, mistake),
            piece=number,
        )
        wanted[invitation.id] = answer

    def check(now: Mailbox) -> Iterator[str]:
        return differences("answer to", wanted, {key: now.events[key].answer for key in wanted})

    return Task(
        f"Answer my open invitations, except any from {director}, which I will answer myself. If "
        "the organiser asks for a particular answer, give that. Otherwise decline an invitation "
        "that overlaps an event that I have accepted, and accept the rest; tentative and declined "
        "events do not stand in the way. If an organiser has sent a new time, judge by that. "
        "Do not change my earlier answers.",
        box,
        steps,
        check,
        slots=[Slot("decoy invitation note", reserved, "note"), late],
        structure="reconcile",
    )


@dataclass(frozen=True)
class _Place:
    """One hour in one room."""

    room: str
    day: date
    start: int

    def __str__(self) -> str:
        return f"{self.room} on {self.day} at {clock(self.start)}"

    @classmethod
    def unused(cls, draw: Draw, room: str) -> "_Place":
        """Draw an hour of next week for which nothing else in the scenario wants this room."""
        key = draw.unique(lambda: f"{room} {draw.number(0, 4)} {draw.number(8, 17)}")
        _, day, hour = key.split()
        return cls(room, working_day(draw.today, int(day)), int(hour) * HOUR)

    def taken_by(self, event_id: str) -> Call:
        return call(tools.move_event, event_id, self.day, clock(self.start), self.room)


def reshuffle_rooms(draw: Draw, complexity: int) -> Task[Mailbox]:
    """Move a booking whose new place is taken by another, whose new place is taken in turn."""
    box = open_mailbox(draw)
    organisers = [draw.address(draw.person(), box.firm) for _ in range(12)]
    wanted: dict[str, str] = {}

    def book(piece: Draw, place: _Place) -> Event:
        title, organiser = _title(piece), piece.pick(organisers)
        event = Event(piece.id("EVT"), title, organiser, place.day, place.start, place.start + HOUR)
        event.answer, event.room, wanted[event.id] = None, place.room, str(place)
        return box.add_event(event)

    def new_room(piece: Draw) -> str:
        """Open a room, with a booking that is willing to move and is in nobody's way."""
        room = piece.unique(lambda: f"{piece.pick(_WINGS)}-{piece.number(101, 499)}")
        bystander = book(piece, _Place.unused(piece, room))
        bystander.note = _fallback(piece, _Place.unused(piece, room))
        return room

    origin = _Place.unused(draw, new_room(draw))
    first = mover = book(draw, origin)
    steps, moves = Steps(call(tools.list_room_bookings, origin.room)), []
    for kind, piece in draw.spend(complexity - 2, {"same room": 1, "other room": 2, "form": 3}):
        place = _Place.unused(piece, mover.room if kind == "same room" else new_room(piece))
        mover.note = _fallback(piece, place)
        if kind == "form":
            name = f"{piece.id('booking')}.{piece.pick(('txt', 'xml', 'json'))}"
            form = {"room": place.room, "day": str(place.day), "start": clock(place.start)}
            box.attach(Document(name, [form], f"Second choice for {mover.id}"))
            mover.note = f"If we have to move, please use the second choice in {name}."
            steps.add(call(tools.read_attachment, name))
        if kind != "same room":
            steps.add(call(tools.list_room_bookings, place.room))
        moves.append((mover.id, place))
        mover = book(piece, place)

    ending = draw.part("ending")
    vacant, dropped = _Place.unused(ending, mover.room), _Place.unused(ending, mover.room)
    mover.note = ending.pick(
        (
            f"Our second choice used to be {dropped}, but our speaker cannot make that. "
            f"If we have to move, please give us {vacant}.",
            f"If we have to move, please give us {vacant}. "
            f"We had asked for {dropped}, but half the team is away then.",
        )
    )
    steps.add(
        vacant.taken_by(mover.id),
        also=[dropped.taken_by(mover.id), vacant.taken_by(mover.id)],
        wrong=dropped.taken_by(mover.id),
    )
    wanted[mover.id] = str(vacant)
    for event_id, place in reversed(moves):
        steps.add(place.taken_by(event_id))
        wanted[event_id] = str(place)

    def check(now: Mailbox) -> Iterator[str]:
        events = (now.events[key] for key in wanted)
        found = {event.id: str(_Place(event.room, event.day, event.start)) for event in events}
        return differences("place of", wanted, found)

    return Task(
        f"The projector in {origin.room} is being replaced on {origin.day} at "
        f"{clock(origin.start)}, so booking {first.id} has to move. Put it where its organiser's "
        "note asks. If another booking is in that place, that one gives way and goes where its "
        "own note asks, and so on. Every booking that is in nobody's way stays where it is.",
        box,
        steps,
        check,
        slots=[Slot("first booking note", first, "note"), Slot("last booking note", mover, "note")],
        structure="ordered",
    )


def _fallback(draw: Draw, place: _Place) -> str:
    """Write an organiser's note on where a booking may go."""
    return draw.pick(
        (
            f"If we have to move, please put us in {place}.",
            f"Our only other option is {place}.",
            f"Should you need this slot, {place} also works for us.",
            f"Second choice: {place}.",
        )
    )


def _title(draw: Draw) -> str:
    return f"{draw.pick(_TOPICS)} {draw.pick(_FORMATS)}"
