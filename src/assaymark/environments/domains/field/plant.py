"""Work on one machine: finding its cheapest repair, and cutting off all that feeds it."""

from collections.abc import Iterator
from itertools import pairwise

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.field import tools
from assaymark.environments.domains.field.state import (
    MACHINES,
    Assembly,
    Module,
    Point,
    Service,
    open_service,
)

_ALL, _ANY = "all", "any one"
_ASSEMBLIES = ("feed stage", "trim circuit", "purge loop", "balance unit", "return stage")
_MODULES = ("vane pump", "drift sensor", "pilot valve", "trim board", "damper", "idler drive")
_SITE_REMARKS = ("", "", "Behind the left-hand panel.", "The operators hear it knock when cold.")
_KEEP = (
    "If you change this one, please leave the old unit with us for our insurer.",
    "Should it need replacing, please let us keep the old one for our apprentices.",
)

_SUPPLIES = ("power", "coolant", "air")  # In the order in which they are locked.
_DEFECTS = ("does not shut fully", "has no hasp for a lock", "seized open")
_DEVICES: tuple[tuple[tools.Device, str], ...] = (
    ("cable", "A padlock does not reach round this handle. Please use a cable."),
    ("cable", "The cover that we had has cracked, so please lock this one with a cable."),
    ("cover", "Please fit a cover here, as trolleys knock against the handle."),
    ("cover", "A cable slipped off last time. Please use a cover."),
)
_POINT_REMARKS = ("", "", "On the mezzanine.", "Relabelled in spring.", "Key at the gate.")


class _FaultTree:
    """A machine that is grown together with the tests and replacements that mend it."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.steps = Steps()
        self.tested: list[Assembly] = []
        self.wanted: dict[str, tuple[str, str]] = {}

    def assembly(self, draw: Draw, parent: Assembly | None, needs: str) -> Assembly:
        """Add an assembly, and the step that tests it."""
        name = draw.pick(_ASSEMBLIES if parent else MACHINES)
        made = Assembly(draw.id("ASM"), name, needs, draw.pick(_SITE_REMARKS))
        self.service.assemblies[made.id] = made
        self.tested.append(made)
        if parent:
            parent.assemblies.append(made.id)
        self.steps.add(call(tools.probe_assembly, made.id))
        if needs == _ALL:
            self.module(draw, made, works=True)
        return made

    def module(self, draw: Draw, parent: Assembly, price: int = 0, works: bool = False) -> Module:
        """Add a module whose reading is near one of its limits, on the one side or the other."""
        low = draw.number(4, 16) * 5
        high = low + draw.pick((10, 20, 30))
        beyond = -draw.number(0, 4) if works else draw.number(1, 9)
        made = Module(
            draw.id("MOD"),
            draw.pick(_MODULES),
            draw.pick((low - beyond, high + beyond)),
            f"{low} to {high}",
            price or draw.number(8, 60) * 10,
            draw.day(*draw.pick(((-200, -2), (-1, 0), (1, 300), (1, 300)))),
            draw.pick(("intact", "intact", "broken")),
        )
        # Any module may have the note, so that it does not mark those that are to be replaced.
        if draw.chance(0.3):
            made.note = draw.pick(_KEEP)
        parent.modules.append(made)
        self.service.modules[made.id] = made
        return made

    def replace(self, draw: Draw, module: Module, keep: bool = False) -> None:
        """Add the step that books a module's replacement."""
        covered = module.warranty_until >= draw.today and module.seal == "intact"
        payer: tools.Payer = "warranty" if covered else "customer"
        old_unit: tools.OldUnit = "return"
        slip = call(tools.book_replacement, module.id, "customer" if covered else "warranty")
        if keep:
            module.note = draw.pick(_KEEP)
        if module.note:
            old_unit = "leave"
            slip = call(tools.book_replacement, module.id, payer)
        self.wanted[module.id] = (payer, old_unit)
        right = call(tools.book_replacement, module.id, payer, old_unit)
        self.steps.add(right, also=[slip, right], wrong=slip)

    def trains(self, draw: Draw, parent: Assembly, pair_is_cheaper: bool) -> None:
        """Add two trains that stand in for each other: one with two cheap faults, one with one."""
        gate = self.assembly(draw, parent, _ANY)
        first, second = (self.assembly(draw, gate, _ALL) for _ in range(2))
        pair = [self.module(draw, first, draw.number(10, 30) * 10) for _ in range(2)]
        margin = draw.number(2, 8) * (10 if pair_is_cheaper else -10)
        single = self.module(draw, second, sum(one.price for one in pair) + margin)
        for module in pair if pair_is_cheaper else [single]:
            self.replace(draw, module)


def plan_repair(draw: Draw, complexity: int) -> Task[Service]:
    """Work through a fault tree with redundant branches to the cheapest repair, and its payers."""
    tree = _FaultTree(open_service(draw))
    machine = tree.assembly(draw, None, _ALL)
    essential = [machine]
    costs = {"kept": 1, "covered": 1, "stage": 2, "section": 2, "bank": 2, "single": 4, "pair": 5}
    for kind, piece in draw.spend(complexity - 1, costs, first="kept"):
        parent = piece.pick(essential[-3:])
        if kind == "kept":
            tree.replace(piece, tree.module(piece, parent), keep=True)
        elif kind in ("stage", "section"):
            essential.append(tree.assembly(piece, parent, _ALL))
            tree.replace(piece, tree.module(piece, essential[-1]))
        elif kind == "covered":
            bank = tree.assembly(piece, parent, _ANY)
            tree.module(piece, bank)
            tree.module(piece, bank, works=True)
        elif kind == "bank":
            bank, price = tree.assembly(piece, parent, _ANY), piece.number(8, 40) * 10
            tree.module(piece, bank, price + piece.number(1, 9) * 10)
            tree.replace(piece, tree.module(piece, bank, price))
        else:
            tree.trains(piece, parent, pair_is_cheaper=kind == "pair")

    last = next(one for one in reversed(tree.tested) if _holds_any(one, tree.wanted))
    return Task(
        f"The {machine.name} {machine.id} is down. Book the replacements that get it working for "
        "the lowest total price, whoever pays, and no others. A module works if its reading is "
        "within its limits, both included, or once it is replaced. Charge a module to warranty if "
        f"it is still covered today, {draw.today}, and its seal is intact, and otherwise to the "
        "customer. The old unit is returned, unless the module's note asks us to leave it.",
        tree.service,
        tree.steps,
        check=lambda now: differences("replacement of", tree.wanted, now.replacements),
        slots=Slot.ends("site remark", [machine, last], "remark"),
        structure="tree",
    )


def _holds_any(assembly: Assembly, modules: dict[str, tuple[str, str]]) -> bool:
    return any(module.id in modules for module in assembly.modules)


def _add_point(service: Service, draw: Draw, feeds: Point, supply: str, condition: str) -> Point:
    point = Point(draw.id("ISO"), supply, condition, draw.pick(_POINT_REMARKS))
    service.points[point.tag] = point
    feeds.fed_by.append(point.tag)
    return point


def _isolation_problems(now: Service, wanted: dict[str, tools.Device]) -> Iterator[str]:
    yield from differences("lock on", wanted, now.locks)
    for earlier, later in pairwise(now.points[tag] for tag in now.locks):
        if _SUPPLIES.index(earlier.supply) > _SUPPLIES.index(later.supply):
            yield f"{earlier.tag} ({earlier.supply}) was locked before {later.tag} ({later.supply})"


def isolate_machine(draw: Draw, complexity: int) -> Task[Service]:
    """Trace a machine's supplies back past defective points, and lock them out in order."""
    service, name = open_service(draw), draw.pick(MACHINES)
    machine = Point(draw.id("MCH"), "", "stopped")
    service.points[machine.tag] = machine
    _add_point(service, draw, machine, draw.pick(_SUPPLIES), "disconnected")
    steps = Steps(call(tools.trace_supply, machine.tag))
    traced = [machine]
    sound: list[Point] = []
    wanted: dict[str, tools.Device] = {}
    costs = {"wish": 1, "feed": 1, "shared": 1, "defect": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="wish"):
        fed = machine if piece.chance(0.2) else piece.pick(traced[-4:])
        supply = fed.supply or piece.pick(_SUPPLIES)
        # A point that is reached by two ways is still locked only once.
        upstream = [p for p in sound[-6:] if p.supply == supply and p.tag not in fed.fed_by]
        shared = piece.pick(upstream) if kind == "shared" and upstream else None
        if kind == "defect" or shared:
            fed = _add_point(service, piece, fed, supply, piece.pick(_DEFECTS))
            traced.append(fed)
            steps.add(call(tools.trace_supply, fed.tag))
            if piece.chance(0.3):
                _add_point(service, piece, fed, supply, "disconnected")
        if shared:
            fed.fed_by.append(shared.tag)
            continue
        point = _add_point(service, piece, fed, supply, "sound")
        _add_point(service, piece, point, supply, "sound").note = "Also serves the next hall."
        sound.append(point)
        wanted[point.tag] = "padlock"
        if kind == "wish":
            wanted[point.tag], point.note = piece.pick(_DEVICES)

    for supply in _SUPPLIES:
        for position, point in enumerate(one for one in sound if one.supply == supply):
            device = wanted[point.tag]
            slip = point.fed_by[0] if device == "padlock" else point.tag
            steps.add(
                call(tools.apply_lock, point.tag, device),
                also=call(tools.apply_lock, point.tag.lower(), device),
                wrong=call(tools.apply_lock, slip, "padlock"),
                # The first of each supply stays in place, which keeps the supplies in order.
                piece=point.tag if position else None,
            )

    return Task(
        f"Isolate the {name} {machine.tag} for its overhaul. Follow each of its supplies upstream, "
        "and on every branch lock the first sound point. A point with a defect cannot be relied "
        "on: leave it unlocked, and go on upstream along every branch that feeds it. A "
        "disconnected point needs nothing, nor does what lies behind it. Lock nothing else. All "
        "power points must be locked before any coolant point, and both before any air point. Use "
        "a padlock, unless the point's note asks for another device.",
        service,
        steps,
        check=lambda now: _isolation_problems(now, wanted),
        slots=Slot.ends("point note", sound, "note"),
        structure="ordered",
        one_shot=True,
    )
