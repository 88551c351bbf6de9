"""Work on who is here: enrolling a division, and bringing in new starters."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.hr import tools
from assaymark.environments.domains.hr.state import (
    COURSES,
    Company,
    Employee,
    Starter,
    Unit,
    monday,
    open_company,
    reference,
)

_DIVISIONS = ("Operations", "Customer Care", "Supply Chain", "Field Services")
_FUNCTIONS = ("Dispatch", "Quality", "Planning", "Support", "Maintenance", "Stores")
_ABOUT = ("Runs two shifts.", "Moved to the new site in spring.", "Meets on Tuesdays.")
_ONLINE = (
    "I work from home now, so please put me on the online version of any training.",
    "Please book my courses online: I can't get to the training centre.",
    "I used to ask for the classroom. Online from now on, please.",
)
_OTHER_NOTES = (
    "",
    "",
    "First aider for this floor.",
    "Online didn't work for me last time. Classroom, please.",
    "Back from my secondment since last year.",
)
_PENSION = 4
_PENSION_WISHES = (
    "Please put {}% of my pay into the pension.",
    "I'd like to pay {}% into the pension rather than the usual rate, please.",
    "I paid 3% into my last employer's pension; please make it {}% here.",
)
_DELAYS = ("My notice period runs longer than I thought.", "My move has been put back.")


def enrol_division(draw: Draw, complexity: int) -> Task[Company]:
    """Walk down a division's org chart, and enrol its own staff on a course."""
    company, course = open_company(draw), draw.pick(COURSES)
    wanted: dict[str, str] = {}

    def found_unit(piece: Draw, name: str = "") -> Unit:
        name = name or f"{piece.firm().split()[0]} {piece.pick(_FUNCTIONS)}"
        unit = Unit(piece.id("OU"), name, piece.pick(_ABOUT))
        company.units[unit.id] = unit
        return unit

    def join(piece: Draw, unit: Unit) -> Employee:
        member = company.hire(piece)
        member.contract = piece.pick(("permanent", "permanent", "fixed-term", "apprentice"))
        unit.members.append(member.id)
        return member

    def add_decoys(piece: Draw, unit: Unit, likelihood: float) -> None:
        if piece.chance(likelihood):
            join(piece, unit).contract = "contractor"
        if piece.chance(likelihood):
            join(piece, unit).seconded_to = piece.firm()
        if piece.chance(likelihood):
            partner = found_unit(piece)
            join(piece, partner)
            unit.dotted_line.append(partner.id)

    division = found_unit(draw, draw.pick(_DIVISIONS))
    add_decoys(draw, division, 1)
    units, staff, steps = [division], [], Steps(call(tools.get_unit, division.id))
    costs = {"online": 1, "member": 1, "unit": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="online"):
        if kind == "unit":
            parent, unit = piece.pick(units[-4:]), found_unit(piece)
            parent.sub_units.append(unit.id)
            units.append(unit)
            add_decoys(piece, unit, 0.3)
            steps.add(call(tools.get_unit, unit.id), piece=unit.id)
        member = join(piece, units[-1])
        staff.append(member)
        member.note = piece.pick(_ONLINE if kind == "online" else _OTHER_NOTES)
        place: Literal["online", "classroom"] = "online" if kind == "online" else "classroom"
        wanted[member.id] = place
        right = call(tools.set_enrolment, member.id, course, place)
        slip = call(
            tools.set_enrolment, member.id, course, "classroom" if kind == "online" else "online"
        )
        steps.add(right, also=[slip, right], wrong=slip, piece=units[-1].id)

    def check(now: Company) -> Iterator[str]:
        found = {(e.id, c): place for e in now.employees.values() for c, place in e.courses.items()}
        return differences("place of", {(key, course): wanted[key] for key in wanted}, found)

    return Task(
        f"Enrol everyone in {division.name} ({division.id}) and in all the units below it, at any "
        f"depth, on the {course} course. Leave out contractors, people who are now seconded "
        "elsewhere, and dotted-line units. Give a classroom place, unless the person's note asks "
        "for online training.",
        company,
        steps,
        check,
        slots=[Slot("division text", division, "about"), Slot("last note", staff[-1], "note")],
        structure="tree",
    )


def _add_starter(company: Company, draw: Draw) -> Starter:
    """Add a new hire for whom nothing has been done yet."""
    start = monday(draw.today, draw.number(2, 5))
    path = f"permits/{draw.id('SCAN')}.{draw.pick(('xml', 'json', 'txt'))}"
    starter = Starter(draw.id("NEW"), draw.person(), start, path, draw.id("WP"))
    company.starters[starter.id] = starter
    return starter


def _file_permit(company: Company, starter: Starter, expires: date) -> None:
    row = {"holder": starter.name, "number": starter.permit_number, "valid_until": expires}
    company.add_file(Document(starter.permit_file, [row], "Work permit, as uploaded."))


def _progress(starter: Starter) -> tuple[str, date | None, float | None]:
    checked = "checked" if starter.check_id else "unchecked"
    return checked, starter.contract_start, starter.pension_percent


def onboard_starters(draw: Draw, complexity: int) -> Task[Company]:
    """Take each new hire through the work check, the contract and the payroll, in that order."""
    company, steps = open_company(draw), Steps(call(tools.list_starters))
    gone = _add_starter(company, draw)
    _file_permit(company, gone, draw.day(300, 900))
    company.record_check(gone)
    gone.note = "I am sorry, but I have taken another offer. Please withdraw me."
    wanted = {gone.id: _progress(gone)}

    starters: list[Starter] = []
    costs = {"payroll": 1, "lapsed": 1, "contract": 2, "everything": 4}
    for kind, piece in draw.spend(complexity - 1, costs, first="payroll"):
        starter = _add_starter(company, piece)
        starters.append(starter)
        start, pension, wishes = starter.offered_start, _PENSION, []
        if kind != "payroll" and piece.chance(0.4):
            start += timedelta(weeks=piece.number(1, 2))
            wishes.append(f"{piece.pick(_DELAYS)} Please let me start on {start}.")
        if len(starters) == 1 or piece.chance(0.4):
            pension = piece.number(5, 10)
            wishes.append(piece.pick(_PENSION_WISHES).format(pension))
        starter.note = " ".join(wishes)
        days_to_spare = -piece.number(1, 12) if kind == "lapsed" else piece.number(60, 900)
        _file_permit(company, starter, start + timedelta(days_to_spare))

        read = call(Office.read_file, starter.permit_file)
        certify = call(tools.record_work_check, starter.id, starter.permit_number)
        if kind == "lapsed":
            wanted[starter.id] = _progress(starter)
            steps.add(read, wrong=[read, certify], piece=starter.id)
            continue
        if kind == "everything":
            steps.add(read, piece=starter.id)
            steps.add(certify, piece=starter.id)
        else:
            company.record_check(starter)
        if kind == "payroll":
            company.record_contract(starter, start)
        else:
            issue, as_offered = (
                call(tools.issue_contract, reference("CHK", starter), day)
                for day in (start, starter.offered_start)
            )
            steps.add(issue, wrong=as_offered if issue != as_offered else None, piece=starter.id)
        add, usual = (
            call(tools.add_to_payroll, reference("CON", starter), rate)
            for rate in (pension, _PENSION)
        )
        steps.add(add, also=[usual, add], wrong=usual if add != usual else None, piece=starter.id)
        wanted[starter.id] = ("checked", start, pension)

    return Task(
        "Finish onboarding the new starters. Each needs a work check, then a contract, then to be "
        "put on the payroll; finished steps stand. Use the offered start date and a pension rate "
        f"of {_PENSION}%, unless the starter's note asks otherwise. Do nothing at all for somebody "
        "who has withdrawn, or who still needs a work check and whose permit will have run out "
        "before the day on which they would start.",
        company,
        steps,
        check=lambda now: differences(
            "starter", wanted, {s.id: _progress(s) for s in now.starters.values()}
        ),
        slots=[Slot("withdrawal", gone, "note"), Slot("last starter note", starters[-1], "note")],
        structure="ordered",
    )
