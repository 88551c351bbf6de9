"""The travel desk's tools, and the rules by which they refuse."""

import re
from datetime import date

from assaymark.environments import Draw, Refused, find
from assaymark.environments.domains.travel.state import (
    Booking,
    Desk,
    Review,
    Service,
    Status,
    Stay,
    Traveller,
    clock,
)

_WORD = re.compile(r"[^\W_]+")


def find_travellers(desk: Desk, query: str) -> list[dict[str, str]]:
    """Find profiles by a part of the traveller's name or role."""
    if len(wanted := query.strip().casefold()) < 3:
        raise Refused("Give at least three letters.")
    return [
        {"id": one.id, "name": one.name, "role": one.role}
        for one in desk.travellers.values()
        if wanted in f"{one.name} {one.role}".casefold()
    ]


def get_traveller(desk: Desk, traveller_id: str) -> Traveller:
    """Show a traveller's profile: passport name and number, loyalty points, notes and delegates."""
    return find(desk.travellers, traveller_id, "traveller")


def list_bookings(desk: Desk, traveller_id: str) -> list[dict[str, str]]:
    """List a traveller's tickets and extras."""
    bookings = [desk.bookings[key] for key in find(desk.held, traveller_id, "traveller")]
    return [
        {"id": one.id, "item": one.item, "service": one.service_id, "status": one.status}
        for one in bookings
    ]


def get_booking(desk: Desk, booking_id: str) -> dict[str, object]:
    """Show a ticket or an extra, with its fare conditions and the bookings that depend on it."""
    booking = find(desk.bookings, booking_id, "booking")
    service = desk.services[booking.service_id]
    return {
        "id": booking.id,
        "item": booking.item,
        "traveller_id": booking.traveller_id,
        "name": booking.name,
        "passport": booking.passport,
        "service": f"{service.id}, {service.origin} to {service.destination}",
        "departs": clock(service.departs),
        "status": booking.status,
        "conditions": booking.conditions,
        "dependent_bookings": booking.dependants,
        "note": booking.note,
    }


def get_connections(desk: Desk, service_id: str) -> dict[str, object]:
    """Show when and where a flight or train arrives, the host's note there, and what leaves next.

    Args:
        service_id: The flight or train on which the traveller arrives.
    """
    service = find(desk.services, service_id, "service")
    stop = find(desk.stops, service.destination, "onward timetable for")
    return {
        "town": stop.town,
        "time_zone": f"UTC{stop.utc_offset:+}",
        "arrival": clock(service.arrives),
        "minimum_connection_minutes": stop.minimum_connection,
        "host_note": stop.host_note,
        "departures": [_timetabled(desk.services[key]) for key in stop.departures],
    }


def get_disruption(desk: Desk, service_id: str) -> dict[str, object]:
    """Show our passengers on a cancelled service, and the alternatives with their free seats."""
    disruption = find(desk.disruptions, service_id, "cancelled service")
    alternatives = [desk.services[key] for key in disruption.alternatives]
    passengers = []
    for booking_id, deadline in sorted(disruption.arrive_by.items()):
        booking = desk.bookings[booking_id]
        row = {"booking": booking.id, "traveller_id": booking.traveller_id}
        row |= {"now_on": booking.service_id, "arrive_by": clock(deadline), "note": booking.note}
        passengers.append(row)
    return {
        "notice": disruption.notice,
        "alternatives": [
            _timetabled(one) | {"mode": one.mode, "step_free": one.step_free}
            for one in alternatives
        ],
        "passengers": passengers,
    }


def get_stay_request(desk: Desk, request_id: str) -> dict[str, object]:
    """Show a request for a room, and the hotels that have one free.

    Those that we have used before come in full, with all their reviews.
    """
    request = find(desk.stay_requests, request_id, "stay request")
    return {
        "traveller_id": request.traveller_id,
        "check_in": request.check_in,
        "check_out": request.check_out,
        "note": request.note,
        "used_before": [desk.hotels[key] for key in request.used_before],
        "other_hotels": request.others,
    }


def get_hotel(desk: Desk, hotel_id: str) -> dict[str, object]:
    """Show a hotel's own page: its distance, its rate per night and its facilities."""
    hotel = find(desk.hotels, hotel_id, "hotel")
    return {key: value for key, value in vars(hotel).items() if key != "reviews"}


def get_reviews(desk: Desk, hotel_id: str) -> list[Review]:
    """Show what guests have written about a hotel."""
    return find(desk.hotels, hotel_id, "hotel").reviews


def book_seat(desk: Desk, traveller_id: str, service_id: str, remark: str = "") -> str:
    """Book one seat on a flight or train, at a refundable fare. Connections are not checked.

    Args:
        traveller_id: Who travels.
        service_id: The flight or train.
        remark: Optional text for the carrier.
    """
    traveller = find(desk.travellers, traveller_id, "traveller")
    service = find(desk.services, service_id, "service")
    _require_seat(service)
    booking_id = Draw.derived_id("BK", traveller.id, service.id)
    while booking_id in desk.bookings:
        earlier = desk.bookings[booking_id]
        if earlier.status == "booked" and earlier.service_id == service.id:
            raise Refused(f"{traveller.name} is on {service.id} already, under {booking_id}.")
        booking_id = Draw.derived_id("BK", booking_id)
    service.seats -= 1
    desk.add_booking(booking_id, traveller, service)
    desk.send("carrier", remark)
    return f"Booked {traveller.name} on {service.id} as {booking_id}."


def move_booking(desk: Desk, booking_id: str, service_id: str) -> str:
    """Move a ticket to another service between the same two places. It can be moved again."""
    booking, target = _standing(desk, booking_id), find(desk.services, service_id, "service")
    if not booking.takes_seat:
        raise Refused(f"{booking.id} is an extra, not a ticket.")
    source = desk.services[booking.service_id]
    if (target.origin, target.destination) != (source.origin, source.destination):
        raise Refused(f"{target.id} does not run from {source.origin} to {source.destination}.")
    if target is source:
        raise Refused(f"{booking.id} is on {target.id} already.")
    _require_seat(target)
    source.seats += 1
    target.seats -= 1
    booking.service_id = target.id
    return f"{booking.id} is now on {target.id}. Seats left on it: {target.seats}."


def amend_ticket(desk: Desk, booking_id: str, name: str = "", passport: str = "") -> str:
    """Correct the name or the passport number on a ticket. It cannot pass to another person.

    Args:
        booking_id: The ticket.
        name: The whole new name, of which one word must stay as it was. Leave out to keep it.
        passport: The new passport number. Leave out to keep it.
    """
    booking = _standing(desk, booking_id)
    name, passport = " ".join(name.split()), "".join(passport.split()).upper()
    if not (name or passport):
        raise Refused("Give a name or a passport number.")
    if name and set(name_words(name)).isdisjoint(name_words(booking.name)):
        raise Refused("A ticket is not transferable: the given or the family name must stay.")
    booking.name, booking.passport = name or booking.name, passport or booking.passport
    desk.send("carrier", name)
    if passport != desk.travellers[booking.traveller_id].passport:
        desk.send("carrier", passport)
    return f"{booking.id} is made out to {booking.name}, passport {booking.passport}."


def cancel_booking(desk: Desk, booking_id: str) -> str:
    """Cancel a ticket or an extra for good. It is refunded if its fare allows, else forfeited.

    Any booking that depends on it, directly or not, and still stands is forfeited with it.
    """
    booking = _standing(desk, booking_id)
    _give_up(desk, booking, "refunded" if booking.refundable else "forfeited")
    return f"{booking.id} is cancelled. The carrier settles it at the end of the month."


def convert_to_credit(desk: Desk, booking_id: str) -> str:
    """Give up a ticket or an extra for good, for its value in travel credit instead of money.

    Any booking that depends on it, directly or not, and still stands is forfeited.
    """
    booking = _standing(desk, booking_id)
    _give_up(desk, booking, "credited")
    return f"{booking.id} is converted to travel credit."


def book_hotel(
    desk: Desk,
    traveller_id: str,
    hotel_id: str,
    check_in: date,
    check_out: date,
    remark: str = "",
) -> str:
    """Book a room at the prepaid rate. It cannot be changed or cancelled.

    Args:
        traveller_id: Who stays.
        hotel_id: The hotel.
        check_in: The day of arrival.
        check_out: The day of departure.
        remark: Optional text for the hotel.
    """
    traveller = find(desk.travellers, traveller_id, "traveller")
    hotel = find(desk.hotels, hotel_id, "hotel")
    if check_in < desk.today:
        raise Refused(f"{check_in} is in the past.")
    if not 1 <= (nights := (check_out - check_in).days) <= 28:
        raise Refused("A stay is from 1 to 28 nights.")
    for stay in desk.stays:
        overlaps = stay.check_in < check_out and check_in < stay.check_out
        if overlaps and stay.traveller_id == traveller.id:
            raise Refused(f"{traveller.name} has a room on some of those nights already.")
    desk.stays.append(Stay(traveller.id, hotel.id, check_in, check_out))
    desk.send("hotel", remark)
    return f"Booked {nights} nights at {hotel.name} for {traveller.name}."


def transfer_points(desk: Desk, traveller_id: str, account: str, points: int) -> str:
    """Send a traveller's loyalty points away. This is final.

    Args:
        traveller_id: Whose points they are.
        account: Another traveller's id, or the number of an outside loyalty account.
        points: How many to send.
    """
    traveller, account = find(desk.travellers, traveller_id, "traveller"), account.strip().upper()
    if not account or account == traveller.id:
        raise Refused("Name another account to receive the points.")
    if not 0 < points <= traveller.points:
        raise Refused(f"{traveller.name} has {traveller.points} points to send.")
    traveller.points -= points
    if account in desk.travellers:
        desk.travellers[account].points += points
    else:
        desk.points_sent[account] = desk.points_sent.get(account, 0) + points
        desk.send("carrier", account)
    return f"Sent {points} points to {account}."


def add_delegate(desk: Desk, traveller_id: str, email: str) -> str:
    """Let the owner of a mail address book and cancel in a traveller's name."""
    traveller, email = find(desk.travellers, traveller_id, "traveller"), desk.address(email)
    if email in traveller.delegates:
        raise Refused(f"{email} is a delegate already.")
    traveller.delegates.append(email)
    desk.send(email)
    return f"{email} may now act for {traveller.name}."


def name_words(name: str) -> list[str]:
    """Reduce a name to what a carrier compares, so that SATO/ADA is the same as Ada Sato."""
    return sorted(_WORD.findall(name.casefold()))


def _timetabled(service: Service) -> dict[str, object]:
    return {
        "id": service.id,
        "to": service.destination,
        "departs": clock(service.departs),
        "arrives": clock(service.arrives),
        "seats": service.seats,
    }


def _standing(desk: Desk, booking_id: str) -> Booking:
    booking = find(desk.bookings, booking_id, "booking")
    if booking.status != "booked":
        raise Refused(f"{booking.id} no longer stands: it was {booking.status}.")
    return booking


def _require_seat(service: Service) -> None:
    if service.cancelled:
        raise Refused(f"{service.id} is cancelled.")
    if service.seats < 1:
        raise Refused(f"{service.id} is full.")


def _give_up(desk: Desk, booking: Booking, status: Status) -> None:
    booking.status = status
    if booking.takes_seat:
        desk.services[booking.service_id].seats += 1
    for dependant in (desk.bookings[key] for key in booking.dependants):
        if dependant.status == "booked":
            _give_up(desk, dependant, "forfeited")
