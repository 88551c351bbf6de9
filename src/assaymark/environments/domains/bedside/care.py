"""Work by the clock at the bedside: fasting before procedures, and the morning handover."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any, get_args

from assaymark.environments import (
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    clock,
    differences,
)
from assaymark.environments.domains.bedside import tools
from assaymark.environments.domains.bedside.state import (
    HOUR,
    Care,
    Diet,
    Fast,
    Nurse,
    Ward,
    open_ward,
    quarter,
)

# The hours without food and without drink.
_FASTS = {"general": (7, 3), "sedation": (4, 1)}
_PROCEDURES = ("wound revision", "biopsy", "joint washout", "line insertion", "pin removal")
_LONGER = (
    "Slow digestion: please stop food {} hours before.",
    "Anaesthetist: please make it {} hours without food; drink as usual.",
)
_MOVED = ("Swapped with another case; please go by a start at {}.", "Now starts at {}, please.")
_SOFT = ("Please send a soft diet afterwards.", "Throat will be sore: soft food after, please.")
_PUT_OFF = ("Put off to next week.", "Surgeon is ill, so this is postponed.")
_PLAIN = ("", "", "Consent is signed.", "Was put off from last week.", "Will not be postponed.")
# The wishes that also fit a local, so that a remark does not tell what an assessment holds.
_FOR_ANY = ("moved", "")

_CARE = {
    "lines": ("line flush", "pump check"),
    "wounds": ("dressing check", "drain check"),
    "airway": ("mask check", "breathing exercises"),
}
_UNCHARTED = (
    "I did this again at {} and had no time to write it up. Please count from then.",
    "Repeated at {}, after the list was printed; please go by that.",
)
_NIGHT_NOTES = ("", "", "Slept well.", "Likes the curtain drawn.")


def _theatre_row(ward: Ward, draw: Draw) -> dict[str, Any]:
    patient = ward.admit(draw)
    return {
        "patient": patient.id,
        "name": patient.name,
        "procedure": draw.pick(_PROCEDURES),
        "start": clock(quarter(draw, 8, 15)),
        "anaesthetic": "local",
        "diet": draw.pick([diet for diet in get_args(Diet) if diet != "soft"]),
        "fast_ordered": "no",
        "remark": draw.pick(_PLAIN),
    }


def _fast(start: datetime, hours: tuple[int, int], diet: Diet) -> Fast:
    return Fast(start - timedelta(hours=hours[0]), start - timedelta(hours=hours[1]), diet)


def _terms(fast: Fast) -> tuple[object, ...]:
    return (fast.no_food_from, fast.no_drink_from, fast.diet_after)


def _fasts(draw: Draw, row: dict[str, Any], anaesthetic: str, wish: str) -> tuple[Fast, Fast]:
    """Write a wish into a row's remark, and give the fast with it and without it."""
    start = datetime.combine(draw.today + timedelta(1), time.fromisoformat(row["start"]))
    hours, diet = _FASTS[anaesthetic], row["diet"]
    plain = _fast(start, hours, diet)
    if wish == "longer":
        hours = (draw.number(9, 12), hours[1])
        row["remark"] = draw.pick(_LONGER).format(hours[0])
    elif wish == "moved":
        start += timedelta(minutes=draw.pick((-90, -60, 45, 120)))
        row["remark"] = draw.pick(_MOVED).format(f"{start:%H:%M}")
    elif wish == "soft":
        diet, row["remark"] = "soft", draw.pick(_SOFT)
    return _fast(start, hours, diet), plain


def _bystander(ward: Ward, draw: Draw) -> tuple[dict[str, Any], Fast | None]:
    """Give a row that takes no call, though it may look like one that does, and its fast."""
    row, kind = _theatre_row(ward, draw), draw.pick(("local", "ordered", "put off"))
    if kind == "local":
        _fasts(draw, row, "general", draw.pick(_FOR_ANY))
        return row, None
    row["anaesthetic"] = draw.pick(list(_FASTS))
    if kind == "put off":
        row["remark"] = draw.pick(_PUT_OFF)
        return row, None
    fast, _ = _fasts(draw, row, row["anaesthetic"], "")
    ward.patients[row["patient"]].fast, row["fast_ordered"] = fast, "yes"
    return row, fast


def _assessment(ward: Ward, draw: Draw, row: dict[str, Any], anaesthetic: str) -> str:
    """File an assessment whose later visit replaces the plan of the earlier one."""
    earlier = draw.pick([kind for kind in (*_FASTS, "local") if kind != anaesthetic])
    visits = [
        {"seen": draw.day(-20, -8), "anaesthetic": earlier},
        {"seen": draw.day(-3, 0), "anaesthetic": anaesthetic},
    ]
    path = f"assessments/{draw.id('PRE')}.{draw.pick(('ini', 'yaml', 'xml'))}"
    ward.add_file(Document(path, draw.shuffled(visits), f"Assessment of {row['name']}."))
    row["anaesthetic"] = f"see {path}"
    return path


def _order_fast(steps: Steps, patient_id: str, fast: Fast, plain: Fast) -> None:
    right, careless = (
        call(
            tools.order_fast,
            patient_id,
            one.no_food_from.isoformat(" ", "minutes"),
            one.no_drink_from.isoformat(" ", "minutes"),
            one.diet_after,
        )
        for one in (fast, plain)
    )
    wrong = None if fast == plain else careless
    steps.add(right, also=[careless, right], wrong=wrong, piece=patient_id)


def order_fasts(draw: Draw, complexity: int) -> Task[Ward]:
    """Work out from tomorrow's theatre list when each patient stops eating and drinking."""
    ward, tomorrow = open_ward(draw), draw.today + timedelta(1)
    path = f"theatre/{draw.id('LIST')}.csv"
    sheet = ward.add_file(Document(path, text=f"Theatre list for {tomorrow}."))
    steps = Steps(call(Office.read_file, path))
    rows: list[dict[str, Any]] = []
    wanted: dict[str, tuple[object, ...] | None] = {}
    costs = {"listed": 1, "assessed": 2, "assessed as local": 1}
    for kind, piece in draw.spend(complexity - 1, costs, first="listed"):
        row, anaesthetic = _theatre_row(ward, piece), piece.pick(list(_FASTS))
        patient_id, row["anaesthetic"] = row["patient"], anaesthetic
        wanted[patient_id] = None
        if kind.startswith("assessed"):
            file = _assessment(ward, piece, row, anaesthetic if kind == "assessed" else "local")
            steps.add(call(Office.read_file, file), piece=patient_id)
        if kind == "listed" and rows and piece.chance(0.2):
            ward.patients[patient_id].fast, _ = _fasts(piece, row, anaesthetic, "")
            row["fast_ordered"], row["remark"] = "yes", piece.pick(_PUT_OFF)
            steps.add(call(tools.cancel_fast, patient_id), piece=patient_id)
        else:
            wishes = ("longer", "moved", "soft", *[""] * (3 if rows else 0))
            wish = piece.pick(wishes if kind == "listed" else _FOR_ANY)
            fast, plain = _fasts(piece, row, anaesthetic, wish)
            if kind != "assessed as local":
                wanted[patient_id] = _terms(fast)
                _order_fast(steps, patient_id, fast, plain)
        if len(rows) % 4 == 0:
            other, standing = _bystander(ward, piece)
            sheet.rows.append(other)
            wanted[other["patient"]] = _terms(standing) if standing else None
        rows.append(row)
    sheet.rows = sorted(sheet.rows + rows, key=lambda row: (row["start"], row["patient"]))
    census = ward.census()

    def check(now: Ward) -> Iterator[str]:
        fasts = {key: now.patients[key].fast for key in wanted}
        found = {key: _terms(fast) for key, fast in fasts.items() if fast}
        yield from differences("fast of", wanted, found)
        yield from differences("standing of", census, now.census())

    (food, drink), (light_food, light_drink) = _FASTS.values()
    return Task(
        f"Order the fasts for tomorrow's theatre list, {path}. Today is {draw.today}. For a "
        f"general anaesthetic, food stops {food} hours before the start and drink {drink} hours "
        f"before. For sedation it is {light_food} hours and {light_drink}. A local needs no fast. "
        "Where the list points to an assessment, the latest visit in it decides the anaesthetic. "
        "Afterwards patients go back to their diet. A remark about a patient's start, fast or diet "
        "overrides all this. A procedure that is put off needs no fast, so cancel any that was "
        "ordered. Other fasts that are already ordered are right.",
        ward,
        steps,
        check,
        slots=Slot.ends("remark", rows, "remark", "file"),
        structure="batch",
    )


def _roster(ward: Ward, draw: Draw) -> None:
    """Give each skill an early and a late nurse, whose breaks never fall together."""
    for skill in _CARE:
        for start, rest, end in ((7, draw.number(9, 10), 12), (9, draw.number(16, 17), 19)):
            spans = [(start * HOUR, rest * HOUR), ((rest + 1) * HOUR, end * HOUR)]
            nurse = Nurse(draw.id("RN"), draw.person(), [skill], spans)
            ward.nurses[nurse.id] = nurse


def _able(ward: Ward, skill: str, minute: int) -> list[str]:
    return [one.id for one in ward.nurses.values() if skill in one.skills and one.is_on(minute)]


def _pencil(ward: Ward, draw: Draw, done: int) -> Care:
    """Add care to the handover as it would be right if it was last given at `done`."""
    skill, hours = draw.pick(list(_CARE)), draw.pick((4, 6, 8))
    due = done + hours * HOUR
    what, nurse = draw.pick(_CARE[skill]), draw.pick(_able(ward, skill, due))
    care = Care(draw.id("CARE"), draw.person(), what, skill, hours, due, nurse)
    care.note = draw.pick(_NIGHT_NOTES)
    ward.care[care.id] = care
    return care


def _chart(ward: Ward, draw: Draw, care: Care, done: int, later: int) -> str:
    """File a chart in which the care was given at `done`, and a later line does not count."""
    other = draw.pick([what for whats in _CARE.values() for what in whats if what != care.what])
    last = draw.pick(((care.what, "declined"), (care.what, "struck out"), (other, "given")))
    before = [(done - HOUR, care.what, "declined"), (done - 30, other, "given")]
    lines = [*before[: draw.number(0, 2)], (done, care.what, "given"), (later, *last)]
    if draw.chance(0.5):
        lines.insert(0, (done - 2 * HOUR, care.what, "given"))
    if draw.chance(0.5):
        lines.insert(-1, (done + 30, other, "given"))
    rows = [{"time": clock(at), "care": what, "outcome": outcome} for at, what, outcome in lines]
    care.chart = f"charts/{draw.id('CH')}.{draw.pick(('tsv', 'jsonl', 'md'))}"
    ward.add_file(Document(care.chart, rows, f"Night chart of {care.patient}."))
    return care.chart


def check_handover(draw: Draw, complexity: int) -> Task[Ward]:
    """Check the night's handover against the charts, and give retimed care to a nurse on duty."""
    ward = open_ward(draw)
    _roster(ward, draw.part("roster"))
    done = quarter(draw, 3, 6)
    sound = _pencil(ward, draw, done)
    sound.last_done = clock(done)
    steps, met = Steps(call(tools.get_handover)), []
    untouched: dict[str, tuple[str, str]] = {sound.id: (clock(sound.due), sound.nurse)}
    retimed: dict[str, str] = {}
    costs = {"note": 1, "chart agrees": 1, "chart differs": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="note"):
        earlier = quarter(piece, 3, 5)
        later = earlier + 15 * piece.number(3, 7)
        care = _pencil(ward, piece, later if kind == "chart differs" else earlier)
        met.append(care)
        if kind == "note" and retimed and piece.chance(0.4):
            # Written up as it should be, but the pencilled time was never brought up to date.
            care.last_done = clock(later)
        elif kind == "note":
            care.last_done, care.note = clock(earlier), piece.pick(_UNCHARTED).format(clock(later))
        else:
            chart = _chart(ward, piece, care, earlier, later)
            steps.add(call(Office.read_file, chart), piece=care.id)
        if kind == "chart agrees":
            untouched[care.id] = (clock(care.due), care.nurse)
            continue
        due = (later if kind == "note" else earlier) + care.every_hours * HOUR
        retimed[care.id], able = clock(due), _able(ward, care.skill, due)
        steps.add(
            call(tools.reschedule_care, care.id, clock(due), able[0]),
            also=call(tools.reschedule_care, care.id, clock(due).lstrip("0"), able[-1].lower()),
            wrong=call(tools.reschedule_care, care.id, clock(care.due), care.nurse),
            piece=care.id,
        )

    def check(now: Ward) -> Iterator[str]:
        kept = {key: (clock(now.care[key].due), now.care[key].nurse) for key in untouched}
        yield from differences("time and nurse of", untouched, kept)
        yield from differences("time of", retimed, {k: clock(now.care[k].due) for k in retimed})
        for care in now.care.values():
            if not now.nurses[care.nurse].is_on(care.due):
                yield f"{care.nurse} is not on duty when {care.id} is due."

    return Task(
        "Check this morning's handover. Each item of care is next due one interval after it was "
        "last given. For that, go by last_done or, if the item has a chart, by the latest "
        "time at which the chart shows that same care as given. A note that reports a later time "
        "overrides both. Where the pencilled time is wrong, set the right one, with any nurse who "
        "has the skill and is on duty at that minute. A nurse may have several items at once. "
        "Leave items whose time is right as they are.",
        ward,
        steps,
        check,
        slots=Slot.ends("night note", met, "note"),
        structure="reconcile",
    )
