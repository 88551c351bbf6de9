"""Work on waiting lists, where each seat that is filled may free one in another section."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.school import tools
from assaymark.environments.domains.school.state import (
    College,
    Section,
    Waiting,
    new_course,
    open_college,
)

_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")
_WAIVERS = (
    "{} passed my placement test, so please waive the prerequisite.",
    "Please let {} in without the prerequisite; I have seen their work.",
)
_PASSES = (
    "My shifts have changed. Please pass me over.",
    "I'm happy with my timetable after all, so please give the seat to the next person.",
)
_REMARKS = ("", "", "", "I need this to graduate on time.", "Still keen, if a seat comes up.")


def _class_time(day: str, hour: int) -> str:
    return f"{day} {hour:02}:00-{hour + 2:02}:00"


def _shifted(section: Section, hours: int) -> str:
    """Give the time of a class that starts so much later than a section, on the same day."""
    day, times = section.meets.split()
    return _class_time(day, int(times[:2]) + hours)


def _add_section(college: College, draw: Draw) -> Section:
    course, meets = new_course(draw), _class_time(draw.pick(_DAYS), draw.number(10, 15))
    earlier = f"{course[:3]}-0{draw.number(10, 98)}"
    section = Section(draw.id("SEC"), course, meets, earlier)
    college.sections[section.id] = section
    return section


def _queue(college: College, draw: Draw, section: Section, obstacle: str = "") -> Waiting:
    """Put a student at the end of a waiting list. Without an obstacle, they may have a seat."""
    student = college.admit(draw)
    student.grades[section.prerequisite] = [draw.pick("DFW" if obstacle == "grade" else "ABC")]
    elsewhere = draw.pick([day for day in _DAYS if not section.meets.startswith(day)])
    offset = draw.pick((-1, 0, 1) if obstacle == "clash" else (-2, 2, 3))
    keeps = [_shifted(section, offset), _class_time(elsewhere, draw.number(9, 16))]
    note = draw.pick(_PASSES if obstacle == "passes" else _REMARKS)
    if obstacle == "hold":
        student.hold = draw.pick(("Tuition unpaid.", "Has not seen an adviser."))
    section.waiting.append(Waiting(student.id, draw.shuffled(keeps), note))
    return section.waiting[-1]


def fill_seats(draw: Draw, complexity: int) -> Task[College]:
    """Fill seats from waiting lists, following each seat that a move frees to the next list."""
    college, steps = open_college(draw), Steps()
    rounds: list[tuple[Section, list[Waiting]]] = []
    costs = {"waiver": 2, "plain": 2, "further seat": 1}
    for kind, piece in draw.spend(complexity, costs, first="waiver"):
        if kind != "further seat":
            rounds.append((_add_section(college, piece), []))
        section, chosen = rounds[-1]
        for _ in range(piece.number(0, 2)):
            _queue(college, piece, section, piece.pick(("grade", "clash", "hold", "passes")))
        chosen.append(_queue(college, piece, section, "grade" if kind == "waiver" else ""))
        if kind == "waiver":
            section.instructor_note = piece.pick(_WAIVERS).format(chosen[-1].student_id)

    movers: list[Waiting] = []
    for section, chosen in rounds:
        piece = draw.part(section.id)
        runner_up = _queue(college, piece, section)
        # One of its seats comes free only when somebody moves out, except in the first section.
        section.free_seats = len(chosen) - bool(movers)
        if movers:
            piece.pick(movers).leaves = section.id
        movers = chosen
        steps.add(call(tools.get_section, section.id))
        for place in chosen:
            steps.add(
                call(tools.give_seat, section.id, place.student_id),
                also=call(tools.give_seat, section.id.lower(), place.student_id),
                wrong=call(tools.give_seat, section.id, runner_up.student_id),
            )
    wanted = {section.id: {place.student_id for place in chosen} for section, chosen in rounds}

    def check(now: College) -> Iterator[str]:
        found = {key: set(section.newly_seated) for key, section in now.sections.items()}
        yield from differences("newly seated in", wanted, found)
        yield from now.excess()

    (first, _), (last, _) = rounds[0], rounds[-1]
    return Task(
        f"There is room in {first.id}, a section of {first.course}. Fill all its free seats from "
        "its waiting list, in order. Pass over anyone who has a hold, who keeps a class that "
        "overlaps the section (back to back is fine), who asks to be passed over, or who lacks a C "
        "or better in the prerequisite and has no waiver of it in the instructor's note. "
        "Whenever a move vacates a seat in another section, fill all the free seats there in the "
        "same way, and so on.",
        college,
        steps,
        check,
        slots=[
            Slot("instructor note", first, "instructor_note"),
            Slot("last waiting note", last.waiting[-1], "student_note"),
        ],
        structure="chain",
        one_shot=True,
    )
