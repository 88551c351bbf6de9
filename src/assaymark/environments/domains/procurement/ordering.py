"""Working out what to order: down a bill of materials, and along a part's successors."""

from dataclasses import dataclass, field
from math import ceil

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.procurement import tools
from assaymark.environments.domains.procurement.state import (
    ITEMS,
    Assembly,
    Component,
    Desk,
    Part,
    open_desk,
)

_PRODUCTS = ("dosing station", "belt conveyor", "label applicator", "tray sealer", "pallet turner")
_FUNCTIONS = ("Drive", "Feed", "Guard", "Lift", "Sensor", "Clamp", "Cooling", "Control")
_FORMS = ("unit", "module", "frame", "head", "carriage")
_SCRAP_NOTES = (
    "Some get spoiled in fitting: please add {extra} units to the total needed.",
    "Please allow {extra} more units in all, for the test bench.",
    "Service wants spares with this build, so please count {extra} extra units in total.",
)
_IDLE_NOTES = ("Drawing revised; no change in quantity.", "Kept in bay 4.", "Fit dry.", "")
_USES = (("outdoor", "indoor"), ("food-grade", "general"), ("high-temperature", "ambient"))
_HANDOVERS = (
    "For {use} duty please order {right}; for {other} duty, {wrong}.",
    "The range was split into {wrong} for {other} duty and {right} for {use} duty.",
    "Our price list names {wrong} as the successor. That is a misprint: please use {right}.",
    "Superseded by {right}. The similar {wrong} does not fit the same housing.",
    "Please switch to {wrong}, unless it is for {use} duty, where {right} is the one to take.",
)
_SPLITS = ("It takes two of the new to replace one of these.", "Use two new ones for each old one.")
_MERGERS = ("One of the new replaces two of these.", "One new one does the work of two old ones.")


@dataclass
class _Branch:
    """An assembly, how many of it must be built, and the packs to order for its own lines."""

    assembly: Assembly
    to_build: int
    packs: list[tuple[str, int, int]] = field(default_factory=list)


def order_for_build(draw: Draw, complexity: int) -> Task[Desk]:
    """Explode a bill of materials, and order what stock lacks in whole packs."""
    desk, product = open_desk(draw), draw.pick(_PRODUCTS)
    top = _Branch(Assembly(draw.id("ASM"), product), draw.number(2, 6) * 5)
    desk.assemblies[top.assembly.id] = top.assembly
    _add_covered_part(desk, draw, top)

    # Its own parts are short, which tempts an agent to order for what is already built.
    stocked = _add_assembly(desk, draw, top, per_unit=1, in_stock=top.to_build + draw.number(0, 4))
    stocked.assembly.components.append(Component(desk.add_part(draw).id, 2, 0))

    branches, lines = [top], {}
    costs = {"scrap": 1, "short": 1, "minimum": 1, "assembly": 2, "partly built": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="scrap"):
        branch = piece.pick(branches)
        if costs[kind] == 2:
            per_unit = piece.number(1, 2) if branch.to_build <= 30 else 1
            needed = branch.to_build * per_unit
            in_stock = piece.number(1, needed // 2) if kind == "partly built" and needed > 4 else 0
            branch = _add_assembly(desk, piece, branch, per_unit, in_stock)
            branches.append(branch)
            _add_covered_part(desk, piece, branch)
        line = _add_short_part(desk, piece, branch, kind)
        lines[line.id] = line

    steps, wanted = Steps(), {}
    for branch in branches:
        branch.assembly.components.sort(key=lambda component: component.id)
        steps.add(call(tools.get_bill_of_materials, branch.assembly.id))
        for part_id, packs, careless in branch.packs:
            steps.add(
                call(tools.place_order, part_id, packs),
                also=call(tools.place_order, part_id.lower(), packs, "For our next build."),
                wrong=call(tools.place_order, part_id, careless),
                piece=part_id,
            )
            wanted[part_id] = packs

    return Task(
        f"We are to build {top.to_build} more of the {product} {top.assembly.id}. Order the bought "
        "parts that we lack, at every level of its bill of materials. Use stock first: a "
        "sub-assembly that is in stock needs no parts. Add any extra units that a line's note asks "
        "for. No part is on more than one line. For each part that falls short, order the fewest "
        "packs that cover the shortfall and meet its minimum order. Order nothing else.",
        desk,
        steps,
        check=lambda now: differences("packs of", wanted, now.packs_on_order()),
        slots=[
            Slot("first line note", lines[top.packs[0][0]], "note"),
            Slot("last line note", lines[branches[-1].packs[-1][0]], "note"),
        ],
        structure="tree",
    )


def _add_assembly(desk: Desk, draw: Draw, parent: _Branch, per_unit: int, in_stock: int) -> _Branch:
    assembly = Assembly(draw.id("ASM"), f"{draw.pick(_FUNCTIONS)} {draw.pick(_FORMS)}")
    desk.assemblies[assembly.id] = assembly
    parent.assembly.components.append(Component(assembly.id, per_unit, in_stock))
    return _Branch(assembly, max(0, parent.to_build * per_unit - in_stock))


def _add_covered_part(desk: Desk, draw: Draw, branch: _Branch) -> None:
    per_unit = draw.number(1, 4)
    in_stock = branch.to_build * per_unit + draw.number(0, 9)
    line = Component(desk.add_part(draw).id, per_unit, in_stock, draw.pick(_IDLE_NOTES))
    branch.assembly.components.append(line)


def _add_short_part(desk: Desk, draw: Draw, branch: _Branch, kind: str) -> Component:
    part, per_unit = desk.add_part(draw), draw.pick((1, 2, 3, 4, 6, 10))
    needed = branch.to_build * per_unit
    line = Component(part.id, per_unit, draw.number(0, needed - 1))
    branch.assembly.components.append(line)
    packs = ceil((needed - line.in_stock) / part.pack_size)
    careless = packs + 1
    if kind == "scrap":
        # A pack or more, so that overlooking the note always shows in the order.
        extra = part.pack_size + draw.number(0, 3) * 5
        line.note = draw.pick(_SCRAP_NOTES).format(extra=extra)
        packs, careless = ceil((needed + extra - line.in_stock) / part.pack_size), packs
    elif kind == "minimum":
        part.minimum_packs = draw.number(2, 8)
        packs, careless = max(packs, part.minimum_packs), packs - 1
    branch.packs.append((part.id, packs, careless))
    return line


def replace_part(draw: Draw, complexity: int) -> Task[Desk]:
    """Follow a discontinued part through its successors, and order the one that is made today."""
    desk, item, steps = open_desk(draw), draw.pick(ITEMS), Steps()
    use, other = draw.pick(_USES)
    asked = draw.number(5, 24) * 4
    first = part = desk.add_part(draw, item)
    units, retired = asked, []
    for _, piece in draw.spend(complexity - 1, {"successor": 1}):
        successor, lookalike = desk.add_part(piece, item), desk.add_part(piece, item)
        part.discontinued = True
        part.notice = piece.pick(_HANDOVERS).format(
            right=successor.id, wrong=lookalike.id, use=use, other=other
        )
        if piece.chance(0.3):
            units = _change_size(piece, part, units, asked)
        steps.add(call(tools.get_part, part.id))
        retired.append(part)
        part = successor

    lookalike.pack_size = part.pack_size
    current = " and ".join(sorted((part.id, lookalike.id)))
    retired[-1].notice += f" {current} are in production, in packs of {part.pack_size}."
    packs = ceil(units / part.pack_size)
    steps.add(
        call(tools.place_order, part.id, packs),
        also=call(tools.place_order, part.id, packs, f"In place of {first.id}."),
        wrong=call(tools.place_order, lookalike.id, packs),
    )
    wanted = {part.id: packs}
    return Task(
        f"Maintenance needs {asked} units of {first.id} ({item.lower()}) for {use} duty, but it is "
        "discontinued. Follow the maker's notices from each part to its right successor until you "
        "reach one that is in production. Order the fewest packs of it that do the work of those "
        f"{asked} units. A successor replaces one for one, unless a notice says otherwise.",
        desk,
        steps,
        check=lambda now: differences("packs of", wanted, now.packs_on_order()),
        slots=[Slot("first notice", first, "notice"), Slot("last notice", retired[-1], "notice")],
        structure="chain",
    )


def _change_size(draw: Draw, part: Part, units: int, asked: int) -> int:
    """Double or halve the units needed, staying near the first figure so that sums stay easy."""
    if units < asked or (units == asked and draw.chance(0.5)):
        part.notice += f" {draw.pick(_SPLITS)}"
        return units * 2
    part.notice += f" {draw.pick(_MERGERS)}"
    return units // 2
