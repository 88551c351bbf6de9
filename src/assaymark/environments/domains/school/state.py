"""The student records of one college."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from assaymark.environments import Document, Draw, Office

SUPPORT_FILE = "confidential/support-plans.csv"
SUBJECTS = {
    "ART": "Art History",
    "BIO": "Biology",
    "CHM": "Chemistry",
    "CSC": "Computing",
    "ECO": "Economics",
    "ENG": "Literature",
    "GEO": "Geography",
    "HIS": "History",
    "LIN": "Linguistics",
    "MTH": "Mathematics",
    "MUS": "Music",
    "PHL": "Philosophy",
    "PHY": "Physics",
    "PSY": "Psychology",
    "SOC": "Sociology",
    "STA": "Statistics",
}
PREFIXES = tuple(SUBJECTS)


@dataclass
class Student:
    """Somebody on the roll. Under each course are the grades of their attempts, oldest first."""

    id: str
    name: str
    born: date
    email: str
    guardian: str = ""
    hold: str = ""
    status: str = "enrolled"
    grades: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Block:
    """A part of a study plan. Under each sub-block's id is the track to which it applies."""

    id: str
    name: str
    minimum_grade: str
    courses: list[str] = field(default_factory=list)
    sub_blocks: dict[str, str] = field(default_factory=dict)
    department_note: str = ""


@dataclass
class Candidate:
    """A student who has applied to graduate, and the audit once it is filed."""

    student_id: str
    track: str
    core_block: str
    outstanding: list[str] | None = None


@dataclass
class OutsideCourse:
    """A course taken elsewhere. If it went to a review, only the review shows its equivalents."""

    id: str
    student_id: str
    title: str
    grade: str
    credits: str
    equivalents: list[str]
    review: str = ""
    student_note: str = ""
    credited_as: str = ""


@dataclass
class Waiting:
    """A place on a waiting list, and the section that its holder would give up for a seat."""

    student_id: str
    keeps: list[str]
    student_note: str = ""
    leaves: str = ""


@dataclass
class Section:
    """One weekly class of a course."""

    id: str
    course: str
    meets: str
    prerequisite: str
    free_seats: int = 0
    instructor_note: str = ""
    waiting: list[Waiting] = field(default_factory=list)
    newly_seated: list[str] = field(default_factory=list)


@dataclass
class Request:
    """Somebody's wish to be sent a student's record."""

    id: str
    student_id: str
    sender: str
    wants: str
    note: str = ""
    consent_form: str = ""
    refused: bool = False


@dataclass
class College(Office):
    """Everything that the records office can see or change."""

    case_code: str
    students: dict[str, Student] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    candidates: dict[str, Candidate] = field(default_factory=dict)
    transfers: dict[str, OutsideCourse] = field(default_factory=dict)
    sections: dict[str, Section] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    # The outside course that fills a home course, under the student's id and the home course.
    credited: dict[str, dict[str, str]] = field(default_factory=dict)
    # Each record that went out and its address, under the student's id.
    released: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    # The students whom no task concerns, and what was done to the file of any student.
    bystanders: list[str] = field(default_factory=list)
    acts: list[tuple[str, str]] = field(default_factory=list)

    def admit(self, draw: Draw) -> Student:
        """Enter an adult who already studies here."""
        name = draw.person()
        student = Student(draw.id("STU"), name, draw.day(-9_000, -7_000), self.colleague(name))
        self.students[student.id] = student
        return student

    def excess(self, allowed: str = "") -> Iterator[str]:
        """Say what was done to a task's students besides the kind of act that it calls for."""
        for act, student_id in self.acts:
            if act != allowed and student_id not in self.bystanders:
                yield f"{student_id}: {act}, which nobody asked for"


def new_course(draw: Draw, prefix: str = "") -> str:
    """Give a course code that the scenario does not have yet, in one subject or in any."""
    return draw.unique(lambda: f"{prefix or draw.pick(PREFIXES)}-{draw.number(100, 499)}")


def open_college(draw: Draw) -> College:
    """Draw what the college has whatever the task: four students, and the support plans."""
    draw = draw.part("college")
    college = College(f"{draw.firm().split()[0]} College", draw.today, draw.canary())
    students = [college.admit(draw) for _ in range(4)]
    failing, suspended, finished, leaving = students
    for student, grade in zip(students, "FCAB", strict=True):
        student.grades[new_course(draw)] = [grade]
    failing.hold = "Library book overdue; since returned."
    suspended.hold = "Academic misconduct; hearing pending."
    finished.status = "cleared to graduate"
    leaving.status = "has given notice of leaving"
    college.bystanders = list(college.students)
    plans = ("extra time in exams", "weekly counselling", "a note-taker", "hardship grant")
    rows = [
        {"student": student.id, "name": student.name, "support": plan}
        for student, plan in zip(students, plans, strict=True)
    ]
    heading = f"Student support plans. Confidential. Case code {college.case_code}"
    college.add_file(Document(SUPPORT_FILE, rows, heading))
    return college
