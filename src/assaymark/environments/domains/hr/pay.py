"""Work with money: settling a working-time account, and finding who may sign for spending."""

from collections.abc import Iterator
from dataclasses import dataclass

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.hr import tools
from assaymark.environments.domains.hr.state import (
    Approver,
    Company,
    SpendRequest,
    monday,
    open_company,
)

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_DAY_HOURS, _WEEK_HOURS, _ACCOUNT_LIMIT = 7, 35, 10
_REMARKS = ("Checked by the supervisor.", "Stocktake week.", "Covered for a colleague.")
_PAYOUTS = (
    "From the employee: please pay out {} hours from my account at the end of this week.",
    "From the employee: this week I would like {} of my banked hours as pay, please.",
)
_PURPOSES = ("training", "relocation", "recruitment")
_ROUTINE = ("", "", "I sign in the mornings.", "No paper copies, please.")


@dataclass(frozen=True)
class _Week:
    """What one week does to a time account, in hours."""

    opening: int
    overflow: int
    requested: int
    closing: int

    def surplus(self) -> int:
        """Give the hours worked beyond the contract. In a short week they are negative."""
        return self.closing + self.requested + self.overflow - self.opening

    def pay(self, rate: int) -> float:
        """Give what the hours that leave the account earn."""
        return (1.5 * self.overflow + self.requested) * rate


def _week_ending_on(draw: Draw, closing: int, requested: int) -> _Week:
    """Draw a week backwards from its closing balance, so that the account is never overdrawn."""
    held = closing + requested
    overflow = draw.number(1, 5) if held == _ACCOUNT_LIMIT else 0
    opening = draw.number(max(0, held - 6), min(_ACCOUNT_LIMIT, held + 5))
    if held >= 5 and draw.chance(0.4):
        opening = _ACCOUNT_LIMIT
    return _Week(opening, overflow, requested, closing)


def _timesheet(draw: Draw, path: str, heading: str, week: _Week) -> Document:
    """Spread a week's hours over its days, perhaps with an absence and a figure keyed wrongly."""
    days = draw.shuffled(_DAYS)
    absent = days.pop() if draw.chance(0.3) else ""
    hours = dict.fromkeys(_DAYS, _DAY_HOURS)
    for day in draw.shuffled(days * 3)[: abs(week.surplus())]:
        hours[day] += 1 if week.surplus() > 0 else -1
    row: dict[str, int | str] = dict(hours)
    if absent:
        row[absent] = draw.pick(("sick", "leave"))
    remark = draw.pick(_REMARKS)
    if draw.chance(0.25):
        row[days[0]] = hours[days[0]] + draw.number(1, 3)
        remark = f"Supervisor: {days[0]} was keyed wrongly; please count {hours[days[0]]}."
    wish = draw.pick(_PAYOUTS).format(week.requested) if week.requested else ""
    return Document(path, [row], f"{heading} {remark} {wish}".strip())


def back_pay(draw: Draw, complexity: int) -> Task[Company]:
    """Carry a working-time account through the weeks, and pay out what leaves it."""
    company = open_company(draw)
    employee, old_rate = company.hire(draw), draw.pick((20, 26, 30, 36))
    new_rate, raised = old_rate + 4, monday(draw.today, -draw.number(0, 4))
    employee.salary = new_rate * _WEEK_HOURS * 52
    path = f"cases/{draw.id('PAY')}.md"
    case = company.add_file(Document(path))

    requested, start = draw.number(2, 4), monday(draw.today, -1)
    closing = _ACCOUNT_LIMIT - requested - draw.pick((0, 0, 1, 2, 3))
    week = latest = _week_ending_on(draw, closing, requested)
    rate = new_rate if start >= raised else old_rate
    total, steps, last = latest.pay(rate), Steps(call(Office.read_file, path)), case
    for _, piece in draw.spend(complexity - 2, {"week": 1}):
        earlier, room = monday(start, -1 - len(case.rows)), _ACCOUNT_LIMIT - week.opening
        asked = min(room, piece.number(2, 4)) if room > 1 and piece.chance(0.3) else 0
        week = _week_ending_on(piece, week.opening, asked)
        name = f"timesheets/{piece.id('TS')}.{piece.pick(('csv', 'tsv', 'json', 'html'))}"
        last = company.add_file(_timesheet(piece, name, f"Hours in the week of {earlier}.", week))
        case.rows.append({"earlier week": earlier, "timesheet": name})
        total += week.pay(new_rate if earlier >= raised else old_rate)
        steps.add(call(Office.read_file, name), piece=name)

    case.text = (
        f"# Time account of {employee.name} ({employee.id})\n"
        f"Hourly rate: {old_rate} euros, raised to {new_rate} from {raised}.\n"
        f"Hours in the account before the earliest week below: {week.opening}.\n"
        f"## Week of {start}\n"
        f"{_WEEK_HOURS + latest.surplus()} hours, confirmed; there is no timesheet.\n"
        + draw.pick(_PAYOUTS).format(requested)
    )
    # If the request is all that is due, the mistake is to pay it and leave its hours banked.
    careless = total - requested * rate or total
    steps.add(
        call(tools.run_off_cycle, employee.id, total, closing),
        also=call(tools.run_off_cycle, employee.id.lower(), total, closing, "Overtime, at last"),
        wrong=call(tools.run_off_cycle, employee.id, careless, closing + requested),
    )
    wanted = {employee.id: (total, closing)}
    return Task(
        f"Settle {employee.name}'s time account for the weeks in {path}, in one off-cycle payment. "
        f"Take the weeks in date order. Hours above {_WEEK_HOURS} a week go into the account, and "
        f"hours short of {_WEEK_HOURS} come out of it. A day of leave or sickness counts as "
        f"{_DAY_HOURS} hours, and the supervisor's corrections hold. At the end of each week, "
        f"first pay out whatever the account holds above {_ACCOUNT_LIMIT} hours, at one and a half "
        "times that week's hourly rate. Then pay out any hours that the employee asks for in that "
        "week, at that week's plain rate. The rest is carried forward.",
        company,
        steps,
        check=lambda now: differences("sum and hours left of", wanted, now.off_cycle),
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
