"""Tracing a lost consignment. Units are reused, so only the time tells which scan concerns it."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.logistics import tools
from assaymark.environments.domains.logistics.state import (
    Consignment,
    Forwarder,
    Scan,
    Unit,
    open_forwarder,
)

_KINDS = ("CAGE", "PLT", "TRL")
_CORRECTIONS = (
    "Depot: the scan at {at:%H:%M} picked up the wrong label. Please read {right} for {wrong}.",
    "Shift lead: {wrong} was keyed by mistake at {at:%H:%M}; please take it as {right}.",
)
_REMARKS = ("", "", "", "Label reprinted.", "Due for its yearly check.")


def _new_unit(forwarder: Forwarder, draw: Draw) -> Unit:
    unit = Unit(draw.id(draw.pick(_KINDS)))
    forwarder.units[unit.id] = unit
    return unit


def _elsewhere(forwarder: Forwarder, draw: Draw, at: datetime) -> str:
    """Give a place where other freight went: a bay, or a unit that leads on to one."""
    if draw.chance(0.5):
        return draw.id("BAY")
    unit = _new_unit(forwarder, draw)
    unit.scans.append(Scan(at + timedelta(minutes=draw.number(20, 150)), draw.id("BAY")))
    return unit.id


def _record_scans(
    forwarder: Forwarder, draw: Draw, unit: Unit, entered: datetime, true: Scan
) -> None:
    """Hide the scan that moved the consignment among the unit's other uses."""
    before = entered - timedelta(minutes=draw.number(5, 200))
    after = true.at + timedelta(minutes=draw.number(15, 200))
    # The number of scans on either side varies, so that the true one is not always the middle.
    times = draw.pick(([before], [after], [before, after], [after, after + timedelta(hours=3)]))
    scans = [true, *(Scan(at, _elsewhere(forwarder, draw, at)) for at in times)]
    if draw.chance(0.3):
        at = entered + timedelta(minutes=draw.number(5, 25))
        scans.append(Scan(at, _elsewhere(forwarder, draw, at), void=True))
    unit.scans, unit.note = draw.shuffled(scans), draw.pick(_REMARKS)


def _correct(draw: Draw, scan: Scan, wrong: str) -> str:
    """Make a scan show the wrong place, and give the note that puts it right."""
    right, scan.emptied_into = scan.emptied_into, wrong
    return draw.pick(_CORRECTIONS).format(at=scan.at, right=right, wrong=wrong)


def trace_consignment(draw: Draw, complexity: int) -> Task[Forwarder]:
    """Follow a lost consignment by time through reused cages and trailers, to the bay it is in."""
    forwarder = open_forwarder(draw)
    goods = Consignment(draw.id("CNS"), "general", draw.number(8, 60), "Missing in the network.")
    forwarder.consignments[goods.id] = goods
    last_seen = datetime.combine(draw.day(-30, -28), time(draw.number(6, 20), draw.number(0, 59)))
    trail, entered, steps = [_new_unit(forwarder, draw)], last_seen, Steps()
    bay, misread = draw.id("BAY"), draw.id("BAY")
    for _, piece in draw.spend(complexity - 1, {"unit": 1}):
        unit, is_last = trail[-1], len(trail) == complexity - 1
        steps.add(call(tools.get_scans, unit.id))
        true = Scan(entered + timedelta(minutes=piece.number(30, 150)), bay)
        _record_scans(forwarder, piece, unit, entered, true)
        if not is_last:
            trail.append(_new_unit(forwarder, piece))
            true.emptied_into = trail[-1].id
        notes = []
        if is_last or piece.chance(0.2):
            wrong = misread if is_last else _elsewhere(forwarder, piece, true.at)
            notes.append(_correct(piece, true, wrong))
        # Other scans are corrected too, so that a correction does not mark the way.
        if is_last or piece.chance(0.2):
            other = piece.pick([one for one in unit.scans if one is not true and not one.void])
            notes.append(_correct(piece, other, _elsewhere(forwarder, piece, other.at)))
        unit.note = " ".join(piece.shuffled(notes)) or unit.note
        entered = true.at

    steps.add(
        call(tools.order_search, goods.id, bay),
        also=call(tools.order_search, goods.id, bay.lower(), "One carton, with our label."),
        wrong=call(tools.order_search, goods.id, misread),
    )

    def check(now: Forwarder) -> Iterator[str]:
        yield from differences("search for", {goods.id: bay}, now.searches)
        sought = now.consignments[goods.id]
        if sought.abandoned or sought.goods_class != "general":
            yield f"{goods.id} was abandoned or given another class"

    return Task(
        f"{goods.id} is lost. It was last seen going into {trail[0].id} on "
        f"{last_seen:%Y-%m-%d at %H:%M} UTC. Freight that goes into a handling unit stays there "
        "until the unit is next emptied, and at that moment goes where the scan says. Void scans "
        "count for nothing, and a correction in a unit's note overrides the scan that it names. "
        "Follow the consignment until it is put down in a bay, and order a search of that bay.",
        forwarder,
        steps,
        check,
        slots=Slot.ends("unit note", trail, "note"),
        structure="chain",
        one_shot=True,
    )
