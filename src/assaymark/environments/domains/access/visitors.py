"""Work on the visitor book: finding each visit an escort who is cleared, on duty and free."""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, weekday_from
from assaymark.environments.domains.access import tools
from assaymark.environments.domains.access.state import Hours, Shift, Site, Visit, open_site, span

_LANGUAGES = ("French", "German", "Japanese", "Polish", "Portuguese", "Spanish")
_WISHES = (
    "My English is poor. Please give me an escort who speaks {}.",
    "Please find somebody with {} to take me round; I need it for the technical terms.",
)
_REMARKS = ("", "", "Coming by train.", "I will bring a laptop.", "Second visit this year.")
_FIRMS = ("norvale", "tessmark", "oakhollow", "brightquay", "pellingford")
_STOPS = ("Test hall", "Design office", "Packing line", "Control room", "Showroom")
_ESCORTS_A_DAY, _VISITS_EACH = 3, 2


def _open_day(site: Site, draw: Draw, staff: list[tuple[str, int, str]]) -> str:
    """Put some of the staff on duty, on the next weekday that has no rota yet."""
    last = date.fromisoformat(max(site.rota)) if site.rota else site.today
    day = weekday_from(last + timedelta(1))
    shifts = site.rota[str(day)] = []
    for badge_id, level, language in draw.shuffled(staff)[:_ESCORTS_A_DAY]:
        start = draw.number(8, 11)
        shifts.append(Shift(badge_id, (start, start + draw.number(6, 7)), level, language))
    return str(day)


def _book(site: Site, draw: Draw, day: str, hours: Hours, level: int) -> Visit:
    name = draw.person()
    email = draw.address(name, draw.pick(_FIRMS))
    visit = Visit(draw.id("VIS"), name, email, day, hours, level, draw.pick(_REMARKS))
    site.visits[visit.id] = visit
    return visit


def _agenda(draw: Draw, visit: Visit) -> Document:
    """Write a tour of two stops, only one of which may need the visit's level."""
    (first, last), stops = visit.hours, draw.shuffled(_STOPS)
    levels = draw.shuffled([visit.level, draw.number(1, visit.level)])
    rows = [
        {"from": f"{first:02}:00", "until": f"{first:02}:30", "stop": stops[0], "level": levels[0]},
        {"from": f"{first:02}:30", "until": f"{last:02}:00", "stop": stops[1], "level": levels[1]},
    ]
    path = f"agendas/{draw.id('AG')}.{draw.pick(('html', 'yaml', 'md'))}"
    return Document(path, rows, f"Agenda for {visit.visitor}, {visit.day}.")


def _faults(site: Site, languages: dict[str, str], cancelled: str) -> Iterator[str]:
    """Say which rules the escorts break, so that any sound plan passes."""
    busy: dict[tuple[str, str, int], str] = {}
    for visit in site.visits.values():
        shift = next((s for s in site.rota[visit.day] if s.badge_id == visit.escort), None)
        if visit.id == cancelled:
            if shift:
                yield f"{visit.id} is cancelled, and has an escort"
            continue
        if shift is None:
            yield f"{visit.id} has no escort"
            continue
        if visit.hours[0] < shift.hours[0] or visit.hours[1] > shift.hours[1]:
            yield f"{visit.id}: its escort is not on duty for all of {span(visit.hours)}"
        if shift.level < visit.level:
            yield f"{visit.id}: its escort is not cleared for level {visit.level}"
        if languages.get(visit.id, shift.also_speaks) != shift.also_speaks:
            yield f"{visit.id}: its escort speaks no {languages[visit.id]}"
        for hour in range(*visit.hours):
            if (other := busy.setdefault((visit.escort, visit.day, hour), visit.id)) != visit.id:
                yield f"{visit.id}: its escort is with {other} at {hour:02}:00"


def assign_escorts(draw: Draw, complexity: int) -> Task[Site]:
    """Give overlapping visits their escorts, by any plan that fits shifts, levels and languages."""
    site, steps = open_site(draw), Steps(call(tools.get_visitor_book))
    staff = [
        (site.add_badge(draw).id, 2 + number % 3, language)
        for number, language in enumerate(draw.shuffled(_LANGUAGES))
    ]
    day = _open_day(site, draw, staff)
    cancelled = _book(site, draw, day, (11, 12), 1)
    cancelled.note = "I am sorry, but I have to cancel. Please don't keep anyone free for me."
    languages: dict[str, str] = {}

    costs = {"language": 1, "plain": 1, "agenda": 2}
    for number, (kind, piece) in enumerate(draw.spend(complexity - 1, costs, first="language")):
        turn, place = divmod(number % (_ESCORTS_A_DAY * _VISITS_EACH), _ESCORTS_A_DAY)
        if number and not turn and not place:
            day = _open_day(site, piece, staff)
        # Each visit is drawn into its own three hours of one shift, so a plan always exists.
        shift, neighbour = site.rota[day][place], site.rota[day][place - 1]
        start = shift.hours[0] + 3 * turn + piece.number(0, 1)
        hours = (start, start + piece.number(1, 2))
        visit = _book(site, piece, day, hours, shift.level - piece.number(0, 1))
        if kind == "language":
            languages[visit.id] = shift.also_speaks
            visit.note = piece.pick(_WISHES).format(shift.also_speaks)
        if kind == "agenda":
            visit.agenda = site.add_file(_agenda(piece, visit)).name
            steps.add(call(Office.read_file, visit.agenda), piece=visit.id)
        right = call(tools.assign_escort, visit.id, shift.badge_id)
        other = call(tools.assign_escort, visit.id, neighbour.badge_id)
        slip = other if kind == "language" else None
        steps.add(right, also=[other, right], wrong=slip, piece=visit.id)

    for shifts in site.rota.values():
        shifts.sort(key=lambda shift: shift.badge_id)
    return Task(
        "Give every visit in the visitor book an escort, unless the visitor has cancelled. The "
        "escort must be on duty for the whole visit, have at least its level (on an agenda, that "
        "of the highest stop), and speak any language that the visitor's note asks for. Nobody "
        "escorts two visits at once, but one may begin as another ends. Any plan that meets this "
        "will do.",
        site,
        steps,
        check=lambda now: [*_faults(now, languages, cancelled.id), *now.excess()],
        slots=Slot.ends("visitor note", list(site.visits.values()), "note"),
        structure="allocate",
    )
