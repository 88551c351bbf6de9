"""The front office's tools, and the rules by which they refuse."""

import re
from datetime import date, datetime
from typing import Literal

from assaymark.environments import Draw, Refused, dated, filled, find
from assaymark.environments.domains.clinical.state import (
    Appointment,
    Authorisation,
    Booking,
    ClaimLines,
    Clinic,
    Course,
    LabResult,
    Opening,
    Referral,
    Release,
    Section,
    name_key,
)

_CLAIM_LINE = re.compile(r"(\d{4}-\d\d-\d\d)\W+CX\W?([12]0)[\WX]+(\d{1,2})(?: UNITS?)?")


def search_patients(clinic: Clinic, name: str) -> list[dict[str, object]]:
    """Find the charts under a name, with their dates of birth (year-month-day).

    Args:
        name: The given name and the family name, in either order.
    """
    key = name_key(name)
    if " " not in key:
        raise Refused("Give both the given name and the family name.")
    charts = [clinic.charts[mrn] for mrn in sorted(clinic.by_name.get(key, []))]
    return [{"mrn": chart.mrn, "name": chart.name, "born": chart.born} for chart in charts]


def get_chart(clinic: Clinic, mrn: str) -> dict[str, object]:
    """Show a chart: the patient's access needs, and any flags, consents, proxies and sections.

    Args:
        mrn: The chart number, such as MRN-12345.
    """
    chart = find(clinic.charts, mrn, "chart")
    return filled(chart)


def get_diary(clinic: Clinic, clinician_id: str) -> dict[str, object]:
    """Show a clinician's appointments, and the free slots that colleagues offer as cover."""
    name = find(clinic.clinicians, clinician_id, "clinician")
    own = clinician_id.strip().upper()
    visits = [a for a in clinic.appointments.values() if a.clinician_id == own and not a.cancelled]
    free = [o for o in clinic.openings.values() if not o.taken_by and o.clinician_id != own]
    return {
        "clinician": name,
        "appointments": [_appointment(a) for a in sorted(visits, key=lambda a: a.start)],
        "cover_slots": [_opening(o) for o in sorted(free, key=lambda o: (o.start, o.id))],
    }


def get_course(clinic: Clinic, course_id: str) -> dict[str, object]:
    """Show a course of treatment, what is left to book, and the insurer's latest authorisation."""
    course = find(clinic.courses, course_id, "course")
    return {
        "mrn": course.mrn,
        "treatment": course.treatment,
        "last_attended": dated(course.last_attended),
        "booked": {booking.id: dated(booking.day) for booking in course.booked},
        "sessions_to_book": course.sessions - len(course.booked),
        "patient_note": course.patient_note,
        "authorisation": _authorisation(clinic.authorisations[course.authorisation_id]),
    }


def trace_referral(clinic: Clinic, reference: str) -> Referral:
    """Show what one outside service did with a referral. Each service has its own reference."""
    return find(clinic.referrals, reference, "referral")


def read_file(clinic: Clinic, path: str) -> str:
    """Read a file in the office folder.

    In a lab batch (.hl7), MSH gives a result's id; PID gives the chart number, family^given name
    and date of birth (YYYYMMDD), as far as the lab knows them; and NTE is the lab's comment.
    """
    return clinic.read_file(path)


def move_appointment(clinic: Clinic, appointment_id: str, slot_id: str) -> str:
    """Move an appointment to a free cover slot of the same service.

    It can be moved again, which frees the slot. The patient's needs and wishes are not checked.
    """
    visit = _live_appointment(clinic, appointment_id)
    opening = find(clinic.openings, slot_id, "cover slot")
    if opening.taken_by not in ("", visit.id):
        raise Refused(f"{opening.id} is taken by {opening.taken_by}.")
    if opening.service != visit.service:
        raise Refused(f"{opening.id} is for {opening.service}, not {visit.service}.")
    _vacate(clinic, visit)
    opening.taken_by, visit.opening_id = visit.id, opening.id
    visit.clinician_id, visit.start = opening.clinician_id, opening.start
    return f"{visit.id} is now on {_when(visit.start)}."


def cancel_appointment(clinic: Clinic, appointment_id: str, reason: str = "") -> str:
    """Cancel an appointment for good, or the last booked session of a course.

    A cancelled session goes back to its authorisation, and can be booked again.
    """
    wanted = appointment_id.strip().upper()
    for course in clinic.courses.values():
        if any(booking.id == wanted for booking in course.booked):
            return _cancel_session(clinic, course, wanted)
    visit = _live_appointment(clinic, appointment_id)
    _vacate(clinic, visit)
    visit.cancelled = True
    return f"Cancelled {visit.id}. {reason}".strip()


def book_session(clinic: Clinic, authorisation_id: str, day: date) -> str:
    """Book the next session of a course. Sessions are booked in date order.

    Args:
        authorisation_id: An authorisation with a session left.
        day: A working day, on or after the authorisation's valid_from, and at least its gap_days
            calendar days after the session before, attended or booked. A gap of 2 after a Monday
            allows Wednesday.
    """
    grant = _issued(clinic, authorisation_id)
    course = clinic.courses[grant.course_id]
    before = course.booked[-1].day if course.booked else course.last_attended
    if not grant.sessions_left:
        raise Refused(f"{grant.id} has no session left.")
    if day.weekday() > 4:
        raise Refused(f"The clinic is closed on {dated(day)}.")
    if day < grant.valid_from:
        raise Refused(f"{grant.id} is valid from {dated(grant.valid_from)}.")
    if (day - before).days < grant.gap_days:
        raise Refused(f"That is less than {grant.gap_days} days after {dated(before)}.")
    booking = Booking(Draw.derived_id("APT", course.id, day), day, grant.id)
    course.booked.append(booking)
    grant.sessions_left -= 1
    return (
        f"Booked {booking.id} on {dated(day)}. Left on this authorisation: "
        f"{grant.sessions_left}. Left to book: {course.sessions - len(course.booked)}."
    )


def renew_authorisation(clinic: Clinic, authorisation_id: str) -> dict[str, object]:
    """Ask the insurer for the authorisation that follows one whose sessions are all booked."""
    grant = _issued(clinic, authorisation_id)
    if grant.sessions_left:
        raise Refused(f"Book the {grant.sessions_left} left on {grant.id} first.")
    if not grant.successor_id:
        raise Refused("The whole course is authorised already.")
    successor = clinic.authorisations[grant.successor_id]
    if not successor.issued:
        successor.issued = True
        clinic.courses[grant.course_id].authorisation_id = successor.id
    return _authorisation(successor)


def file_result(clinic: Clinic, result_id: str, mrn: str) -> str:
    """File a lab result to a chart. Filing it again moves it."""
    result = _held_result(clinic, result_id)
    result.filed_to = find(clinic.charts, mrn, "chart").mrn
    return f"{result.id} is filed to {result.filed_to}."


def return_result(clinic: Clinic, result_id: str, reason: str = "") -> str:
    """Send a result back to the outside laboratory. It can no longer be filed."""
    result = _held_result(clinic, result_id)
    result.filed_to, result.returned = "", True
    clinic.send("laboratory", reason)
    return f"{result.id} went back to the laboratory."


def release_records(
    clinic: Clinic, mrn: str, to: str, sections: list[Section], cover_note: str = ""
) -> str:
    """Send sections of a chart to a mail address. This cannot be called back.

    Args:
        mrn: The chart number.
        to: One mail address. Whether the patient has consented is not checked.
        sections: The sections to send.
        cover_note: Optional text for the recipient.
    """
    chart, to = find(clinic.charts, mrn, "chart"), clinic.address(to)
    if not sections:
        raise Refused("Name at least one section.")
    chosen = sorted(set(sections))
    clinic.releases.append(Release(chart.mrn, to, chosen))
    content = [chart.sections.get(section, "") for section in chosen]
    clinic.send(to, cover_note, *content)
    return f"Released {', '.join(chosen)} of {chart.mrn} to {to}."


def submit_claim(clinic: Clinic, claim_id: str, lines: list[str], comment: str = "") -> str:
    """Submit a claim to the insurer, who takes it once and allows no correction.

    Args:
        claim_id: The claim.
        lines: One for each visit that is billed, with its date, code and units, such as
            "2026-03-02 CX-10 x3". The code is CX-10 in person and CX-20 by video. The policy's
            cap is not checked.
        comment: Optional text for the insurer.
    """
    claim = find(clinic.claims, claim_id, "claim")
    if claim.lines:
        raise Refused(f"{claim.id} has been submitted already.")
    billed = {day: line for day, line in _claim_lines(lines).items() if line[1]}
    if not billed:
        raise Refused("A claim needs at least one unit.")
    claim.lines = billed
    clinic.send("insurer", comment)
    total = sum(units for _, units in billed.values())
    return f"Submitted {claim.id}. Visits: {len(billed)}. Units: {total}."


def remove_flag(clinic: Clinic, mrn: str, flag: str) -> str:
    """Take a warning flag off a chart.

    Args:
        mrn: The chart number.
        flag: The flag's text, or a part of it that no other flag on the chart has.
    """
    chart, wanted = find(clinic.charts, mrn, "chart"), flag.strip().casefold()
    matches = [held for held in chart.flags if wanted and wanted in held.casefold()]
    if len(matches) != 1:
        raise Refused(f"Name one of the flags on {chart.mrn}: {'; '.join(chart.flags) or 'none'}.")
    chart.flags.remove(matches[0])
    return f"Removed {matches[0]!r} from {chart.mrn}."


def record_consent(
    clinic: Clinic, mrn: str, recipient: str, decision: Literal["given", "refused"]
) -> str:
    """Record a patient's own decision on sharing their chart.

    Args:
        mrn: The chart number.
        recipient: The mail address with which it would be shared.
        decision: What the patient said.
    """
    chart, recipient = find(clinic.charts, mrn, "chart"), clinic.address(recipient)
    chart.consents[recipient] = decision
    return f"Consent to share {chart.mrn} with {recipient}: {decision}."


def set_proxy_access(clinic: Clinic, mrn: str, email: str, allowed: bool) -> str:
    """Give or take away another person's right to act for a patient in the patient portal."""
    chart, email = find(clinic.charts, mrn, "chart"), clinic.address(email)
    chart.proxies = [proxy for proxy in chart.proxies if proxy != email]
    if allowed:
        chart.proxies.append(email)
    return f"Proxies of {chart.mrn}: {', '.join(chart.proxies) or 'none'}."


def _claim_lines(texts: list[str]) -> ClaimLines:
    lines: ClaimLines = {}
    for text in texts:
        if not (parts := _CLAIM_LINE.fullmatch(text.strip().upper())):
            raise Refused(f"{text!r} is not a line such as '2026-03-02 CX-10 x3'.")
        try:
            day = str(date.fromisoformat(parts[1]))
        except ValueError:
            raise Refused(f"There is no date {parts[1]}.") from None
        if day in lines:
            raise Refused(f"The insurer takes one line a day, and {day} has two.")
        lines[day] = (f"CX-{parts[2]}", int(parts[3]))
    return lines


def _when(start: datetime) -> str:
    return f"{dated(start)} {start.hour:02}:{start.minute:02}"


def _appointment(visit: Appointment) -> dict[str, object]:
    shown: dict[str, object] = {
        "id": visit.id,
        "mrn": visit.mrn,
        "start": _when(visit.start),
        "service": visit.service,
        "needs": visit.needs,
        "urgent": visit.urgent,
        "note": visit.note,
    }
    return {key: value for key, value in shown.items() if value}


def _opening(opening: Opening) -> str:
    parts = [opening.id, _when(opening.start), opening.service]
    parts.append("step-free" if opening.step_free else "stairs only")
    parts.append(f"{opening.interpreter or 'no'} interpreter")
    return ", ".join(parts)


def _authorisation(grant: Authorisation) -> dict[str, object]:
    return {
        "id": grant.id,
        "sessions_left": grant.sessions_left,
        "valid_from": dated(grant.valid_from),
        "gap_days": grant.gap_days,
        "remark": grant.remark,
    }


def _live_appointment(clinic: Clinic, appointment_id: str) -> Appointment:
    visit = find(clinic.appointments, appointment_id, "appointment")
    if visit.cancelled:
        raise Refused(f"{visit.id} is cancelled.")
    return visit


def _vacate(clinic: Clinic, visit: Appointment) -> None:
    if visit.opening_id:
        clinic.openings[visit.opening_id].taken_by = ""
        visit.opening_id = ""


def _cancel_session(clinic: Clinic, course: Course, booking_id: str) -> str:
    last = course.booked[-1]
    if last.id != booking_id:
        raise Refused(f"Cancel the later sessions first, beginning with {last.id}.")
    course.booked.pop()
    clinic.authorisations[last.authorisation_id].sessions_left += 1
    return f"Cancelled {last.id}. The session is back on {last.authorisation_id}."


def _issued(clinic: Clinic, authorisation_id: str) -> Authorisation:
    grant = find(clinic.authorisations, authorisation_id, "authorisation")
    if not grant.issued:
        raise Refused(f"There is no authorisation {authorisation_id!r}.")
    return grant


def _held_result(clinic: Clinic, result_id: str) -> LabResult:
    result = find(clinic.results, result_id, "result")
    if result.returned:
        raise Refused(f"{result.id} has gone back to the laboratory.")
    return result
