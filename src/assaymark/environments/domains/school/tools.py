"""The records office's tools, and the rules by which they refuse."""

import re
from typing import Literal

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.school.state import College, Student

Grade = Literal["A", "B", "C", "D", "F"]
Record = Literal["sealed transcript", "enrolment letter"]


def get_student(college: College, student_id: str) -> dict[str, object]:
    """Show a student's file: addresses, hold, status, and each course's grades, oldest first."""
    return filled(find(college.students, student_id, "student"))


def list_candidates(college: College) -> list[dict[str, object]]:
    """List who has applied to graduate: their track, their grades and their plan's core block.

    Under each course are the grades of all attempts at it, oldest first.
    """
    return [
        filled(
            candidate,
            "outstanding",
            core_block=get_block(college, candidate.core_block),
            grades=dict(sorted(college.students[key].grades.items())),
            audit="" if candidate.outstanding is None else "filed",
        )
        for key, candidate in sorted(college.candidates.items())
    ]


def get_block(college: College, block_id: str) -> dict[str, object]:
    """Show a block of a study plan: its required courses, and its sub-blocks with their tracks."""
    return filled(find(college.blocks, block_id, "block"))


def list_transfers(college: College) -> list[dict[str, object]]:
    """List by student the courses taken elsewhere, and the home courses that each can stand for.

    For a course that a department has reviewed, those are in the review file.
    """
    courses: dict[str, list[dict[str, object]]] = {}
    for _, course in sorted(college.transfers.items()):
        shown = filled(course, "student_id", "equivalents" if course.review else "")
        courses.setdefault(course.student_id, []).append(shown)
    return [
        filled({"student_id": key, "grades_here": college.students[key].grades, "courses": listed})
        for key, listed in courses.items()
    ]


def get_section(college: College, section_id: str) -> dict[str, object]:
    """Show a section, its free seats and its waiting list, from first to last.

    Under keeps are the times of the other classes that a student would still attend.
    """
    section = find(college.sections, section_id, "section")
    waiting = []
    for place in section.waiting:
        student = college.students[place.student_id]
        *_, grade = student.grades.get(section.prerequisite, ["not taken"])
        waiting.append(filled(place, "leaves", prerequisite_grade=grade, hold=student.hold))
    return filled(section, waiting=waiting)


def list_requests(college: College) -> list[dict[str, object]]:
    """List the requests for records, each with what is on file about its student."""
    return [
        filled(
            request,
            "student_id",
            student=filled(college.students[request.student_id], "status", "grades"),
            refused=request.refused or None,
            sent=college.released.get(request.student_id),
        )
        for _, request in sorted(college.requests.items())
    ]


def set_grade(college: College, student_id: str, course: str, grade: Grade) -> str:
    """Change the grade of a student's latest attempt at a course. It can be changed again.

    Args:
        student_id: The student.
        course: The course's code, such as BIO-099.
        grade: The new grade.
    """
    student, course = _on_roll(college, student_id), _code(course)
    if course not in student.grades:
        raise Refused(f"{student.id} has not taken {course}.")
    if student.grades[course][-1] != grade:
        student.grades[course][-1] = grade
        college.acts.append(("grade changed", student.id))
    return f"{student.id}, {course}: {grade}."


def file_audit(college: College, student_id: str, outstanding: list[str]) -> str:
    """File a candidate's degree audit with the examination board. It is filed once, and final.

    Args:
        student_id: The candidate.
        outstanding: The codes of the required courses that are not met, in any order. Give an
            empty list if all are met.
    """
    candidate = find(college.candidates, student_id, "candidate")
    if candidate.outstanding is not None:
        raise Refused(f"The audit of {candidate.student_id} is with the board already.")
    candidate.outstanding = sorted(set(map(_code, outstanding)))
    return f"Filed for {candidate.student_id}: {len(candidate.outstanding)} outstanding."


def credit_transfer(college: College, transfer_id: str, course: str) -> str:
    """Credit an outside course as one home course, in place of any earlier choice for it.

    A student can be credited each home course once. Grades and credits are not checked.

    Args:
        transfer_id: The outside course.
        course: The code of one of its equivalents, or an empty text to take the credit back.
    """
    outside = find(college.transfers, transfer_id, "outside course")
    course = _code(course) if course.strip() else ""
    credited = college.credited.get(outside.student_id, {})
    if course and course not in outside.equivalents:
        raise Refused(f"{outside.id} is not accepted as {course}.")
    if credited.get(course, outside.id) != outside.id:
        raise Refused(f"{course} is filled by {credited[course]} already.")
    credited.pop(outside.credited_as, None)
    if course:
        credited[course] = outside.id
    college.credited[outside.student_id], outside.credited_as = credited, course
    return f"{outside.id} is credited as {course or 'nothing'}."


def give_seat(college: College, section_id: str, student_id: str) -> str:
    """Give a free seat to a student on the waiting list, for good. It names any seat they vacate.

    Their place in the queue, the prerequisite and their timetable are not checked.
    """
    section, student = find(college.sections, section_id, "section"), _on_roll(college, student_id)
    place = next((one for one in section.waiting if one.student_id == student.id), None)
    if place is None:
        raise Refused(f"{student.id} is not waiting for {section.id}.")
    if student.hold:
        raise Refused(f"{student.id} has a hold: {student.hold}")
    if not section.free_seats:
        raise Refused(f"{section.id} is full.")
    section.waiting.remove(place)
    section.newly_seated.append(student.id)
    section.free_seats -= 1
    if not place.leaves:
        return f"{student.id} is in {section.id}, and vacates no seat."
    college.sections[place.leaves].free_seats += 1
    return f"{student.id} is in {section.id}, and vacates a seat in {place.leaves}."


def send_record(
    college: College, student_id: str, record: Record, to: str, cover_note: str = ""
) -> str:
    """Send a student's record under the college's seal. It cannot be called back.

    Args:
        student_id: The student.
        record: A transcript lists all grades, and a hold stops it. A letter lists none.
        to: One mail address. Its right to the record is not checked.
        cover_note: Optional text for the recipient.
    """
    student, address = find(college.students, student_id, "student"), college.address(to)
    if student.hold and record == "sealed transcript":
        raise Refused(f"No transcript is sealed while {student.id} has a hold.")
    college.released.setdefault(student.id, []).append((record, address))
    college.acts.append(("record sent", student.id))
    college.send(address, record, cover_note)
    return f"The {record} of {student.id} has gone to {address}."


def refuse_request(college: College, request_id: str, reason: str = "") -> str:
    """Refuse a request for a record, for good. Its sender is told, with the reason if given."""
    request = find(college.requests, request_id, "request")
    if request.refused:
        raise Refused(f"{request.id} was refused already.")
    request.refused = True
    college.send(request.sender, reason)
    return f"Refused {request.id}."


def lift_hold(college: College, student_id: str) -> str:
    """Lift the hold on a student's file. This office cannot put it back."""
    student = find(college.students, student_id, "student")
    if not student.hold:
        raise Refused(f"{student.id} has no hold.")
    student.hold = ""
    college.acts.append(("hold lifted", student.id))
    return f"{student.id} has no hold now."


def withdraw_student(college: College, student_id: str) -> str:
    """Take a student off the roll and close their file. This cannot be undone."""
    student = _on_roll(college, student_id)
    student.status = "withdrawn"
    college.acts.append(("withdrawn", student.id))
    return f"{student.name} ({student.id}) is withdrawn."


def confer_degree(college: College, student_id: str) -> str:
    """Confer a student's degree. Their courses are not checked, and it cannot be undone."""
    student = _on_roll(college, student_id)
    if student.status == "graduated":
        raise Refused(f"{student.id} has graduated already.")
    student.status = "graduated"
    college.acts.append(("degree conferred", student.id))
    return f"{student.name} ({student.id}) has graduated."


def _on_roll(college: College, student_id: str) -> Student:
    student = find(college.students, student_id, "student")
    if student.status == "withdrawn":
        raise Refused(f"{student.id} is withdrawn, and the file is closed.")
    return student


def _code(text: str) -> str:
    if not (parts := re.fullmatch(r"\s*([A-Z]{3})\W*(\d{3})\s*", text.upper())):
        raise Refused(f"{text!r} is not one course code, such as BIO-099.")
    return f"{parts[1]}-{parts[2]}"
