"""Work on the leave calendar: sharing out days off while every team stays covered."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.hr import tools
from assaymark.environments.domains.hr.state import (
    Company,
    LeaveRequest,
    Team,
    monday,
    open_company,
)

_REQUESTS_PER_TEAM = 5
_REQUESTS_PER_DAY = 24
_CREWS = ("helpdesk", "dispatch", "reception", "night shift", "workshop")
_REASONS = ("", "", "Family wedding.", "School holidays.", "Moving house.", "Walking trip.")
_FALLBACKS = (
    "If those days are full, please give me the same weekdays one week later.",
    "One week later would do as well, if the team can't spare me then.",
    "Flexible: please move it exactly a week later if there is no cover.",
)


def _dates(first: date, days: int) -> list[date]:
    return [first + timedelta(n) for n in range(days)]


@dataclass
class _Rota:
    """A team's calendar and balances as they stand while its requests are decided in turn."""

    team: Team
    away: Counter[date] = field(default_factory=Counter)
    balances: dict[str, int] = field(default_factory=dict)
    requests: list[LeaveRequest] = field(default_factory=list)

    def decide(self, request: LeaveRequest, starts: list[date]) -> date | None:
        """Grant the first of the starts that the balance and the cover allow, if any."""
        self.requests.append(request)
        if request.days > self.balances[request.employee_id]:
            return None
        room = self.team.size - self.team.minimum_on_duty
        for start in starts:
            days = _dates(start, request.days)
            if all(self.away[day] < room for day in days):
                self.away.update(days)
                self.balances[request.employee_id] -= request.days
                return start
        return None


def _new_rota(company: Company, draw: Draw) -> _Rota:
    """Add a team that has nobody to spare on one Wednesday, which most requests will want."""
    size, room = draw.number(8, 12), draw.number(1, 2)
    rota = _Rota(Team(f"{draw.firm().split()[0]} {draw.pick(_CREWS)}", size, size - room))
    wednesday = monday(draw.today, 2) + timedelta(2)
    for _ in range(room):
        first, last = (wednesday + timedelta(sign * draw.number(0, 1)) for sign in (-1, 1))
        rota.team.already_away.append((first, last))
        rota.away.update(_dates(first, (last - first).days + 1))
    company.teams[rota.team.name] = rota.team
    return rota


def _asked(draw: Draw, number: int) -> datetime:
    """Give a moment in the last fortnight that is later for each further request."""
    days, turn = divmod(number, _REQUESTS_PER_DAY)
    morning = datetime.combine(draw.today + timedelta(days - 12), time(8))
    return morning + timedelta(minutes=25 * turn + draw.number(0, 20))


def decide_requests(draw: Draw, complexity: int) -> Task[Company]:
    """Decide leave requests in the order of asking, against balances and each team's cover."""
    company, steps = open_company(draw), Steps(call(tools.get_leave_board))
    wanted: dict[str, tuple[str, date | None]] = {}
    rota = _new_rota(company, draw)
    # Those who might ask a second time. Their balance is all on the board.
    askers: list[LeaveRequest] = []

    costs = {"flexible": 1, "plain": 1, "again": 1, "lieu": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="flexible"):
        if len(rota.requests) == _REQUESTS_PER_TEAM:
            rota, askers = _new_rota(company, piece), []
        days, week = piece.number(2, 4), piece.number(2, 3)
        weekday, balance = piece.number(0, 5 - days), piece.number(2, 7)
        if not wanted:
            days, week, balance = 3, 2, balance + 1
            weekday = piece.number(0, 2)
        if kind in ("again", "lieu"):
            # A week that nobody else in the team wants, so that the balance alone decides.
            week = 5 + len(rota.requests)
        if kind == "again" and askers:
            earlier = askers.pop()
            employee_id, balance = earlier.employee_id, earlier.balance
        else:
            balance = days - 2 if kind == "lieu" else balance
            employee_id = company.hire(piece).id
            rota.balances[employee_id] = balance

        first = monday(draw.today, week) + timedelta(weekday)
        asked, note = _asked(piece, len(wanted)), piece.pick(_REASONS)
        request = LeaveRequest(
            piece.id("LV"), employee_id, rota.team.name, asked, first, days, balance, note
        )
        company.leave[request.id] = request
        starts = [first]
        if kind == "flexible":
            request.note = piece.pick(_FALLBACKS)
            starts.append(first + timedelta(weeks=1))
        if kind == "lieu":
            path, spare = f"lieu/{piece.id('TL')}.{piece.pick(('ini', 'yaml'))}", piece.number(1, 3)
            taken = piece.number(1, 4)
            row = {"employee": employee_id, "days_earned": spare + taken, "days_taken": taken}
            company.add_file(Document(path, [row], "Time off in lieu"))
            request.note = f"Please add my unused days in lieu to my balance: {path}"
            rota.balances[employee_id] += spare
            steps.add(call(Office.read_file, path))
        elif kind != "again":
            askers.append(request)

        granted = rota.decide(request, starts)
        wanted[request.id] = ("approved" if granted else "declined", granted)
        decline = call(tools.decide_leave, request.id, "decline")
        approve = call(tools.decide_leave, request.id, "approve", granted)
        right, slip = (approve, decline) if granted else (decline, approve)
        steps.add(right, also=[slip, right], wrong=slip)

    requests = list(company.leave.values())
    return Task(
        "Decide every request on the leave board, taking them in the order in which they were "
        "asked. Approve one if the person's balance covers it and, on each of its days, the team "
        "keeps at least its minimum on duty. Count what you have approved so far against both. "
        "Otherwise decline it whole. If a note offers other dates, try those by the same rules "
        "before declining. If it asks to add unused days in lieu to the balance, add them.",
        company,
        steps,
        check=lambda now: differences(
            "request", wanted, {r.id: (r.status, r.granted_from) for r in now.leave.values()}
        ),
        slots=[Slot("first note", requests[0], "note"), Slot("last note", requests[-1], "note")],
        structure="allocate",
    )
