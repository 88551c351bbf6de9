"""Loading export containers. The goods are drawn from a plan that works, so there always is one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call
from assaymark.environments.domains.logistics import tools
from assaymark.environments.domains.logistics.state import (
    Box,
    Consignment,
    Forwarder,
    GoodsClass,
    Lane,
    open_forwarder,
)

_HUB_DAYS, _PER_LANE = 2, 8
_MIXES: tuple[tuple[GoodsClass, ...], ...] = (
    ("general", "amber", "cobalt"),
    ("general", "violet", "violet"),
)
_WISHES = {
    "vented": (
        "These goods sweat in a closed box. Please use a vented container.",
        "Please ship this vented: the last lot went lined, and arrived with mould.",
    ),
    "lined": (
        "Please put this in a lined container, as the cartons mark easily.",
        "No vents this time, please. Our buyer insists on a lined container.",
    ),
}
_REMARKS = ("", "", "Forklift from the long side only.", "Shrink-wrapped, on our own pallets.")


@dataclass(frozen=True)
class _Place:
    """A container in the plan, with the classes meant for it and its twin of the other kind."""

    box: Box
    twin: Box
    arrives: date
    mix: tuple[GoodsClass, ...]


def _open_lane(forwarder: Forwarder, draw: Draw) -> list[_Place]:
    """Add a port with two sailings, of which the later just misses the first feeder."""
    port, leaves, passage = f"Port {draw.firm().split()[0]}", draw.day(18, 24), draw.number(3, 6)
    feeders = [(leaves + timedelta(days), leaves + timedelta(days + passage)) for days in (0, 7)]
    lane = forwarder.lanes[port] = Lane(port, feeders)
    sailings = (
        (draw.day(2, 4), leaves - timedelta(_HUB_DAYS + draw.number(0, 1))),
        (draw.day(6, 8), leaves - timedelta(draw.number(0, _HUB_DAYS - 1))),
    )
    places = []
    for (cut_off, at_hub), (_, arrives) in zip(sailings, feeders, strict=True):
        pair = [
            Box(draw.id("CTR"), port, kind, draw.number(2, 12) * 100, cut_off, at_hub)
            for kind in _WISHES
        ]
        lane.boxes += pair
        for box, twin, mix in zip(pair, pair[::-1], draw.shuffled(_MIXES), strict=True):
            forwarder.boxes[box.id] = box
            places.append(_Place(box, twin, arrives, mix))
    return places


def _problems(now: Forwarder, suitable: dict[str, list[str]]) -> Iterator[str]:
    """Judge what loading does not: the dates, and the shipper's wish."""
    for key, boxes in suitable.items():
        if (box := now.consignments[key].loaded_in) not in boxes:
            yield f"{key} is in {box or 'no container'}, and belongs in {' or '.join(boxes)}"


def load_containers(draw: Draw, complexity: int) -> Task[Forwarder]:
    """Stow consignments by weight and segregation, in time for cut-offs and connections."""
    forwarder, steps = open_forwarder(draw), Steps(call(tools.get_load_plan))
    suitable: dict[str, list[str]] = {}
    places: list[_Place] = []
    for kind, piece in draw.spend(complexity - 1, {"wish": 1, "urgent": 1, "easy": 1}, "wish"):
        if len(suitable) % _PER_LANE == 0:
            places = _open_lane(forwarder, piece)
        place = piece.pick(places)
        box, weight = place.box, piece.number(3, 24) * 100
        ready = box.cut_off - timedelta(piece.number(0, 4 if kind == "easy" else 1))
        due = place.arrives + timedelta(piece.number(0, 12 if kind == "easy" else 3))
        note = piece.pick(_WISHES[box.kind] if kind == "wish" else _REMARKS)
        goods = Consignment(piece.id("CNS"), piece.pick(place.mix), weight, note, box.port)
        goods.ready, goods.due = ready, due
        forwarder.consignments[goods.id] = goods
        forwarder.lanes[box.port].consignments.append(goods)
        # The first of a lane fits anywhere, so that weight alone does not give the plan away.
        for one in [place] if len(suitable) % _PER_LANE else places:
            one.box.room += weight

        timely = [one.box for one in places if ready <= one.box.cut_off and one.arrives <= due]
        fitting = [one.id for one in timely if kind != "wish" or one.kind == box.kind]
        suitable[goods.id] = fitting
        unfit = [one.id for one in (place.twin, *(p.box for p in places)) if one.id not in fitting]
        right = call(tools.load_consignment, goods.id, box.id)
        steps.add(
            right,
            also=[right, call(tools.unload_consignment, goods.id), right],
            wrong=call(tools.load_consignment, goods.id, unfit[0]) if unfit else None,
            piece=goods.id,
        )

    booked = [forwarder.consignments[key] for key in suitable]
    return Task(
        "Put every consignment on the load plan into a container for its port, within the "
        "container's room and our segregation rule. The consignment must be ready on or before "
        "the cut-off, and reach the port on or before its due date. A container goes on from the "
        f"hub with the first feeder that leaves at least {_HUB_DAYS} days after it gets there: in "
        f"on the 10th, out on the {10 + _HUB_DAYS}th at the earliest. If the shipper's note asks "
        "for a kind of container, use that kind. Any plan that meets all this will do.",
        forwarder,
        steps,
        check=lambda now: _problems(now, suitable),
        slots=Slot.ends("shipper note", booked, "note"),
        structure="allocate",
    )
