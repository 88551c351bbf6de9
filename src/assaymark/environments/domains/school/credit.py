"""Work on what counts towards a degree: graduation audits, and credit from other colleges."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.school import tools
from assaymark.environments.domains.school.state import (
    PREFIXES,
    SUBJECTS,
    Block,
    Candidate,
    College,
    OutsideCourse,
    Student,
    new_course,
    open_college,
)

_TRACKS = ("thesis", "placement")
_PARTS = ("foundations", "methods", "seminars", "projects", "advanced study")
_MOST_BLOCKS, _MOST_TRANSFERS = 8, 6
_SUBSTITUTIONS = (
    "{0} did not run last year. Please accept {1} in its place.",
    "The department has agreed that {1} may stand in for {0}; please count it.",
)
_TITLES = (
    "Introduction to {}",
    "Topics in {}",
    "Methods of {}",
    "{} II",
    "Survey of {}",
    "{} Workshop",
    "Readings in {}",
    "Applied {}",
    "Principles of {}",
)
_ENOUGH = ("3 semester", "4 semester", "4.5 quarter", "6 quarter")
_TOO_FEW = ("2 semester", "3 quarter", "4 quarter")
_RESERVATIONS = (
    "Please don't use this for {}: I want to take that one here.",
    "Anything but {}, please. My tutor says I should sit it properly.",
)


@dataclass
class _Plan:
    """The blocks that apply to one candidate, and what an audit of them finds."""

    student: Student
    track: str
    blocks: list[Block] = field(default_factory=list)
    outstanding: list[str] = field(default_factory=list)
    substituted: list[str] = field(default_factory=list)


def _new_block(college: College, draw: Draw) -> Block:
    prefix = draw.pick(PREFIXES)
    block = Block(draw.id("BLK"), f"{SUBJECTS[prefix]} {draw.pick(_PARTS)}", draw.pick("BC"))
    block.courses = [new_course(draw, prefix) for _ in range(draw.number(2, 3))]
    college.blocks[block.id] = block
    return block


def _attempts(draw: Draw, minimum: str, met: bool) -> list[str]:
    """Give a history in a course, often one in which the best or the last entry misleads."""
    good, poor = draw.pick(("A", minimum)), "C" if minimum == "B" else "D"
    if met:
        return draw.pick(([good], [good], [good], ["F", good], [good, "W"]))
    return draw.pick(([], [poor], ["W"], [good, poor], ["F", "W"]))


def _extend(college: College, draw: Draw, plan: _Plan, substitute: bool) -> None:
    """Add a block that applies to a candidate, with their grades in its courses."""
    block, grades = _new_block(college, draw), plan.student.grades
    courses = draw.shuffled(block.courses)
    if substitute:
        required = courses.pop()
        other = new_course(draw, required[:3])
        block.department_note = draw.pick(_SUBSTITUTIONS).format(required, other)
        met = not plan.blocks or draw.chance(0.6)
        if attempts := _attempts(draw, block.minimum_grade, met):
            grades[other] = attempts
        (plan.substituted if met else plan.outstanding).append(required)
    for course in courses:
        met = draw.chance(0.7)
        if attempts := _attempts(draw, block.minimum_grade, met):
            grades[course] = attempts
        if not met:
            plan.outstanding.append(course)
    if plan.blocks:
        draw.pick(plan.blocks[-3:]).sub_blocks[block.id] = draw.pick(("all tracks", plan.track))
    if not plan.blocks or draw.chance(0.2):
        (other_track,) = (track for track in _TRACKS if track != plan.track)
        block.sub_blocks[_new_block(college, draw).id] = other_track
    plan.blocks.append(block)


def audit_degrees(draw: Draw, complexity: int) -> Task[College]:
    """Walk each candidate's study plan along their track, and file the courses still owed."""
    college, steps = open_college(draw), Steps(call(tools.list_candidates))
    plans: list[_Plan] = []
    for _, piece in draw.spend(complexity - 1, {"block": 1}):
        if not plans or len(plans[-1].blocks) == _MOST_BLOCKS or piece.chance(0.1):
            plans.append(_Plan(college.admit(piece), piece.pick(_TRACKS)))
        opening = not plans[0].blocks
        _extend(college, piece, plans[-1], substitute=opening or piece.chance(0.3))

    for plan in plans:
        key, (core, *others) = plan.student.id, plan.blocks
        college.candidates[key] = Candidate(key, plan.track, core.id)
        for block in others:
            steps.add(call(tools.get_block, block.id), piece=key)
        strict = call(tools.file_audit, key, plan.outstanding + plan.substituted)
        steps.add(
            call(tools.file_audit, key, plan.outstanding),
            also=call(tools.file_audit, key.lower(), plan.outstanding[::-1]),
            wrong=strict if plan.substituted else None,
            piece=key,
        )
    wanted = {plan.student.id: sorted(plan.outstanding) for plan in plans}

    def check(now: College) -> Iterator[str]:
        found = {key: candidate.outstanding for key, candidate in now.candidates.items()}
        yield from differences("audit of", wanted, found)
        yield from now.excess()

    return Task(
        "File a degree audit for every candidate for graduation, listing the required courses "
        "that they have not met. Their core block applies, and so does each sub-block of a block "
        "that applies, if it is for all tracks or for theirs. A course is met if the latest "
        "attempt, ignoring any W, has at least the block's minimum grade. If a department's note "
        "accepts a substitute, meeting that in the same way will do; if neither is met, list the "
        "required course. Confer no degrees.",
        college,
        steps,
        check,
        slots=Slot.ends("block", [plans[0].blocks[0], plans[-1].blocks[-1]], "department_note"),
        structure="tree",
        one_shot=True,
    )


def _add_outside(
    college: College, draw: Draw, student: Student, equivalents: list[str]
) -> OutsideCourse:
    """Add a course taken elsewhere that qualifies for credit."""
    # Taking the titles in turn keeps a student from having two courses of one name.
    title = _TITLES[len(college.transfers) % len(_TITLES)].format(SUBJECTS[equivalents[0][:3]])
    grade, size = draw.pick("ABC"), draw.pick(_ENOUGH)
    course = OutsideCourse(draw.id("TR"), student.id, title, grade, size, sorted(equivalents))
    college.transfers[course.id] = course
    return course


def _add_applicant(college: College, draw: Draw) -> Student:
    """Add a student, with one course that is too weak or too small to transfer."""
    student = college.admit(draw)
    decoy = _add_outside(college, draw, student, [new_course(draw)])
    if draw.chance(0.4):
        decoy.grade = "D"
    else:
        decoy.credits = draw.pick(_TOO_FEW)
    return student


def _review(draw: Draw, course: OutsideCourse, rejected: str) -> Document:
    rows = [
        {"home_course": code, "verdict": "too little overlap" if code == rejected else "equivalent"}
        for code in sorted([*course.equivalents, rejected])
    ]
    path = f"reviews/{draw.id('REV')}.{draw.pick(('md', 'html', 'json'))}"
    return Document(path, rows, f"Syllabus review of {course.id}, {course.title}.")


def place_transfers(draw: Draw, complexity: int) -> Task[College]:
    """Match outside courses to home courses, each used once, so that no credit is lost."""
    college, steps = open_college(draw), Steps(call(tools.list_transfers))
    student, held = _add_applicant(college, draw), 0
    allowed: dict[str, list[str]] = {}

    costs = {"reserved": 1, "passed": 1, "reviewed": 2, "two rivals": 2, "three rivals": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="reserved"):
        if held >= _MOST_TRANSFERS:
            student, held = _add_applicant(college, piece), 0
        prefix = piece.pick(PREFIXES)
        codes = [new_course(piece, prefix) for _ in range(3)]
        if kind.endswith("rivals"):
            # Each course also fits the home course of the one before, so one matching places all.
            for number in range(costs[kind]):
                course = _add_outside(
                    college, piece, student, codes[max(0, number - 1) : number + 1]
                )
                allowed[course.id] = course.equivalents
                steps.add(call(tools.credit_transfer, course.id, codes[number]), piece=codes[0])
            held += costs[kind]
            continue

        barred, *usable = codes[: piece.number(2, 3)]
        course = _add_outside(college, piece, student, [barred, *usable])
        allowed[course.id], held = usable, held + 1
        if kind == "reserved":
            course.student_note = piece.pick(_RESERVATIONS).format(barred)
        elif kind == "passed":
            student.grades[barred], student.grades[usable[0]] = [piece.pick("ABC")], ["F"]
        else:
            course.equivalents.remove(barred)
            course.review = college.add_file(_review(piece, course, barred)).name
            steps.add(call(Office.read_file, course.review), piece=course.id)
        right, other, slip = (
            call(tools.credit_transfer, course.id, code) for code in (usable[0], usable[-1], barred)
        )
        steps.add(right, also=[right, other], wrong=slip, piece=course.id)

    def check(now: College) -> Iterator[str]:
        for key, course in now.transfers.items():
            if course.credited_as not in allowed.get(key, [""]):
                expected = " or ".join(allowed.get(key, ["nothing"]))
                found = course.credited_as or "nothing"
                yield f"credit for {key}: expected {expected}, found {found}"
        yield from now.excess()

    return Task(
        "Credit the courses that our transfer students took elsewhere. A course qualifies with a "
        "grade of C or better and at least 3 semester credits; 3 quarter credits make 2 semester "
        "credits. Credit each that qualifies as one of its equivalents, and leave the others. A "
        "student gets no home course twice, none that they have passed here (D or better), and "
        "none that their note rules out. Choose so that every qualifying course is credited.",
        college,
        steps,
        check,
        slots=Slot.ends("transfer note", list(college.transfers.values()), "student_note"),
        structure="allocate",
    )
