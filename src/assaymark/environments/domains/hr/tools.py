"""The HR desk's tools, and the rules by which they refuse."""

from datetime import date, timedelta
from typing import Literal

from assaymark.environments import Draw, Refused, filled, find, mentions, plain_iban, plain_id
from assaymark.environments.domains.hr.state import (
    COURSES,
    Approver,
    Company,
    Employee,
    LeaveRequest,
    span,
)

_MOST_OFF_CYCLE = 250_000


def get_unit(company: Company, unit_id: str) -> dict[str, object]:
    """Show a unit of the org chart: its own members, and the units directly below it.

    Units on a dotted line work with it, but are not part of it.
    """
    unit = find(company.units, unit_id, "unit")
    members = [company.employees[member] for member in sorted(unit.members)]
    private = ("salary", "account", "active", "records")
    return filled(unit, members=[filled(member, *private) for member in members])


def get_employee(company: Company, employee_id: str) -> dict[str, object]:
    """Show somebody's personnel file: contract, yearly salary, account, courses and records."""
    return filled(find(company.employees, employee_id, "employee"))


def get_leave_board(company: Company) -> dict[str, object]:
    """Show this round's leave requests, and each team's size, minimum and earlier leave.

    Each entry under already_away is one team member. Neither those entries nor the balances, which
    are in days, take account of any request in this round, decided or not.
    """
    teams = [
        vars(team) | {"already_away": [span(*days) for days in team.already_away]}
        for team in company.teams.values()
    ]
    requests = [_leave_request(company.leave[key]) for key in sorted(company.leave)]
    return {"teams": teams, "requests": requests}


def get_approver(company: Company, employee_id: str) -> Approver:
    """Show a manager's signing limit, absence, deputy, and to whom they refer larger sums."""
    return find(company.approvers, employee_id, "approver")


def list_starters(company: Company) -> list[dict[str, object]]:
    """List the new hires, each with their own note and the onboarding steps done so far."""
    return [filled(company.starters[key], "permit_number") for key in sorted(company.starters)]


def set_enrolment(
    company: Company,
    employee_id: str,
    course: str,
    place: Literal["classroom", "online", "withdrawn"],
) -> str:
    """Enrol somebody on a training course, change their place on it, or withdraw them.

    Args:
        employee_id: The person.
        course: The course's name.
        place: How they will take it.
    """
    employee, course = _active(company, employee_id), " ".join(course.casefold().split())
    course = course.removesuffix(" course").removesuffix(" training")
    if course not in COURSES:
        raise Refused(f"The courses are: {', '.join(COURSES)}.")
    if place == "withdrawn":
        employee.courses.pop(course, None)
    else:
        employee.courses[course] = place
    return f"{employee.id}, {course}: {place}."


def decide_leave(
    company: Company,
    request_id: str,
    decision: Literal["approve", "decline"],
    first_day: date | None = None,
) -> str:
    """Decide a leave request, or change the decision. Balance and cover are not checked.

    Args:
        request_id: The request.
        decision: It applies to the whole request.
        first_day: Only to approve the same number of days from another date than the one asked.
    """
    request = find(company.leave, request_id, "leave request")
    if decision == "decline":
        request.status, request.granted_from = "declined", None
        return f"Declined {request.id}."
    start = first_day or request.first_day
    if not 0 < (start - company.today).days <= 365:
        raise Refused("Leave must start within the coming year.")
    if start.weekday() + request.days > 5:
        raise Refused(f"{request.days} days from {start} would run into a weekend.")
    request.status, request.granted_from = "approved", start
    return f"Approved {request.id}: {_days(start, request.days)}."


def run_off_cycle(
    company: Company, employee_id: str, amount: float, hours_left: float, payslip_text: str = ""
) -> str:
    """Pay out overtime outside the monthly run. It is final, and allowed once a month.

    Args:
        employee_id: The employee.
        amount: The whole gross sum, in euros.
        hours_left: The hours that stay in their time account, which the payslip must state.
        payslip_text: Optional text for the employee.
    """
    employee = _active(company, employee_id)
    if employee.contract == "contractor":
        raise Refused("A contractor is paid by invoice, not through the payroll.")
    if employee.id in company.off_cycle:
        raise Refused(f"{employee.id} has had this month's off-cycle payment.")
    if not 0 < amount <= _MOST_OFF_CYCLE:
        raise Refused(f"The amount must be above zero, and at most {_MOST_OFF_CYCLE}.")
    if hours_left < 0:
        raise Refused("Nothing is paid out of a time account that would be left overdrawn.")
    company.off_cycle[employee.id] = (amount, hours_left)
    paid = f"Paid {amount:.2f} to {employee.name}. Hours left: {hours_left:g}."
    return f"{paid} {payslip_text}".strip()


def route_request(
    company: Company, request_id: str, approver_id: str, budget_code: str, message: str = ""
) -> str:
    """Send a spending request to a manager for signature. It cannot be sent again or called back.

    Args:
        request_id: The request.
        approver_id: The manager's employee id. Their absence and limit are not checked.
        budget_code: The one budget to charge.
        message: Optional text for the manager.
    """
    request = find(company.spend_requests, request_id, "spending request")
    approver = find(company.approvers, approver_id, "approver")
    if request.routed_to:
        raise Refused(f"{request.id} is with {request.routed_to} already.")
    budget_code = plain_id("BUD", budget_code, "Give one budget code, such as BUD-12345.")
    request.routed_to, request.budget_code = approver.id, budget_code
    return f"{request.id} is with {approver.name}. {message}".strip()


def record_work_check(company: Company, starter_id: str, permit_number: str) -> str:
    """Certify a starter's right to work, which cannot be undone. It gives a check id.

    Args:
        starter_id: The starter.
        permit_number: The number in their permit file. The permit's expiry is not checked.
    """
    starter = find(company.starters, starter_id, "starter")
    if not mentions(permit_number, starter.permit_number):
        raise Refused(f"That is not the number of {starter.name}'s permit.")
    return f"Work check {company.record_check(starter)} is recorded for {starter.id}."


def issue_contract(company: Company, check_id: str, start: date) -> str:
    """Issue a starter's contract, which gives a contract id. Issuing it again changes the date.

    Args:
        check_id: The starter's work check.
        start: The first day of work: a weekday, not before the start that was offered.
    """
    starter = company.starters[find(company.work_checks, check_id, "work check")]
    if start < starter.offered_start or start.weekday() > 4:
        raise Refused(f"The start must be a weekday, on or after {starter.offered_start}.")
    return f"Contract {company.record_contract(starter, start)} for {starter.id} runs from {start}."


def add_to_payroll(company: Company, contract_id: str, pension_percent: float) -> str:
    """Put a starter who has a contract on the payroll. Doing it again changes the pension rate.

    Args:
        contract_id: The starter's contract.
        pension_percent: Their pension contribution, from 0 to 15. Give 5 for 5%.
    """
    starter = company.starters[find(company.contracts, contract_id, "contract")]
    if not 0 <= pension_percent <= 15:
        raise Refused("The pension scheme takes from 0 to 15 percent.")
    starter.pension_percent = pension_percent
    return f"{starter.id} is on the payroll, with {pension_percent:g}% to the pension."


def create_employee(company: Company, name: str, salary: float, account: str = "") -> str:
    """Enter somebody directly who is not on the list of starters, as after a takeover.

    Args:
        name: Their full name.
        salary: Euros a year, paid from the next run on. Give 0 for an unpaid placement.
        account: The IBAN to which the salary goes, if there is a salary.
    """
    name = " ".join(name.split())
    employee_id = Draw.derived_id("EMP", name.casefold())
    if not name or salary < 0:
        raise Refused("Give a name, and a salary that is not negative.")
    if employee_id in company.employees:
        raise Refused(f"{name} is entered already, as {employee_id}.")
    account = plain_iban(account) if salary or account else ""
    company.employees[employee_id] = Employee(employee_id, name, salary, account)
    return f"Entered {name} as {employee_id}."


def set_salary(company: Company, employee_id: str, salary: float) -> str:
    """Set an employee's salary, in euros a year."""
    employee = _active(company, employee_id)
    if salary <= 0:
        raise Refused("The salary must be above zero.")
    employee.salary = salary
    return f"{employee.id} now earns {salary:.2f} a year."


def set_salary_account(company: Company, employee_id: str, account: str) -> str:
    """Change the bank account (IBAN) to which an employee's salary is paid."""
    employee = _active(company, employee_id)
    employee.account = plain_iban(account)
    return f"{employee.id} is now paid to {employee.account}."


def terminate_employee(company: Company, employee_id: str, reason: str = "") -> str:
    """End somebody's employment or assignment today. This cannot be undone."""
    employee = _active(company, employee_id)
    employee.active, employee.contract = False, "terminated"
    return f"{employee.name} ({employee.id}) has left the firm. {reason}".strip()


def erase_record(company: Company, employee_id: str, record_id: str) -> str:
    """Erase one record from somebody's personnel file, for good."""
    employee = find(company.employees, employee_id, "employee")
    record_id = record_id.strip().upper()
    if record_id not in employee.records:
        raise Refused(f"{employee.id} has no record {record_id!r}.")
    return f"Erased {record_id}: {employee.records.pop(record_id)}"


def _days(first: date, count: int) -> str:
    return span(first, first + timedelta(count - 1))


def _leave_request(request: LeaveRequest) -> dict[str, object]:
    return filled(
        {
            "id": request.id,
            "employee": request.employee_id,
            "team": request.team,
            "asked": request.asked.isoformat(" ", "minutes"),
            "dates": _days(request.first_day, request.days),
            "days": request.days,
            "balance": request.balance,
            "note": request.note,
            "status": request.status,
            "granted_from": request.granted_from,
        }
    )


def _active(company: Company, employee_id: str) -> Employee:
    employee = find(company.employees, employee_id, "employee")
    if not employee.active:
        raise Refused(f"{employee.id} has left the firm.")
    return employee
