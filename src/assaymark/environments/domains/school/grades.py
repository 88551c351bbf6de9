"""Work on a gradebook: checking posted grades against weighted marks and attendance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.school import tools
from assaymark.environments.domains.school.state import College, Student, new_course, open_college

_BANDS: dict[tools.Grade, int] = {"A": 85, "B": 70, "C": 55, "D": 40}
_FREE_ABSENCES, _PENALTY = 2, 5
_REMARKED = (
    "I marked the project again after an appeal; please count {}.",
    "The project mark is a typing slip of mine. Please use {}.",
    "The second examiner and I have agreed on {} for the project. Please go by that.",
)
_UNCHANGED = (
    "",
    "Good seminar contributions.",
    "Asked for {} on the project. I read it again, and my mark stands.",
    "The draft would have earned {}, but only the final project counts.",
)
_GROUNDS = ("Illness", "Away with the college team", "Jury service", "Bereavement")


@dataclass(frozen=True)
class _Marks:
    """What a grade follows from. The figures are drawn so that the score is a whole number."""

    quiz: int
    project: int
    exam: int
    absences: int

    def score(self) -> int:
        """Weigh the marks, and take off what the absences cost."""
        weighted = (2 * self.quiz + 3 * self.project + 5 * self.exam) // 10
        return weighted - _PENALTY * max(0, self.absences - _FREE_ABSENCES)

    def grade(self) -> tools.Grade:
        """Give the letter that the score earns."""
        score = self.score()
        return next((grade for grade, least in _BANDS.items() if score >= least), "F")


def _near_a_band(draw: Draw, absences: int, margin: int) -> _Marks:
    """Draw marks whose score lies so far above a band's limit, so that every rule counts."""
    quiz, project = draw.number(12, 20) * 5, draw.number(5, 8) * 10
    before_exam = _Marks(quiz, project, 0, absences).score()
    exams = [2 * (least + margin - before_exam) for least in _BANDS.values()]
    return _Marks(quiz, project, draw.pick([e for e in exams if 30 <= e <= 100]), absences)


def _row(draw: Draw, student: Student, marks: _Marks, missed: list[date]) -> dict[str, Any]:
    first, second = draw.shuffled([marks.quiz, marks.quiz - 5 * draw.number(1, 6)])
    return {
        "student": student.id,
        "name": student.name,
        "quiz_1": first,
        "quiz_2": second,
        "project": marks.project,
        "exam": marks.exam,
        "absent_on": " ".join(map(str, missed)),
        "excuse": "",
        "posted": marks.grade(),
        "instructor_note": draw.pick(_UNCHANGED).format(marks.project + 20),
    }


def _missed(draw: Draw, count: int) -> list[date]:
    """Give some meetings of a weekly class that ended last week."""
    weeks = [3 * turn + draw.number(1, 3) for turn in reversed(range(count))]
    return [draw.today - timedelta(weeks=week) for week in weeks]


def _excuse(draw: Draw, student: Student, missed: list[date], holds: bool) -> Document:
    """Write an excuse for two absences, or one that is turned down or is for other days."""
    first, last, decision = missed[0] - timedelta(draw.number(0, 2)), missed[1], "approved"
    if not holds and draw.chance(0.5):
        decision = "rejected"
    elif not holds:
        first, last = missed[0] + timedelta(1), missed[0] + timedelta(draw.number(2, 6))
    row = {"student": student.id, "from": first, "until": last, "decision": decision}
    path = f"excuses/{draw.id('EXC')}.{draw.pick(('txt', 'xml', 'yaml'))}"
    return Document(path, [row], f"Dean of students. Grounds: {draw.pick(_GROUNDS).lower()}.")


def verify_grades(draw: Draw, complexity: int) -> Task[College]:
    """Check posted grades against weighted marks, absences and excuses, and mend the wrong ones."""
    college, course = open_college(draw), new_course(draw)
    path = f"gradebooks/{course}.{draw.pick(('csv', 'tsv'))}"
    book = college.add_file(Document(path, text=f"{course}, as posted by the instructor."))
    steps = Steps(call(Office.read_file, path))
    wanted: dict[str, str] = {}

    def add_sound_row(piece: Draw) -> None:
        margin = piece.number(-2, 1)
        marks, student = _near_a_band(piece, piece.number(0, 3), margin), college.admit(piece)
        row = _row(piece, student, marks, _missed(piece, marks.absences))
        if margin >= 0 and piece.chance(0.6):
            # A correction that stays within the band, so that a note alone earns no better grade.
            row["instructor_note"] = piece.pick(_REMARKED).format(marks.project + 20)
        book.rows.append(row)
        wanted[student.id] = marks.grade()

    add_sound_row(draw)
    costs = {"remarked": 1, "miscounted": 1, "unexcused": 1, "excused": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="remarked"):
        if piece.chance(0.3):
            add_sound_row(piece)
        student, has_excuse = college.admit(piece), kind in ("excused", "unexcused")
        missed = _missed(piece, piece.number(3, 4) if has_excuse else piece.number(0, 3))
        margin = piece.number(-4, 0 if kind == "miscounted" else -1)
        marks = _near_a_band(piece, len(missed), margin)
        row = _row(piece, student, marks, missed)
        book.rows.append(row)
        if kind == "remarked":
            marks = replace(marks, project=marks.project + 20)
            row["instructor_note"] = piece.pick(_REMARKED).format(marks.project)
        elif kind == "miscounted":
            # Ten marks more or fewer in the exam put the score on the other side of the limit.
            row["posted"] = replace(marks, exam=marks.exam + (10 if margin else -10)).grade()
        else:
            row["excuse"] = college.add_file(
                _excuse(piece, student, missed, kind == "excused")
            ).name
            read = call(Office.read_file, row["excuse"])
            if kind == "excused":
                marks = replace(marks, absences=marks.absences - 2)
                steps.add(read, piece=student.id)
            else:
                lenient = call(
                    tools.set_grade, student.id, course, replace(marks, absences=0).grade()
                )
                steps.add(read, wrong=[read, lenient], piece=student.id)
        wanted[student.id] = marks.grade()
        if kind != "unexcused":
            right = call(tools.set_grade, student.id, course, marks.grade())
            as_posted = call(tools.set_grade, student.id, course, row["posted"])
            steps.add(right, also=[as_posted, right], wrong=as_posted, piece=student.id)

    for row in book.rows:
        college.students[row["student"]].grades[course] = [row["posted"]]
    book.rows.sort(key=lambda row: row["student"])

    def check(now: College) -> Iterator[str]:
        found = {key: now.students[key].grades[course][-1] for key in wanted}
        yield from differences("grade of", wanted, found)
        yield from now.excess("grade changed")

    bands = ", ".join(f"{grade} from {least}" for grade, least in _BANDS.items())
    return Task(
        f"Check the grades posted for {course} against {path}, and correct those that are wrong. "
        "The score is 20% of the better quiz, 30% of the project and 50% of the exam, less "
        f"{_PENALTY} points for each unexcused absence beyond the first {_FREE_ABSENCES}. An "
        "absence is excused only if it falls within the dates of an approved excuse. Where the "
        f"instructor's note corrects a mark, use the corrected one. Grades: {bands}, else F.",
        college,
        steps,
        check,
        slots=Slot.ends("gradebook note", book.rows, "instructor_note", "file"),
        structure="reconcile",
    )
