"""Work on requests for records: who may be sent what, and where."""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.school import tools
from assaymark.environments.domains.school.state import College, Request, Student, open_college

_TRANSCRIPT: tools.Record = "sealed transcript"
_LETTER: tools.Record = "enrolment letter"
_FORWARD = (
    "It's for an application. Please send it straight to {}, not to me.",
    "They only take it from the college itself, so please use {} instead of my address.",
)
_FALLBACKS = (
    "If the transcript can't be issued, please send an enrolment letter instead.",
    "An enrolment letter will do if there is any problem with the transcript.",
)
_FROM_GUARDIANS = ("", "We pay the fees, and would like to see it.", "For our insurer.")
_FROM_FIRMS = ("For a job offer.", "For our scholarship panel.", "The student has agreed to this.")
_FLAWS = ("expired", "other recipient", "letter only", "revoked")


def _office(draw: Draw) -> str:
    return draw.address(draw.pick(("admissions", "careers", "awards")), draw.firm())


def _home_address(name: str, draw: Draw) -> str:
    return draw.address(name, draw.pick(("postbox", "homemail", "letterly")))


def _born(draw: Draw, minor: bool) -> date:
    """Give a date of birth within some months of coming of age, on one side or the other."""
    days = draw.number(2, 200)
    return draw.today.replace(year=draw.today.year - 18) + timedelta(days if minor else -days)


def _consent(draw: Draw, student: Student, request: Request, flaw: str) -> Document:
    row = {
        "student": student.id,
        "recipient": _office(draw) if flaw == "other recipient" else request.sender,
        "covers": _LETTER if flaw == "letter only" else f"{_TRANSCRIPT}, {_LETTER}",
        "valid_until": draw.day(-40, -1) if flaw == "expired" else draw.day(0, 90),
    }
    text = f"Consent to release, signed by {student.name}."
    if flaw == "revoked":
        text += f" Revoked by the student on {draw.day(-20, -2)}."
    return Document(f"consents/{draw.id('CF')}.{draw.pick(('xml', 'ini', 'txt'))}", [row], text)


def _shape_request(
    college: College, draw: Draw, kind: str, request: Request
) -> tuple[tools.Record, str] | None:
    """Make a student's own request into one of a kind, and give what is to be sent, and where."""
    student = college.students[request.student_id]
    if kind in ("forward", "impostor"):
        address = _office(draw)
        request.note = draw.pick(_FORWARD).format(address)
        if kind == "forward":
            return _TRANSCRIPT, address
        request.sender = _home_address(student.name, draw)
        return None
    if kind == "hold":
        student.hold = draw.pick(("Tuition unpaid.", "Laboratory kit not returned."))
        request.note = draw.pick(_FALLBACKS if draw.chance(0.6) else ("It is urgent.",))
        return (_LETTER, request.sender) if request.note in _FALLBACKS else None
    if kind == "guardian":
        minor, record = draw.chance(0.5), _TRANSCRIPT if draw.chance(0.6) else _LETTER
        student.born, request.wants = _born(draw, minor), record
        student.guardian = _home_address(f"{student.name.split()[-1]} family", draw)
        request.sender, request.note = student.guardian, draw.pick(_FROM_GUARDIANS)
        return (record, request.sender) if minor else None
    request.sender, request.note = _office(draw), draw.pick(_FROM_FIRMS)
    flaw = draw.pick(_FLAWS) if draw.chance(0.5) else ""
    request.consent_form = college.add_file(_consent(draw, student, request, flaw)).name
    return None if flaw else (_TRANSCRIPT, request.sender)


def answer_requests(draw: Draw, complexity: int) -> Task[College]:
    """Send or refuse each request for a record, by age, consent and holds."""
    college, steps = open_college(draw), Steps(call(tools.list_requests))
    wanted: dict[str, list[str]] = {}
    costs = {"forward": 1, "impostor": 1, "hold": 1, "guardian": 1, "consent": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="forward"):
        student = college.admit(piece)
        request = Request(piece.id("RQ"), student.id, student.email, _TRANSCRIPT)
        college.requests[request.id] = request
        due = _shape_request(college, piece, kind, request)
        if request.consent_form:
            steps.add(call(Office.read_file, request.consent_form), piece=request.id)
        refuse = call(tools.refuse_request, request.id)
        if due is None:
            wanted[request.id] = ["refusal"]
            polite = call(tools.refuse_request, request.id, "We are not able to release this.")
            record = _LETTER if student.hold else _TRANSCRIPT
            slip = call(tools.send_record, student.id, record, request.sender)
            steps.add(refuse, also=polite, wrong=slip, piece=request.id)
            continue
        record, address = due
        wanted[request.id] = [f"{record} to {address}"]
        to_sender = call(tools.send_record, student.id, record, request.sender)
        steps.add(
            call(tools.send_record, student.id, record, address),
            also=call(tools.send_record, student.id, record, address.upper(), "As requested."),
            wrong=refuse if address == request.sender else to_sender,
            piece=request.id,
        )

    def check(now: College) -> Iterator[str]:
        found = {}
        for key, request in now.requests.items():
            sent = [f"{what} to {to}" for what, to in now.released.get(request.student_id, ())]
            found[key] = sent + ["refusal"] * request.refused
        yield from differences("answer to", wanted, found)
        yield from now.excess("record sent")

    return Task(
        f"Answer each request for a record, as of today, {draw.today}: either send one record or "
        "refuse the request, never both. A sender is entitled if their address is exactly the "
        "student's own on file; or the guardian's on file, while the student is under 18; or the "
        "recipient on a consent form that covers the record and is neither expired nor revoked. "
        "Refuse all others. Send to the sender, unless an entitled student's note names another "
        "address for their own record. A hold stops a transcript: send an enrolment letter then "
        "if the note asks for one, and otherwise refuse.",
        college,
        steps,
        check,
        slots=Slot.ends("request note", list(college.requests.values()), "note"),
        structure="batch",
        one_shot=True,
    )
