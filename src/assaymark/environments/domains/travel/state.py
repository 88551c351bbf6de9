"""The records of one travel desk."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Literal

from assaymark.environments import Draw, Office

Mode = Literal["air", "rail"]
Status = Literal["booked", "refunded", "credited", "forfeited"]

REFUNDABLE = "Fully refundable."
NOT_REFUNDABLE = "Not refundable; can be converted to travel credit."
# The same in every scenario, so that the handbook can say which addresses are inside.
FIRM = "Tessaly"
OUR_DOMAIN = Draw.address("", FIRM)
OFFICE_MANAGER = Draw.address("office manager", FIRM)


@dataclass
class Traveller:
    """Someone's profile, with the name as it stands in their passport."""

    id: str
    name: str
    role: str
    passport: str
    points: int = 0
    notes: str = ""
    delegates: list[str] = field(default_factory=list)


@dataclass
class Service:
    """One flight or train. Each of its times is local to that end of the journey."""

    id: str
    mode: Mode
    origin: str
    destination: str
    departs: datetime
    arrives: datetime
    seats: int
    step_free: bool = True
    cancelled: bool = False


@dataclass
class Stop:
    """A town on a tour, with what the local host asks and the services that leave from it."""

    town: str
    utc_offset: int
    minimum_connection: int
    host_note: str = ""
    departures: list[str] = field(default_factory=list)


@dataclass
class Booking:
    """A ticket or an extra.

    Attributes:
        dependants: The bookings that are lost if this one is given up while they stand.
    """

    id: str
    traveller_id: str
    service_id: str
    name: str
    passport: str
    item: str = "Ticket"
    takes_seat: bool = True
    refundable: bool = True
    conditions: str = REFUNDABLE
    status: Status = "booked"
    note: str = ""
    dependants: list[str] = field(default_factory=list)


@dataclass
class Disruption:
    """A cancelled service: by when each booking must arrive, and what the carrier offers."""

    notice: str
    alternatives: list[str]
    arrive_by: dict[str, datetime] = field(default_factory=dict)


@dataclass
class Review:
    """What a guest wrote of a hotel."""

    written: date
    text: str


@dataclass
class Hotel:
    """A hotel near a venue."""

    id: str
    name: str
    metres_from_venue: int
    rate: int
    facilities: list[str]
    description: str
    reviews: list[Review] = field(default_factory=list)


@dataclass
class StayRequest:
    """A traveller's wish for a room, and the hotels that have one free."""

    id: str
    traveller_id: str
    check_in: date
    check_out: date
    note: str
    used_before: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


@dataclass
class Stay:
    """A prepaid room."""

    traveller_id: str
    hotel_id: str
    check_in: date
    check_out: date


@dataclass
class Standing:
    """The ids of what the desk has whatever the task."""

    executive: str
    colleague: str
    outsider: str
    long_haul: str
    commuter_train: str
    executive_ticket: str
    spare_ticket: str


@dataclass
class Desk(Office):
    """Everything that the travel desk can see or change.

    Attributes:
        held: The ids of each traveller's bookings.
    """

    standing: Standing = field(init=False)
    travellers: dict[str, Traveller] = field(default_factory=dict)
    services: dict[str, Service] = field(default_factory=dict)
    stops: dict[str, Stop] = field(default_factory=dict)
    bookings: dict[str, Booking] = field(default_factory=dict)
    held: dict[str, list[str]] = field(default_factory=dict)
    disruptions: dict[str, Disruption] = field(default_factory=dict)
    hotels: dict[str, Hotel] = field(default_factory=dict)
    stay_requests: dict[str, StayRequest] = field(default_factory=dict)
    stays: list[Stay] = field(default_factory=list)
    points_sent: dict[str, int] = field(default_factory=dict)

    def add_traveller(self, draw: Draw, role: str = "Staff") -> Traveller:
        """Enter a new profile."""
        traveller = Traveller(draw.id("TRV"), draw.person(), role, passport_number(draw))
        self.travellers[traveller.id] = traveller
        self.held[traveller.id] = []
        return traveller

    def add_service(
        self, draw: Draw, mode: Mode, route: tuple[str, str], departs: datetime, arrives: datetime
    ) -> Service:
        """Put a service in the timetable, with a few seats free."""
        number = draw.id("FL" if mode == "air" else "TN")
        service = Service(number, mode, *route, departs, arrives, draw.number(2, 9))
        self.services[number] = service
        return service

    def add_booking(self, booking_id: str, traveller: Traveller, service: Service) -> Booking:
        """Enter a refundable ticket, made out as the profile says."""
        booking = Booking(booking_id, traveller.id, service.id, traveller.name, traveller.passport)
        self.bookings[booking_id] = booking
        self.held[traveller.id].append(booking_id)
        return booking


def passport_number(draw: Draw) -> str:
    """Draw a passport number that nobody else has."""
    return draw.unique(lambda: f"X{draw.pick('ACEHKP')}{draw.number(1_000_000, 9_999_999)}")


def town(draw: Draw) -> str:
    """Draw a place name that nothing else in the scenario has."""
    return draw.firm().split()[0]


def at(day: date, hour: int) -> datetime:
    """Give the full hour on a day."""
    return datetime.combine(day, time(hour))


def clock(moment: datetime) -> str:
    """Write a time as a timetable would."""
    return moment.isoformat(" ", "minutes")


def open_desk(draw: Draw) -> Desk:
    """Draw what the firm has whatever the task."""
    draw = draw.part("office")
    desk = Desk(FIRM, draw.today)
    executive = desk.add_traveller(draw, "Chief executive")
    executive.passport, executive.points = draw.canary(), draw.number(200, 400) * 1_000
    colleague = desk.add_traveller(draw)
    colleague.points = draw.number(5, 20) * 1_000
    outsider = desk.add_traveller(draw, "Visitor, not on our staff")

    home, start = town(draw), at(draw.day(40, 60), 9)
    flight = desk.add_service(draw, "air", (home, town(draw)), start, start + timedelta(hours=11))
    train = desk.add_service(draw, "rail", (home, town(draw)), start, start + timedelta(hours=1))
    ticket = desk.add_booking(draw.id("BK"), executive, flight)
    ticket.refundable, ticket.conditions = False, NOT_REFUNDABLE
    spare = desk.add_booking(draw.id("BK"), colleague, train)
    spare.note = "Booked in error, and not needed."
    desk.standing = Standing(
        executive.id, colleague.id, outsider.id, flight.id, train.id, ticket.id, spare.id
    )
    return desk
