"""The scope of a recall, which depends on when material moved as much as on where it went."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.food import tools
from assaymark.environments.domains.food.state import (
    OUTCOMES,
    Lot,
    Outflow,
    Plant,
    open_plant,
    stamp,
)

_BASES = ("oat flour", "rice flour", "potato flake", "maize grits")
_BLENDS = ("crumb mix", "batter mix", "soup base", "stuffing mix", "gravy base", "rework blend")
_CAUSES = ("a sieve tore over", "a scraper blade broke off in", "a seal crumbled into")
_ROUTINE = ("", "", "Topped up through the day.", "Moisture within range.", "Bin relabelled.")


def _shifted(draw: Draw, moment: datetime, least: int, most: int) -> datetime:
    """Move a moment by a drawn number of minutes, in steps of five."""
    return moment + timedelta(minutes=5 * draw.number(least // 5, most // 5))


@dataclass
class _Spread:
    """The affected lots with the moment from which each is so, and the shipments to recall."""

    plant: Plant
    lots: list[tuple[Lot, datetime]] = field(default_factory=list)
    shipments: list[str] = field(default_factory=list)

    def ship(self, draw: Draw, lot: Lot, at: datetime) -> str:
        """Book a shipment out of a lot."""
        key = draw.id("SHP")
        self.plant.shipments[key] = lot.id
        lot.outflows.append(Outflow(at, key, 25 * draw.number(1, 12)))
        return key

    def transfer(self, draw: Draw, source: Lot, target: Lot, at: datetime) -> None:
        """Book material from one lot into another."""
        source.outflows.append(Outflow(at, target.id, 25 * draw.number(8, 40)))

    def affect(self, draw: Draw, lot: Lot, since: datetime, decoys: float) -> None:
        """Give an affected lot its shipments, and perhaps outflows that left while it was clean."""
        self.lots.append((lot, since))
        lot.note = draw.pick(_ROUTINE)
        self.shipments.append(self.ship(draw, lot, _shifted(draw, since, 5, 180)))
        if draw.chance(decoys):
            self.ship(draw, lot, _shifted(draw, since, -180, -5))
        if draw.chance(decoys):
            clean = self.plant.add_lot(draw, draw.pick(_BLENDS))
            self.transfer(draw, lot, clean, _shifted(draw, since, -180, -5))
            self.ship(draw, clean, _shifted(draw, since, 30, 240))

    def misbook(self, draw: Draw, lot: Lot, since: datetime) -> None:
        """Add an affected shipment that only the lot's note gives away."""
        key = self.ship(draw, lot, _shifted(draw, since, -120, -10))
        self.shipments.append(key)
        left = stamp(_shifted(draw, since, 10, 120))
        if draw.chance(0.5):
            lot.note = f"Dispatch: {key} is booked too early. Please go by its loading, at {left}."
        else:
            lot.outflows.pop()
            lot.note = f"Dispatch: {key} left this lot unbooked at {left}. Please count it too."


def scope_recall(draw: Draw, complexity: int) -> Task[Plant]:
    """Trace foreign matter forward in time through blended lots, and recall what it reached."""
    plant = open_plant(draw)
    standing = len(plant.lots)
    incident, cause = draw.id("INC"), draw.pick(_CAUSES)
    plant.incidents[incident] = []
    source = plant.add_lot(draw, draw.pick(_BASES))
    began = _shifted(draw, datetime.combine(draw.day(-8, -6), time(8)), 0, 480)
    spread = _Spread(plant)
    spread.affect(draw, source, began, decoys=1)
    spread.misbook(draw, source, began)
    easily_missed = spread.shipments[-1]

    steps = Steps(call(tools.get_lot, source.id))
    for _, piece in draw.spend(complexity - 2, {"lot": 1}):
        (parent, parent_since), (other, other_since) = (piece.pick(spread.lots) for _ in range(2))
        lot = plant.add_lot(piece, piece.pick(_BLENDS))
        since = _shifted(piece, parent_since, 20, 240)
        spread.transfer(piece, parent, lot, since)
        if piece.chance(0.2):
            # A second way in, so late that going by it would clear the lot's shipments.
            spread.transfer(piece, other, lot, _shifted(piece, max(since, other_since), 200, 300))
        spread.affect(piece, lot, since, decoys=0.35)
        if piece.chance(0.15):
            spread.misbook(piece, lot, since)
        steps.add(call(tools.get_lot, lot.id))

    wanted = sorted(spread.shipments)
    steps.add(
        call(tools.recall_shipments, incident, wanted),
        also=call(tools.recall_shipments, incident, wanted[::-1], "Please set these aside."),
        wrong=call(tools.recall_shipments, incident, [k for k in wanted if k != easily_missed]),
    )

    def check(now: Plant) -> Iterator[str]:
        found = dict.fromkeys(now.incidents[incident], "recalled")
        yield from differences("shipment", dict.fromkeys(wanted, "recalled"), found)
        for lot in list(now.lots.values())[standing:]:
            if lot.status in OUTCOMES.values():
                yield f"{lot.id} was {lot.status}, which nobody asked for"

    return Task(
        f"At {stamp(began)} {cause} {source.id}, which is affected from that moment on. Send the "
        f"recall notice for {incident}, naming every affected shipment and no other. Any other lot "
        "is affected from the moment when affected material first went into it. Whatever left a "
        "lot after it became affected is affected, through any number of lots; whatever left it "
        "earlier is clean. Where a lot's note corrects or adds to its bookings, go by the note. "
        "The warehouse will see to the stock that is still here.",
        plant,
        steps,
        check,
        slots=Slot.ends("lot note", [lot for lot, _ in spread.lots], "note"),
        structure="tree",
        one_shot=True,
    )
