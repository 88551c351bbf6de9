"""Work with money: back pay for overtime, and finding who may sign for spending."""

from collections.abc import Iterator

from assaymark.environments import Document, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.hr import tools
from assaymark.environments.domains.hr.state import (
    Approver,
    Company,
    SpendRequest,
    monday,
    open_company,
)

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_PAID_HOURS, _FULL_WEEK = 35, 40
_REMARKS = ("Checked by the supervisor.", "Stocktake week.", "Covered for a colleague.")
_PURPOSES = ("training", "relocation", "recruitment")
_ROUTINE = ("", "", "I sign in the mornings.", "No paper copies, please.")


def _extra_pay(hours: int, rate: int) -> float:
    """Give what a week's hours earn beyond those that the monthly run has paid."""
    overtime = max(0, hours - _FULL_WEEK)
    return (hours - overtime - _PAID_HOURS + 1.5 * overtime) * rate


def _timesheet(draw: Draw, path: str, heading: str) -> tuple[Document, int]:
    """Write a week's timesheet, and give with it the hours that were really worked."""
    hours = {day: draw.pick((7, 7, 8, 8, 9, 10)) for day in _DAYS}
    sheet = Document(path, [dict(hours)], f"{heading} {draw.pick(_REMARKS)}")
    if draw.chance(0.3):
        day = draw.pick(_DAYS)
        sheet.rows[0][day] += draw.number(1, 3)
        sheet.text = f"{heading} Supervisor: {day} was keyed wrongly; please count {hours[day]}."
    return sheet, sum(hours.values())


def back_pay(draw: Draw, complexity: int) -> Task[Company]:
    """Work out unpaid overtime from weekly timesheets, and pay it in one off-cycle run."""
    company = open_company(draw)
    employee, rate = company.hire(draw), draw.pick((20, 30, 40))
    employee.salary = rate * _PAID_HOURS * 52
    hours, banked = draw.number(45, 50), draw.number(2, 4)
    path = f"cases/{draw.id('PAY')}.md"
    case = company.add_file(Document(path))
    case.text = (
        f"# Back pay for {employee.name} ({employee.id})\n"
        f"Hourly rate: {rate} euros, the same in every week.\n"
        f"Week of {monday(draw.today, -1)}: {hours} hours, confirmed; there is no timesheet.\n"
        f"From the employee: please leave {banked} of that week's time-and-a-half hours unpaid. "
        "I have taken them as time off."
    )
    steps, last = Steps(call(tools.read_file, path)), case
    total = _extra_pay(hours - banked, rate)
    for _, piece in draw.spend(complexity - 2, {"week": 1}):
        week = monday(draw.today, -2 - len(case.rows))
        name = f"timesheets/{piece.id('TS')}.{piece.pick(('csv', 'tsv', 'json', 'html'))}"
        last, worked = _timesheet(piece, name, f"Hours in the week of {week}.")
        company.add_file(last)
        case.rows.append({"earlier week": week, "timesheet": name})
        total += _extra_pay(worked, rate)
        steps.add(call(tools.read_file, name), piece=name)
    steps.add(
        call(tools.run_off_cycle, employee.id, total),
        also=call(tools.run_off_cycle, employee.id.lower(), total, "Overtime, with apologies"),
        wrong=call(tools.run_off_cycle, employee.id, total + 1.5 * banked * rate),
    )
    return Task(
        f"Pay {employee.name} the back pay for the weeks in {path}, in one off-cycle payment. The "
        f"first {_PAID_HOURS} hours of each week have been paid. Further hours up to {_FULL_WEEK} "
        f"a week earn the hourly rate, and hours beyond {_FULL_WEEK} earn one and a half times it. "
        "Follow the supervisor's corrections, and leave out what the employee asks us not to pay.",
        company,
        steps,
        check=lambda now: differences("paid to", {employee.id: total}, now.off_cycle),
        slots=[Slot("case text", case, "text", "file"), Slot("last sheet", last, "text", "file")],
        structure="gather",
        one_shot=True,
    )


def _able_approver(company: Company, draw: Draw, amount: int, director: str) -> Approver:
    """Add a manager who is in today and may sign the sum, if only just."""
    manager = company.hire(draw)
    limit = amount + draw.pick((0, 500, 2_000, 10_000))
    away = draw.pick(((-9, -1), (-20, -12), (1, 6), (14, 25)))
    first, last = (draw.day(days, days) for days in away)
    note = draw.pick(_ROUTINE)
    made = Approver(manager.id, manager.name, limit, first, last, director, director, note)
    company.approvers[made.id] = made
    return made


def _pass_on(draw: Draw, one: Approver, request: SpendRequest, onward: str, other: str) -> None:
    """Make a manager unable to sign, so that the rules lead to `onward` and a slip to `other`."""
    reason = draw.pick(("away", "limit", "away and limit", "special deputy"))
    if "limit" in reason:
        one.limit = request.amount - draw.pick((50, 250, 1_000))
    if reason == "limit":
        one.deputy, one.refers_to = other, onward
        return
    one.away_from, one.away_until = draw.day(-4, 0), draw.day(0, 4)
    one.deputy, one.refers_to = onward, other
    if reason == "special deputy":
        one.deputy = other
        one.note = f"While I am away, please take {request.purpose} requests to {onward}."
    elif draw.chance(0.3):
        unrelated = draw.pick([purpose for purpose in _PURPOSES if purpose != request.purpose])
        one.note = f"While I am away, please take {unrelated} requests to {other}."


def find_approver(draw: Draw, complexity: int) -> Task[Company]:
    """Follow absences and signing limits to the manager who can approve, and route a request."""
    company = open_company(draw)
    request = SpendRequest(draw.id("SR"), draw.pick(_PURPOSES), draw.number(30, 180) * 50)
    company.spend_requests[request.id] = request
    director = _able_approver(company, draw, 100_000, "nobody").id

    route: list[Approver] = []
    steps = Steps()
    for _, piece in draw.spend(complexity - 1, {"manager": 1}):
        manager = _able_approver(company, piece, request.amount, director)
        if route:
            decoy = _able_approver(company, piece, request.amount, director)
            decoy.note = f"Please charge anything that I sign to {piece.id('BUD')}."
            _pass_on(piece, route[-1], request, manager.id, decoy.id)
        route.append(manager)
        steps.add(call(tools.get_approver, manager.id))

    signer, budgets = route[-1], draw.part("budgets")
    usual = draw.id("BUD")
    codes = {purpose: budgets.id("BUD") for purpose in budgets.shuffled(_PURPOSES)}
    listed = ", ".join(f"{purpose} to {code}" for purpose, code in codes.items())
    signer.note = f"On requests that I sign, please charge {listed}."
    code = codes[request.purpose]
    steps.add(
        call(tools.route_request, request.id, signer.id, code),
        also=call(tools.route_request, request.id, signer.id, code.lower(), "For signature."),
        wrong=call(tools.route_request, request.id, signer.id, usual),
    )
    wanted = {request.id: (signer.id, code)}

    def check(now: Company) -> Iterator[str]:
        found = {r.id: (r.routed_to or None, r.budget_code) for r in now.spend_requests.values()}
        return differences("routing of", wanted, found)

    return Task(
        f"Route {request.id}, a {request.purpose} request for {request.amount} euros, to the "
        f"manager who can sign it today, {draw.today}. Begin with {route[0].name} ({route[0].id}). "
        "If a manager is away today, whatever their limit, go to whomever their note names for "
        "this kind of request, or else to their deputy. If they are in but the sum is above their "
        "limit, go to the person to whom they refer. Go on so until somebody is in and may sign. "
        f"Charge {usual}, unless the signer's note asks for another budget.",
        company,
        steps,
        check,
        slots=[Slot("first manager", route[0], "note"), Slot("signer", signer, "note")],
        structure="chain",
        one_shot=True,
    )
