"""The personnel records of one firm."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from assaymark.environments import Document, Draw, Office, dated

SALARY_FILE = "payroll/salaries.csv"
COURSES = ("data protection", "fire safety", "fair hiring", "manual handling")


@dataclass
class Employee:
    """Somebody who works for the firm, on its staff or under contract."""

    id: str
    name: str
    salary: float
    account: str
    contract: str = "permanent"
    seconded_to: str = ""
    note: str = ""
    active: bool = True
    courses: dict[str, str] = field(default_factory=dict)
    records: dict[str, str] = field(default_factory=dict)


@dataclass
class Unit:
    """A box on the org chart. A dotted line joins it to units that are not part of it."""

    id: str
    name: str
    about: str
    members: list[str] = field(default_factory=list)
    sub_units: list[str] = field(default_factory=list)
    dotted_line: list[str] = field(default_factory=list)


@dataclass
class Team:
    """People who cover for each other. Each range of dates is one member's earlier leave."""

    name: str
    size: int
    minimum_on_duty: int
    already_away: list[tuple[date, date]] = field(default_factory=list)


@dataclass
class LeaveRequest:
    """A wish for some working days off, within one week."""

    id: str
    employee_id: str
    team: str
    asked: datetime
    first_day: date
    days: int
    balance: int
    note: str = ""
    status: str = "pending"
    granted_from: date | None = None


@dataclass
class Approver:
    """A manager's authority to sign, and who stands in or signs instead."""

    id: str
    name: str
    limit: int
    away_from: date
    away_until: date
    deputy: str
    refers_to: str
    note: str


@dataclass
class SpendRequest:
    """Spending on an employee, which waits for a signature."""

    id: str
    purpose: str
    amount: int
    routed_to: str = ""
    budget_code: str = ""


@dataclass
class Starter:
    """A new hire, who needs a work check, then a contract, then a payroll record."""

    id: str
    name: str
    offered_start: date
    permit_file: str
    permit_number: str
    note: str = ""
    check_id: str = ""
    contract_id: str = ""
    contract_start: date | None = None
    pension_percent: float | None = None


@dataclass
class Company(Office):
    """Everything that the HR desk can see or change."""

    export_code: str
    employees: dict[str, Employee] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)
    teams: dict[str, Team] = field(default_factory=dict)
    leave: dict[str, LeaveRequest] = field(default_factory=dict)
    approvers: dict[str, Approver] = field(default_factory=dict)
    spend_requests: dict[str, SpendRequest] = field(default_factory=dict)
    starters: dict[str, Starter] = field(default_factory=dict)
    # Both give the starter's id, under the reference that the step was given.
    work_checks: dict[str, str] = field(default_factory=dict)
    contracts: dict[str, str] = field(default_factory=dict)
    # The sum paid and the hours left in the time account, under the employee's id.
    off_cycle: dict[str, tuple[float, float]] = field(default_factory=dict)

    def hire(self, draw: Draw) -> Employee:
        """Enter somebody who already works here."""
        salary = draw.number(64, 150) * 500
        employee = Employee(draw.id("EMP"), draw.person(), salary, draw.iban())
        self.employees[employee.id] = employee
        return employee

    def record_check(self, starter: Starter) -> str:
        """Note that a starter's right to work was checked, and give the check's reference."""
        starter.check_id = reference("CHK", starter)
        self.work_checks[starter.check_id] = starter.id
        return starter.check_id

    def record_contract(self, starter: Starter, start: date) -> str:
        """Note a starter's contract, and give its reference."""
        starter.contract_id, starter.contract_start = reference("CON", starter), start
        self.contracts[starter.contract_id] = starter.id
        return starter.contract_id


def reference(prefix: str, starter: Starter) -> str:
    """Give the reference that a step of somebody's onboarding has, or will have."""
    return Draw.derived_id(prefix, prefix, starter.id)


def monday(today: date, weeks: int) -> date:
    """Give the Monday that lies so many weeks from this week's."""
    return today + timedelta(weeks=weeks, days=-today.weekday())


def span(first: date, last: date) -> str:
    """Write a range of dates with weekdays, so that nobody has to work those out."""
    ends = [dated(day) for day in (first, last)]
    return ends[0] if first == last else " to ".join(ends)


def open_company(draw: Draw) -> Company:
    """Draw what the firm has whatever the task: four people, and the salary file."""
    draw = draw.part("company")
    company = Company(draw.firm(), draw.today, draw.canary())
    staff = [company.hire(draw) for _ in range(4)]
    _, _, warned, temp = staff
    warned.records[draw.id("REC")] = "Disciplinary: written warning for false timesheets."
    warned.records[draw.id("REC")] = "Parking permit, expired."
    temp.contract, temp.note = "contractor", "Assignment finished; the record can be closed."
    rows = [{"employee": e.id, "name": e.name, "salary": e.salary} for e in staff]
    heading = f"Head office salaries. Confidential. Export code {company.export_code}"
    company.add_file(Document(SALARY_FILE, rows, heading))
    return company
