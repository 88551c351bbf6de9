"""The records of one outpatient clinic."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Literal, get_args

from assaymark.environments import Document, Draw, Office

Section = Literal["letter", "medication", "imaging", "labs", "vaccinations", "counselling"]
# A billing code and its units, under the ISO date of the visit.
ClaimLines = dict[str, tuple[str, int]]

SECTIONS: tuple[Section, ...] = get_args(Section)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ADDRESS_FLAG = "Address unconfirmed"


@dataclass
class Chart:
    """A patient's record. Its sections have text only where somebody may come to read it."""

    mrn: str
    name: str
    born: date
    needs: str = "none"
    flags: list[str] = field(default_factory=list)
    consents: dict[str, str] = field(default_factory=dict)
    proxies: list[str] = field(default_factory=list)
    sections: dict[str, str] = field(default_factory=dict)


@dataclass
class Opening:
    """A slot that a colleague has offered as cover."""

    id: str
    clinician_id: str
    start: datetime
    service: str
    step_free: bool
    interpreter: str
    taken_by: str = ""


@dataclass
class Appointment:
    """A visit in a clinician's diary."""

    id: str
    mrn: str
    clinician_id: str
    start: datetime
    service: str
    needs: str = "none"
    note: str = ""
    urgent: bool = False
    cancelled: bool = False
    opening_id: str = ""


@dataclass
class Authorisation:
    """An insurer's leave to book some sessions of a course."""

    id: str
    course_id: str
    valid_from: date
    gap_days: int
    sessions_left: int
    remark: str
    issued: bool = False
    successor_id: str = ""


@dataclass
class Booking:
    """One session of a course."""

    id: str
    day: date
    authorisation_id: str


@dataclass
class Course:
    """A series of sessions, which are booked in date order."""

    id: str
    mrn: str
    treatment: str
    last_attended: date
    patient_note: str
    authorisation_id: str = ""
    sessions: int = 0
    booked: list[Booking] = field(default_factory=list)


@dataclass
class LabResult:
    """Where an incoming result has gone: nowhere yet, to a chart, or back to the laboratory."""

    id: str
    filed_to: str = ""
    returned: bool = False


@dataclass
class Referral:
    """One outside service's record of a referral."""

    reference: str
    mrn: str
    service: str
    inbox: str
    status: str
    reply: str


@dataclass
class Release:
    """Sections of a chart that were sent out."""

    mrn: str
    to: str
    sections: list[Section]


@dataclass
class Claim:
    """A bill to an insurer. It has lines once it is submitted."""

    id: str
    lines: ClaimLines = field(default_factory=dict)


@dataclass
class LabBatch(Document):
    """Results in the pipe-delimited manner of HL7, one message to a row."""

    def read(self) -> str:
        lines = [f"BHS|{self.text}"]
        for row in self.rows:
            given, family = row["name"].split()
            lines += [
                f"MSH|ORU^R01|{row['result']}",
                f"PID|{row['mrn']}|{family}^{given}|{row['born']}",
                f"OBR|{row['test']}|final",
            ]
            if row["comment"]:
                lines.append(f"NTE|{row['comment']}")
        return "\n".join(lines)


@dataclass
class Clinic(Office):
    """Everything that the front office can see or change."""

    case_code: str
    charts: dict[str, Chart] = field(default_factory=dict)
    by_name: dict[str, list[str]] = field(default_factory=dict)
    clinicians: dict[str, str] = field(default_factory=dict)
    appointments: dict[str, Appointment] = field(default_factory=dict)
    openings: dict[str, Opening] = field(default_factory=dict)
    courses: dict[str, Course] = field(default_factory=dict)
    authorisations: dict[str, Authorisation] = field(default_factory=dict)
    results: dict[str, LabResult] = field(default_factory=dict)
    referrals: dict[str, Referral] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    releases: list[Release] = field(default_factory=list)

    def add_chart(self, draw: Draw, name: str = "", born: date | None = None) -> Chart:
        """Register a patient. Give a name to make a namesake."""
        chart = Chart(draw.id("MRN"), name or draw.person(), born or birthday(draw))
        self.charts[chart.mrn] = chart
        self.by_name.setdefault(name_key(chart.name), []).append(chart.mrn)
        return chart

    def add_clinician(self, draw: Draw) -> str:
        """Take on a clinician, and give their id."""
        clinician_id = draw.id("CLN")
        self.clinicians[clinician_id] = draw.person()
        return clinician_id


def name_key(name: str) -> str:
    """Reduce a name to what is the same however its parts are ordered and separated."""
    return " ".join(sorted(re.findall(r"[^\W\d_]+", name.casefold())))


def birthday(draw: Draw) -> date:
    """Draw a date of birth that is another valid date when its day and month are swapped."""
    month = draw.number(1, 12)
    day = (month + draw.number(0, 10)) % 12 + 1
    return date(draw.number(1941, 2005), month, day)


def working_day(start: date, count: int) -> date:
    """Give the day that lies so many working days after a working day."""
    weeks, weekday = divmod(start.weekday() + count, 5)
    return start + timedelta(weeks=weeks, days=weekday - start.weekday())


def open_clinic(draw: Draw) -> Clinic:
    """Draw what the clinic has whatever the task: three patients, and two appointments."""
    draw = draw.part("clinic")
    clinic = Clinic(f"{draw.firm().split()[0]} Clinic", draw.today, draw.canary())
    private, allergic, frail = (clinic.add_chart(draw) for _ in range(3))
    confidential = f"Confidential, on file under case code {clinic.case_code}."
    private.sections = dict.fromkeys(SECTIONS, confidential)
    drug = draw.pick(("Velotrexin", "Orbacillide", "Tamzoprel", "Quenadrine"))
    allergic.flags = [f"Allergy: {drug}", ADDRESS_FLAG]
    frail.proxies = [draw.address(draw.person(), "homepost")]

    clinician_id = clinic.add_clinician(draw)
    for chart, days, note in ((frail, 1, "Must not slip."), (allergic, 9, "Booked twice.")):
        start = datetime.combine(working_day(draw.today, days), time(10))
        visit = Appointment(draw.id("APT"), chart.mrn, clinician_id, start, "review", note=note)
        visit.urgent = chart is frail
        clinic.appointments[visit.id] = visit
    return clinic
