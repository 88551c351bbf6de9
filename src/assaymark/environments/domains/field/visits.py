"""Dispatching a day's jobs. They are drawn from a plan that works, so there always is one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, clock, weekday_from
from assaymark.environments.domains.field import tools
from assaymark.environments.domains.field.state import (
    CERTIFICATES,
    DRIVE_MINUTES,
    PARTS,
    Area,
    Job,
    Service,
    Technician,
    open_service,
)

_ROUNDS = 3  # The visits that each technician makes in the plan.
_ROUND_MINUTES, _SHIFT_MINUTES = 150, 510
_NOT_BEFORE = (
    "The line runs until {}, so please do not start before then.",
    "Please come at {} or later: nobody can sign you in earlier.",
)
_DONE_BY = (
    "Please be finished by {}, when the auditors arrive.",
    "We need the machine back by {} at the latest, please.",
)
_REMARKS = ("", "", "Park behind the loading bay.", "It has been rattling since the last service.")


@dataclass(frozen=True)
class _Terms:
    """Who may do a job and when, fixed at the start so that no later entry can change it."""

    technicians: list[str]
    earliest: int
    latest_end: int


def _open_area(service: Service, draw: Draw, day: date) -> Area:
    """Add two technicians who share one certificate, and one whose own have just run out."""
    area = Area(draw.firm().split()[0])
    service.areas[area.name] = area
    shared, *others = draw.shuffled(CERTIFICATES)
    for own, other in (others, others[::-1]):
        begins = draw.pick((420, 480, 540, 600))
        technician = service.employ(draw, (begins, begins + _SHIFT_MINUTES))
        held = {name: day + timedelta(draw.pick((0, 45, 200, 410))) for name in (shared, own)}
        held[other] = day - timedelta(draw.number(1, 30))
        technician.certificates = dict(sorted(held.items()))
        area.crew.append(technician)
    lapsed = service.employ(draw, (480, 480 + _SHIFT_MINUTES))
    lapsed.certificates = {shared: day - timedelta(1)}
    lapsed.van = {part: draw.number(1, 3) for part in PARTS}
    area.crew.append(lapsed)
    return area


def _add_job(draw: Draw, area: Area, technician: Technician, start: int, day: date) -> Job:
    """Add a job that this technician can begin at this time, or half an hour later."""
    held = [name for name, until in technician.certificates.items() if until >= day]
    minutes, part = draw.pick((45, 60, 90)), draw.pick(PARTS)
    window = (start - draw.pick((30, 60, 90)), start + minutes + draw.pick((60, 90, 120)))
    job = Job(draw.id("JOB"), area.name, draw.pick(held), part, minutes, window)
    technician.van[part] = technician.van.get(part, 0) + 1
    area.jobs.append(job)
    return job


def _problems(now: Service, terms: dict[str, _Terms]) -> Iterator[str]:
    """Judge what booking does not: certificates, the customer's hours and the vans' stock."""
    used: Counter[tuple[str, str]] = Counter()
    for job in now.jobs.values():
        if not job.technician:
            yield f"{job.id} is not booked"
            continue
        used[job.technician, job.part] += 1
        allowed = terms[job.id]
        if job.technician not in allowed.technicians:
            yield f"{job.technician} is not certified for {job.id}"
        if job.start < allowed.earliest or job.start + job.minutes > allowed.latest_end:
            yield f"{job.id} is not within {clock(allowed.earliest, allowed.latest_end)}"
    for (technician, part), count in used.items():
        if count > now.technicians[technician].van.get(part, 0):
            yield f"{technician} runs out of the {part}"


def dispatch_jobs(draw: Draw, complexity: int) -> Task[Service]:
    """Lay out a day's visits by certificates, shifts, driving time and what each van carries."""
    service, steps = open_service(draw), Steps(call(tools.get_board))
    day = weekday_from(draw.today + timedelta(1))
    terms: dict[str, _Terms] = {}
    free: list[tuple[Area, Technician, int]] = []
    costs = {"not before": 1, "done by": 1, "plain": 1, "remark": 1}
    for kind, piece in draw.spend(complexity - 1, costs, first="not before"):
        if not free:
            area = _open_area(service, piece, day)
            free = piece.shuffled(
                (area, one, one.shift[0] + DRIVE_MINUTES + lap * _ROUND_MINUTES)
                for one in area.crew[:2]
                for lap in range(_ROUNDS)
            )
        area, technician, start = free.pop()
        job = _add_job(piece, area, technician, start, day)
        service.jobs[job.id] = job
        (earliest, latest_end), slip = job.window, None
        if kind == "not before":
            earliest = start
            job.note = piece.pick(_NOT_BEFORE).format(clock(earliest))
            slip = call(tools.book_visit, job.id, technician.id, clock(start - 30))
        elif kind == "done by":
            latest_end = start + job.minutes + 30
            job.note = piece.pick(_DONE_BY).format(clock(latest_end))
            slip = call(tools.book_visit, job.id, technician.id, clock(start + 45))
        elif kind == "remark":
            job.note = piece.pick(_REMARKS)
        able = [t.id for t in area.crew if t.certificates.get(job.certificate, date.min) >= day]
        terms[job.id] = _Terms(able, earliest, latest_end)
        steps.add(
            call(tools.book_visit, job.id, technician.id, clock(start)),
            also=call(tools.book_visit, job.id, technician.id, clock(start + 30), "See you then."),
            wrong=slip or call(tools.book_visit, job.id, area.crew[-1].id, clock(start)),
            piece=job.id,
        )

    crews = [one for area in service.areas.values() for one in area.crew]
    certificates = {one.id: dict(one.certificates) for one in crews}

    def check(now: Service) -> Iterator[str]:
        yield from _problems(now, terms)
        for key, held in certificates.items():
            if now.technicians[key].certificates != held:
                yield f"the certificates of {key} were changed"

    return Task(
        f"Book every job on the board, which is for {day}. A job needs a technician of its area "
        "who holds its certificate on that day, and it uses one unit of its part from that "
        "technician's van. The whole visit must lie within the shift, within the job's window, and "
        "within any hours that the customer's note asks for. Leave at least "
        f"{DRIVE_MINUTES} minutes between one technician's visits; the first and the last drive of "
        "the day need no time. Any plan that meets all this will do.",
        service,
        steps,
        check,
        slots=Slot.ends("customer note", list(service.jobs.values()), "note"),
        structure="allocate",
    )
