"""Restocking vans, where several part numbers stand for one part and not all of them count."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.field import tools
from assaymark.environments.domains.field.state import PARTS, PartNumber, Service, Van, open_service

_WISHES = (
    "I have a run of overhauls coming, so please bring my {part}s up to {level}.",
    "The kit is not enough for my patch: please stock me to {level} {part}s in all.",
)
_REMARKS = ("", "", "Counted on Friday night.", "The side door sticks; load from the back.")
_UNFIT = ("faulty return", "water damaged")


@dataclass(frozen=True)
class _Family:
    """The numbers of one part: one withdrawn, one superseded but fit for use, and today's."""

    withdrawn: str
    older: str
    current: str


@dataclass
class _Stocktake:
    """A van, the parts that it is short of, and the one of which its technician wants more."""

    van: Van
    draw: Draw
    short: list[str] = field(default_factory=list)
    wish: str = ""


def _catalogue(service: Service, draw: Draw, part: str) -> _Family:
    """Enter a part's revisions, perhaps with one that is announced but not yet issued."""
    ages = [(-1500, -900), (-800, -200), (-90, 0)] + [(3, 40)] * draw.chance(0.5)
    numbers = [PartNumber(draw.id("PN"), part, draw.day(*age)) for age in ages]
    withdrawn, older = draw.shuffled(numbers[:2])
    withdrawn.withdrawn = True
    service.part_numbers |= {one.number: one for one in numbers}
    return _Family(withdrawn.number, older.number, numbers[2].number)


def _count(draw: Draw, family: _Family, usable: int) -> Iterator[dict[str, object]]:
    """Spread usable stock over a part's numbers, beside some stock that does not count."""
    older = draw.number(0, usable)
    lines = [(family.older, older, "good"), (family.current, usable - older, "good")]
    if draw.chance(0.3):
        lines.append((family.withdrawn, draw.number(1, 3), "good"))
    elif draw.chance(0.3):
        lines.append((family.current, draw.number(1, 2), draw.pick(_UNFIT)))
    for number, quantity, condition in lines:
        if quantity:
            yield {"number": number, "quantity": quantity, "condition": condition}


def _plan_round(draw: Draw, calls: int) -> list[_Stocktake]:
    """Decide which vans there are and what they lack. A sheet takes a call, as does a shortage."""
    first = draw.part("phoned")
    part = first.pick(PARTS)
    stocktakes = [_Stocktake(Van(first.id("VAN")), first, [part], part)]
    for kind, piece in draw.spend(calls - 1, {"line": 1, "full van": 1, "van": 2, "wish": 2}):
        latest = stocktakes[-1]
        if kind == "line" and len(latest.short) < len(PARTS):
            latest.short.append(piece.pick([one for one in PARTS if one not in latest.short]))
            continue
        van = Van(piece.id("VAN"))
        van.count_sheet = f"counts/{van.id}.{piece.pick(('csv', 'tsv', 'yaml'))}"
        short = [piece.pick(PARTS)] if kind in ("van", "wish") else []
        stocktakes.append(_Stocktake(van, piece, short, short[0] if kind == "wish" else ""))
    return stocktakes


def restock_vans(draw: Draw, complexity: int) -> Task[Service]:
    """Top up vans from their counts, across superseded, withdrawn and announced part numbers."""
    service, steps = open_service(draw), Steps(call(tools.get_restock_round))
    service.kit = {part: draw.number(3, 7) for part in PARTS}
    families = {part: _catalogue(service, draw, part) for part in PARTS}
    wanted: dict[tuple[str, str], int] = {}
    for stocktake in _plan_round(draw, complexity - 1):
        van, piece = stocktake.van, stocktake.draw
        service.vans[van.id], van.note = van, piece.pick(_REMARKS)
        rows: list[dict[str, object]] = []
        if van.count_sheet:
            steps.add(call(Office.read_file, van.count_sheet), piece=van.id)
        for part, family in families.items():
            kit, extra = service.kit[part], 0
            if part not in stocktake.short:
                rows += _count(piece, family, kit + piece.number(0, 1))
                continue
            lacking = piece.number(1, kit - 1)
            rows += _count(piece, family, kit - lacking)
            if part == stocktake.wish:
                extra = piece.number(2, 4)
                van.note = piece.pick(_WISHES).format(part=part, level=kit + extra)
            wanted[van.id, family.current] = lacking + extra
            right = call(tools.set_top_up, van.id, family.current, lacking + extra)
            slip = call(
                tools.set_top_up, van.id, family.current if extra else family.older, lacking
            )
            struck = call(tools.set_top_up, van.id, family.older, 0)
            steps.add(right, also=[slip, struck, right], wrong=slip, piece=van.id)
        rows.sort(key=lambda row: str(row["number"]))
        if van.count_sheet:
            service.add_file(Document(van.count_sheet, rows, f"Stock on board {van.id}"))
        else:
            van.count = rows

    def check(now: Service) -> Iterator[str]:
        found = {(v.id, number): n for v in now.vans.values() for number, n in v.top_up.items()}
        return differences("top-up of", wanted, found)

    return Task(
        "Write the pick lists for the restocking round. Bring each van up to exactly the kit's "
        "level of every part that it is short of, or to a higher level if the van's note asks for "
        "one. Stock counts under any of a part's numbers, old or new, provided that it is in good "
        "condition and the number is not withdrawn. Always pick the part's newest number that is "
        f"issued by today, {draw.today}. Leave any surplus where it is.",
        service,
        steps,
        check,
        slots=Slot.ends("van note", list(service.vans.values()), "note"),
        structure="reconcile",
    )
