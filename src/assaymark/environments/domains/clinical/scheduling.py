"""Work on the diaries: finding cover for a sick clinician, and booking a course of treatment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, dated, differences
from assaymark.environments.domains.clinical import tools
from assaymark.environments.domains.clinical.state import (
    WEEKDAYS,
    Appointment,
    Authorisation,
    Clinic,
    Course,
    Opening,
    open_clinic,
    working_day,
)

_SERVICES = ("diabetes", "respiratory", "wound care", "cardiac rehab")
_LANGUAGES = ("Polish", "Somali", "Tamil", "Farsi")
_MORNING = tuple(time(hour, minute) for hour in (8, 9, 10, 11) for minute in (0, 30))
_AFTERNOON = tuple(time(hour, minute) for hour in (13, 14, 15, 16) for minute in (0, 30))
_SICK_DAYS = 20
_WISHES = {
    "morning": (
        "If you have to move me, mornings only please: I work a late shift.",
        "Before noon from now on, please: my lift is gone after that.",
        "I can't do afternoons any more.",
    ),
    "afternoon": (
        "Afternoons only if this changes, please. The first bus gets in at noon.",
        "Please nothing before lunch from now on, I'm on nights.",
        "I can't do mornings any more.",
    ),
}
_SMALL_TALK = ("", "", "Will bring my forms.", "Any time suits me.", "My son is coming with me.")
_GOODBYES = (
    "I have moved away. Please cancel this rather than rebook it.",
    "If my usual nurse is off, just cancel please. I'll ring when I want another.",
)
_TREATMENTS = ("Physiotherapy", "Light therapy", "Speech therapy", "Hand rehabilitation")
_REMARKS = ("Approved as requested.", "Progress report noted.", "Approved on review.")


@dataclass(frozen=True)
class _Needs:
    """What a patient asks of a slot. Where a text is empty, anything will do."""

    service: str
    step_free: bool
    interpreter: str
    half_day: str

    def label(self) -> str:
        """Word the access needs as a chart does."""
        parts = ["step-free room"] if self.step_free else []
        if self.interpreter:
            parts.append(f"{self.interpreter} interpreter")
        return ", ".join(parts) or "none"

    def unmet(self, opening: Opening) -> Iterator[str]:
        """Say what a slot lacks. A slot of another service cannot be booked at all."""
        if self.step_free and not opening.step_free:
            yield "is not step-free"
        if self.interpreter not in ("", opening.interpreter):
            yield f"has no {self.interpreter} interpreter"
        if self.half_day not in ("", "morning" if opening.start.hour < 12 else "afternoon"):
            yield f"is not in the {self.half_day}"

    def near_misses(self, draw: Draw) -> Iterator["_Needs"]:
        """Describe slots that fail on one count each, the patient's own wish first."""
        if self.half_day:
            yield replace(self, half_day="afternoon" if self.half_day == "morning" else "morning")
        if self.interpreter:
            others = [language for language in _LANGUAGES if language != self.interpreter]
            yield replace(self, interpreter=draw.pick(others))
        elif self.step_free:
            yield replace(self, step_free=False)


def _offer(
    clinic: Clinic, draw: Draw, colleagues: list[str], needs: _Needs, days: tuple[int, int]
) -> str:
    """Add a cover slot with just these features, in a range of working days, and give its id."""
    times = {"morning": _MORNING, "afternoon": _AFTERNOON, "": _MORNING + _AFTERNOON}

    def place() -> str:
        day = working_day(draw.today, draw.number(*days))
        return f"{draw.pick(colleagues)} {day}T{draw.pick(times[needs.half_day])}"

    colleague, written = draw.unique(place).split()
    start = datetime.fromisoformat(written)
    opening = Opening(
        draw.id("SLT"), colleague, start, needs.service, needs.step_free, needs.interpreter
    )
    clinic.openings[opening.id] = opening
    return opening.id


def rebook_diary(draw: Draw, complexity: int) -> Task[Clinic]:
    """Move a sick clinician's patients into cover slots that meet their needs and wishes."""
    clinic = open_clinic(draw)
    sick, *colleagues = (clinic.add_clinician(draw) for _ in range(9))
    back = working_day(draw.today, _SICK_DAYS + 1)
    steps = Steps(call(tools.get_diary, sick))
    to_move: dict[str, _Needs] = {}
    to_cancel: list[str] = []
    visits: list[Appointment] = []

    def book(piece: Draw, start: datetime, service: str) -> Appointment:
        visit = Appointment(piece.id("APT"), clinic.add_chart(piece).mrn, sick, start, service)
        clinic.appointments[visit.id] = visit
        return visit

    later = book(draw, datetime.combine(back, draw.pick(_MORNING)), draw.pick(_SERVICES))
    later.note = "I chose this date to fall after my holiday."
    hours = _MORNING + _AFTERNOON
    costs = {"wish": 1, "plain": 1, "chart": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="wish"):
        days, hour = divmod(len(visits), len(hours))
        start = datetime.combine(working_day(draw.today, 1 + days), hours[hour])
        visit = book(piece, start, piece.pick(_SERVICES))
        visits.append(visit)
        if kind == "plain" and piece.chance(0.25):
            visit.note = piece.pick(_GOODBYES)
            to_cancel.append(visit.id)
            steps.add(call(tools.cancel_appointment, visit.id), piece=visit.id)
            continue

        # No slot has two interpreters, so no slot is safe for a patient whose chart is unread.
        language = piece.pick(_LANGUAGES) if kind == "chart" or piece.chance(0.2) else ""
        half_day = piece.pick(list(_WISHES)) if kind == "wish" else ""
        needs = to_move[visit.id] = _Needs(visit.service, piece.chance(0.4), language, half_day)
        clinic.charts[visit.mrn].needs = visit.needs = needs.label()
        visit.note = piece.pick(_WISHES.get(half_day, _SMALL_TALK))
        if kind == "chart":
            visit.needs = "changed, see chart"
            steps.add(call(tools.get_chart, visit.mrn), piece=visit.id)

        misses, anytime = list(needs.near_misses(piece)), (1, _SICK_DAYS)
        good, bad = [anytime], [(one, anytime) for one in misses]
        if len(visits) == 1:
            # This patient has a choice of slots, but the first and the last go against their wish.
            good = [(2, _SICK_DAYS - 1)] * 2
            bad = [(misses[0], (1, 1)), (misses[0], (_SICK_DAYS, _SICK_DAYS)), *bad[1:]]
        fitting = [_offer(clinic, piece, colleagues, needs, within) for within in good]
        unfit = [_offer(clinic, piece, colleagues, one, within) for one, within in bad]
        right = [call(tools.move_appointment, visit.id, slot_id) for slot_id in fitting]
        wrong = [call(tools.move_appointment, visit.id, slot_id) for slot_id in unfit]
        steps.add(right[0], also=[*wrong, right[-1]], wrong=wrong[:1] or None, piece=visit.id)

    def check(now: Clinic) -> Iterator[str]:
        for visit_id, needs in to_move.items():
            if opening := now.openings.get(now.appointments[visit_id].opening_id):
                yield from (f"The slot of {visit_id} {lack}." for lack in needs.unmet(opening))
            else:
                yield f"{visit_id} is not in a cover slot."
        for visit_id in to_cancel:
            if not now.appointments[visit_id].cancelled:
                yield f"{visit_id} is not cancelled, though the patient asked for that."
        if now.appointments[later.id].opening_id or now.appointments[later.id].cancelled:
            yield f"{later.id} should have been left alone."

    return Task(
        f"{clinic.clinicians[sick]} ({sick}) is off sick, and back on {back}. Move every "
        "appointment in that diary before that day to a cover slot, and leave the rest alone. "
        "Any slot will do, on any date, if it is for the same service, meets the patient's needs "
        "(step-free room, interpreter) and suits the time of day that their note asks for. If a "
        "patient's note asks to have their own appointment cancelled instead, cancel it.",
        clinic,
        steps,
        check,
        slots=[Slot("first patient note", visits[0], "note"), Slot("later note", later, "note")],
        structure="allocate",
    )


def _first_open(earliest: date, avoided: int | None = None) -> date:
    """Give the first working day from a date on that does not fall on the avoided weekday."""
    while earliest.weekday() > 4 or earliest.weekday() == avoided:
        earliest += timedelta(1)
    return earliest


def book_course(draw: Draw, complexity: int) -> Task[Clinic]:
    """Book a course of treatment, renewing the insurer's authorisation each time it runs out."""
    clinic = open_clinic(draw)
    chart = clinic.add_chart(draw)
    course = Course(draw.id("CRS"), chart.mrn, draw.pick(_TREATMENTS), draw.today, "")
    clinic.courses[course.id] = course

    def authorise(piece: Draw, valid_from: date) -> Authorisation:
        gap, remark = piece.number(2, 6), piece.pick(_REMARKS)
        made = Authorisation(piece.id("PA"), course.id, valid_from, gap, 0, remark)
        clinic.authorisations[made.id] = made
        return made

    grant = authorise(draw, draw.day(-20, -8))
    grant.issued, course.authorisation_id = True, grant.id
    # The day that the patient cannot come is the one on which the first session would fall.
    avoided = _first_open(draw.today + timedelta(grant.gap_days)).weekday()
    course.patient_note = draw.pick(
        (
            f"Please never book me on a {WEEKDAYS[avoided]}: I look after my grandson.",
            f"My shifts have changed, so no more {WEEKDAYS[avoided]}s please.",
            f"Any day but {WEEKDAYS[avoided]}, please. I have no transport then.",
        )
    )

    steps, day = Steps(call(tools.get_course, course.id)), draw.today
    wanted: dict[int, date] = {}
    for kind, piece in draw.spend(complexity - 1, {"session": 1, "renewal": 2}, first="session"):
        if kind == "renewal":
            steps.add(call(tools.renew_authorisation, grant.id))
            spent, grant = grant, authorise(piece, day + timedelta(piece.number(1, 8)))
            spent.successor_id = grant.id
        earliest = max(grant.valid_from, day + timedelta(grant.gap_days))
        day, careless = _first_open(earliest, avoided), _first_open(earliest)
        grant.sessions_left += 1
        course.sessions += 1
        wanted[course.sessions] = day
        right, slip = (call(tools.book_session, grant.id, one) for one in (day, careless))
        undo = call(tools.cancel_appointment, Draw.derived_id("APT", course.id, careless))
        if careless == day:
            steps.add(right)
        else:
            steps.add(right, also=[slip, undo, right], wrong=slip)

    def check(now: Clinic) -> Iterator[str]:
        days = [booking.day for booking in now.courses[course.id].booked]
        return differences("session", wanted, dict(enumerate(days, 1)))

    return Task(
        f"{chart.name} came for treatment today, {dated(draw.today)}. Book all that is left of "
        f"the course, {course.id}. Put each session on the earliest working day that its "
        "authorisation and the patient's note allow. If an authorisation runs out before the "
        "course does, renew it and go on.",
        clinic,
        steps,
        check,
        slots=[Slot("patient note", course, "patient_note"), Slot("last remark", grant, "remark")],
        structure="ordered",
    )
