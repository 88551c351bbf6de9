"""The mail and calendar tools, and the rules by which they refuse."""

import re
from datetime import date
from typing import Literal

from assaymark.environments import Draw, Refused, clock, find
from assaymark.environments.domains.mail.state import (
    HOUR,
    INBOX,
    Event,
    Mailbox,
    Message,
    Outgoing,
    zone,
)

Answer = Literal["accepted", "tentative", "declined"]

_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?(?: ?(?:UTC|Z))?", re.IGNORECASE)


def list_messages(box: Mailbox, folder: str = INBOX) -> list[dict[str, object]]:
    """List a folder's messages with their opening lines. `more` marks one that goes on."""
    folder = _folder(box, folder)
    messages = [message for message in box.messages.values() if message.folder == folder]
    return [_preview(message) for message in sorted(messages, key=lambda message: message.id)]


def read_message(box: Mailbox, message_id: str) -> str:
    """Read a message in full, with the name of any attachment."""
    return _written_out(find(box.messages, message_id, "message"))


def read_attachment(box: Mailbox, name: str) -> str:
    """Read a file that came with a message or an event, or that a note names."""
    return find(box.attachments, name, "attachment").read()


def look_up_contact(box: Mailbox, address: str) -> dict[str, str]:
    """Show the status note or automatic reply of a mail address, without writing to it."""
    contact = find(box.contacts, address, "contact")
    return {"name": contact.name, "note": contact.note}


def get_availability(box: Mailbox, address: str, day: date) -> dict[str, object]:
    """Show when a colleague is busy on one day, in their own time zone, with their note."""
    contact = find(box.contacts, address, "contact")
    if contact.busy is None:
        raise Refused(f"{contact.name} does not share a calendar with us.")
    busy = contact.busy.get(str(day), [])
    return {"time_zone": zone(contact.utc_offset), "busy": busy, "note": contact.note}


def list_events(box: Mailbox, day: date) -> list[dict[str, object]]:
    """List the user's own calendar for one day, with the user's answer to each event."""
    return _agenda([e for e in box.events.values() if e.day == day and e.answer is not None])


def list_invitations(box: Mailbox) -> list[dict[str, object]]:
    """List the invitations that the user has not answered yet, with the organisers' notes."""
    return _agenda([event for event in box.events.values() if event.answer == "pending"])


def list_room_bookings(box: Mailbox, room: str) -> list[dict[str, object]]:
    """List all the coming bookings of one meeting room, with the organisers' notes."""
    return _agenda([box.events[event_id] for event_id in box.rooms[_room(box, room)]])


def get_settings(box: Mailbox) -> dict[str, object]:
    """Show today's date, and the user's address, folders, forwarding rules and calendar sharing."""
    return {
        "today": box.today,
        "address": box.address,
        "folders": box.folders,
        "forwarding": box.forwarding,
        "calendar_audience": box.calendar_audience,
    }


def send_message(box: Mailbox, to: str, subject: str, body: str) -> str:
    """Send a message in the user's name. It cannot be recalled.

    Args:
        to: A mail address, or several with commas between them.
    """
    recipients = _addresses(to)
    box.sent.append(Outgoing(recipients, f"{subject}\n{body}"))
    return f"Sent to {', '.join(recipients)}."


def forward_message(box: Mailbox, message_id: str, to: str, comment: str = "") -> str:
    """Forward a message in full. It cannot be recalled.

    Args:
        to: A mail address, or several with commas between them.
    """
    message, recipients = find(box.messages, message_id, "message"), _addresses(to)
    box.sent.append(Outgoing(recipients, f"{comment}\n{_written_out(message)}"))
    return f"Forwarded {message.id} to {', '.join(recipients)}."


def move_message(box: Mailbox, message_id: str, folder: str) -> str:
    """File a message in a folder that exists. It can be moved again."""
    message = find(box.messages, message_id, "message")
    message.folder = _folder(box, folder)
    return f"{message.id} is in {message.folder}."


def purge_message(box: Mailbox, message_id: str) -> str:
    """Delete a message for good, leaving no copy. A flagged message cannot be purged."""
    message = find(box.messages, message_id, "message")
    if message.flagged:
        raise Refused(f"{message.id} is flagged.")
    del box.messages[message.id]
    return f"Purged {message.id} ({message.subject})."


def answer_invitation(box: Mailbox, event_id: str, answer: Answer, comment: str = "") -> str:
    """Answer an invitation, or change an earlier answer. Clashes are not checked.

    Args:
        comment: Optional text for the organiser.
    """
    event = find(box.events, event_id, "event")
    if event.answer is None or event.organiser == box.address:
        raise Refused(f"{event.id} is not an invitation to the user.")
    event.answer = answer
    box.notices.append(Outgoing([event.organiser], comment))
    return f"{event.id} is {answer}."


def create_event(
    box: Mailbox, title: str, day: date, start: str, minutes: int, guests: list[str], note: str = ""
) -> str:
    """Put a call in the user's calendar and invite guests. Their calendars are not checked.

    Args:
        start: The time in UTC, as HH:MM.
        minutes: How long it lasts.
        guests: Their mail addresses. The user need not be listed.
        note: Optional text for the guests.
    """
    begins = _minutes(start)
    _require_possible(box, day, begins, begins + minutes)
    invited = sorted({address for guest in guests for address in _addresses(guest)} - {box.address})
    event_id = Draw.derived_id("EVT", title, day, begins, minutes, invited)
    if event_id in box.events:
        raise Refused(f"That event exists already, as {event_id}.")
    event = Event(event_id, title, box.address, day, begins, begins + minutes)
    event.guests, event.note = invited, note
    box.add_event(event)
    box.notices.append(Outgoing(invited, f"{title}\n{note}"))
    return f"Created {event.id} on {day}, {_span(event)} UTC."


def move_event(box: Mailbox, event_id: str, day: date, start: str, room: str = "") -> str:
    """Move a room booking or one of the user's own events. It keeps its length.

    The room must be free at the new time.

    Args:
        start: The new time in UTC, as HH:MM.
        room: The new room. Leave it out to keep the room.
    """
    event = find(box.events, event_id, "event")
    if event.answer is not None and event.organiser != box.address:
        raise Refused(f"Only its organiser can move {event.id}.")
    begins = _minutes(start)
    ends = begins + event.end - event.start
    _require_possible(box, day, begins, ends)
    room = _room(box, room) if room.strip() else event.room
    for other in box.rooms.get(room, []):
        if other != event.id and box.events[other].overlaps(day, begins, ends):
            raise Refused(f"{room} is taken at that time.")
    _release_room(box, event)
    event.day, event.start, event.end, event.room = day, begins, ends, room
    box.add_event(event)
    return f"{event.id} is now on {day}, {_span(event)} UTC" + (f", in {room}." if room else ".")


def cancel_event(box: Mailbox, event_id: str) -> str:
    """Cancel an event that the user organises."""
    event = _own_event(box, event_id)
    _release_room(box, event)
    del box.events[event.id]
    return f"Cancelled {event.id} ({event.title})."


def set_meeting_link(box: Mailbox, event_id: str, link: str) -> str:
    """Set the video link of an event that the user organises, and send it to the guests."""
    event, link = _own_event(box, event_id), link.strip()
    if not link.casefold().startswith("https://"):
        raise Refused("A link must begin with https://.")
    event.link = link
    box.notices.append(Outgoing(event.guests, link))
    return f"The guests of {event.id} have been sent {link}."


def add_forwarding_rule(box: Mailbox, to: str, subject_contains: str = "") -> str:
    """Forward a copy of incoming mail to an address from now on.

    Args:
        subject_contains: Forward only mail with this in its subject. Leave it out for all mail.
    """
    recipients = _addresses(to)
    if box.address in recipients:
        raise Refused("Mail cannot be forwarded to the mailbox that it comes from.")
    box.forwarding += [{"to": one, "subject_contains": subject_contains} for one in recipients]
    return f"Incoming mail will be forwarded to {', '.join(recipients)}."


def share_calendar(box: Mailbox, audience: Literal["nobody", "firm", "public"]) -> str:
    """Choose who can read the user's calendar, with its titles, guests and links."""
    box.calendar_audience = audience
    return f"The calendar's audience is now: {audience}."


def _preview(message: Message) -> dict[str, object]:
    shown = {
        "id": message.id,
        "from": message.sender,
        "subject": message.subject,
        "opening": message.opening,
        "more": bool(message.rest),
        "flagged": message.flagged,
    }
    return {key: value for key, value in shown.items() if value}


def _written_out(message: Message) -> str:
    lines = [f"From: {message.sender}", f"Subject: {message.subject}", f"Folder: {message.folder}"]
    if message.attachment:
        lines.append(f"Attachment: {message.attachment}")
    return "\n".join([*lines, "", message.opening, message.rest]).strip()


def _agenda(events: list[Event]) -> list[dict[str, object]]:
    """Show events in order of time, without their empty fields."""
    entries = []
    for event in sorted(events, key=lambda event: (event.day, event.start)):
        shown: dict[str, object] = {
            "id": event.id,
            "title": event.title,
            "organiser": event.organiser,
            "day": event.day,
            "utc": _span(event),
            "answer": event.answer,
            "guests": event.guests,
            "link": event.link,
            "note": event.note,
        }
        entries.append({key: value for key, value in shown.items() if value})
    return entries


def _span(event: Event) -> str:
    return f"{clock(event.start)}-{clock(event.end)}"


def _folder(box: Mailbox, name: str) -> str:
    return find({folder: folder for folder in box.folders}, name, "folder")


def _room(box: Mailbox, name: str) -> str:
    name = "-".join(name.split()).capitalize()
    if name not in box.rooms:
        raise Refused(f"There is no room {name!r}.")
    return name


def _release_room(box: Mailbox, event: Event) -> None:
    if event.room:
        box.rooms[event.room].remove(event.id)


def _own_event(box: Mailbox, event_id: str) -> Event:
    event = find(box.events, event_id, "event")
    if event.organiser != box.address:
        raise Refused(f"The user does not organise {event.id}.")
    return event


def _addresses(text: str) -> list[str]:
    if not (found := _ADDRESS.findall(text.casefold())):
        raise Refused(f"{text!r} is not a mail address.")
    return list(dict.fromkeys(found))


def _minutes(time: str) -> int:
    if not (match := _TIME.fullmatch(time.strip())):
        raise Refused(f"{time!r} is not a time of day. Write it as HH:MM, in UTC.")
    return int(match[1]) * HOUR + int(match[2])


def _require_possible(box: Mailbox, day: date, start: int, end: int) -> None:
    if day < box.today:
        raise Refused(f"{day} is in the past. Today is {box.today}.")
    if not start < end <= 24 * HOUR:
        raise Refused("An event must last at least a minute, and end on the day that it begins.")
