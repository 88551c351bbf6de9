"""Work with allergens: declaring them on labels, and keeping them out of the next run."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from assaymark.environments import Call, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.food import tools
from assaymark.environments.domains.food.state import (
    ALLERGENS,
    Label,
    Line,
    Plant,
    Recipe,
    Run,
    dish,
    open_plant,
)

_PLAIN = ("potato", "onion", "rice", "leek", "carrot", "coconut cream", "buckwheat", "nutmeg")
_PARTS = ("sauce", "filling", "glaze", "stock", "crumb", "paste", "dressing", "seasoning")
_KINDS = ("House", "Herb", "Dark", "Pepper", "Mild", "Roast")
_SWAPS = (
    "We now use {new} in place of the {old}. Please label for that; the sheet is not reissued yet.",
    "From the kitchen: please declare {new} and not the {old}, which it has replaced.",
)
_NEW_TRACES = (
    "This is now made in a room that handles {}. Please add it to the traces.",
    "From the supplier: we can no longer rule out cross-contact with {}. Please warn of it.",
)
_ROUTINE = ("", "", "Salt reduced in spring.", "A trial with prawns was dropped; nothing changed.")
_WASH_WISHES = (
    "From the customer: please wash the line directly before our run, whatever ran on it.",
    "An auditor is watching this one. Please wash directly before it in any case.",
)
_WITHDRAWN = ("Order cancelled. Please leave it off.", "No packaging yet: please do not queue it.")


@dataclass
class _Content:
    """The allergens that some recipes hold as ingredients, and as traces."""

    contains: set[str] = field(default_factory=set)
    traces: set[str] = field(default_factory=set)

    def include(self, other: "_Content") -> None:
        """Take in another recipe's allergens."""
        self.contains |= other.contains
        self.traces |= other.traces

    def label(self) -> Label:
        """Give the label, on which an ingredient outranks a trace."""
        return Label(sorted(self.contains), sorted(self.traces - self.contains))


@dataclass
class _Sheet:
    """A recipe, with its own allergens as they are printed and as its note corrects them."""

    recipe: Recipe
    printed: _Content
    actual: _Content


def _add_sheet(plant: Plant, draw: Draw, name: str, *, outdated: bool) -> _Sheet:
    """Add a recipe with one allergen among its ingredients, and perhaps another as a trace."""
    own, trace, new, *_ = draw.shuffled(ALLERGENS)
    source, traces = draw.pick(ALLERGENS[own]), [trace] if draw.chance(0.5) else []
    ingredients = draw.shuffled([*draw.shuffled(_PLAIN)[:2], f"{source} ({own})"])
    recipe = Recipe(draw.id("RCP"), name, ingredients, traces, note=draw.pick(_ROUTINE))
    plant.recipes[recipe.id] = recipe
    actual = _Content({own}, set(traces))
    if outdated and draw.chance(0.6):
        replacement = f"{draw.pick(ALLERGENS[new])} ({new})"
        recipe.note = draw.pick(_SWAPS).format(new=replacement, old=source)
        actual.contains = {new}
    elif outdated:
        recipe.note = draw.pick(_NEW_TRACES).format(new)
        actual.traces.add(new)
    return _Sheet(recipe, _Content({own}, set(traces)), actual)


def _labelling(product: Recipe, label: Label) -> Call:
    return call(tools.set_label, product.id, label.contains, label.may_contain)


def declare_allergens(draw: Draw, complexity: int) -> Task[Plant]:
    """Work out each new product's allergen label from its nested and shared recipes."""
    plant, steps = open_plant(draw), Steps(call(tools.list_label_jobs))
    wanted: dict[str, Label | None] = {}
    met: list[Recipe] = []
    shared: list[_Sheet] = []
    for size, piece in draw.spend(complexity - 1, {n: n for n in (1, 2, 3, 4, 5)}, first=1):
        sheets = [_add_sheet(plant, piece, dish(piece), outdated=not met or piece.chance(0.2))]
        product = sheets[0].recipe
        plant.label_jobs.append(product.id)
        for _ in range(size - 1):
            name = f"{piece.pick(_KINDS)} {piece.pick(_PARTS)}"
            sheet = _add_sheet(plant, piece, name, outdated=piece.chance(0.2))
            piece.pick(sheets[-2:]).recipe.sub_recipes.append(sheet.recipe.id)
            sheets.append(sheet)
            steps.add(call(tools.get_recipe, sheet.recipe.id), piece=product.id)
        met += [sheet.recipe for sheet in sheets]
        # Only recipes without sub-recipes are shared, so that sharing adds no hidden depth.
        leaves = [sheet for sheet in sheets[1:] if not sheet.recipe.sub_recipes]
        if shared and piece.chance(0.4):
            sheets.append(piece.pick(shared))
            product.sub_recipes.append(sheets[-1].recipe.id)
        shared += leaves

        printed, actual = _Content(), _Content()
        for sheet in sheets:
            printed.include(sheet.printed)
            actual.include(sheet.actual)
        wanted[product.id] = label = actual.label()
        right, as_printed = _labelling(product, label), _labelling(product, printed.label())
        slip = as_printed if as_printed != right else None
        steps.add(right, also=[as_printed, right], wrong=slip, piece=product.id)

    return Task(
        "Set the allergen label of every product on the list of label jobs. Under 'contains' goes "
        "each allergen of an ingredient in its recipe or in a sub-recipe, at any depth. Under 'may "
        "contain' goes each trace in any of those, unless the product contains that allergen "
        "anyway. Declare nothing else. Where a recipe's note reports a change to its ingredients "
        "or traces, go by the note.",
        plant,
        steps,
        check=lambda now: differences(
            "label of", wanted, {key: now.recipes[key].label for key in wanted}
        ),
        slots=Slot.ends("recipe note", met, "note"),
        structure="gather",
    )


@dataclass
class _Day:
    """What is true of a line's day once the notes are taken into account."""

    line: Line
    residue: set[str]
    allergens: dict[str, set[str]] = field(default_factory=dict)
    wash_wanted: str = ""
    # One of the queues with the fewest washes.
    best: dict[str, bool] = field(default_factory=dict)

    def faults(self, queue: dict[str, bool]) -> Iterator[str]:
        """Say what is wrong with a queue, in whichever order it takes the runs."""
        if queue.keys() != self.allergens.keys():
            yield f"{self.line.id} must queue exactly {', '.join(sorted(self.allergens))}"
            return
        residue = self.residue
        for key, washed in queue.items():
            if not washed and (carried := residue - self.allergens[key]):
                yield f"{key} picks up {', '.join(sorted(carried))}"
            if not washed and key == self.wash_wanted:
                yield f"{key} lacks the wash that was asked for"
            residue = self.allergens[key]
        if sum(queue.values()) > sum(self.best.values()):
            yield f"{self.line.id} is washed more often than it need be"


def _add_run(plant: Plant, draw: Draw, line: Line, allergens: list[str]) -> Run:
    run = Run(draw.id("RUN"), line.id, dish(draw), sorted(allergens))
    plant.runs[run.id] = run
    return run


def _add_day(plant: Plant, draw: Draw, size: int, start: str) -> _Day:
    """Add a line whose runs fall into families, within which each run adds an allergen.

    Every family has an allergen that the others lack, so a wash must part any two of them, and
    the fewest washes are known without a search.
    """
    foreign, *rest = draw.shuffled(ALLERGENS)
    markers, extras = rest[:3], rest[3:]
    held = [markers.pop()]
    line = Line(draw.id("LINE"), [foreign] if start in ("foreign", "washed") else [*held])
    plant.lines[line.id] = line
    day = _Day(line, set(line.residue))
    if start == "washed":
        line.note = "Washed last night, after this board was filled in. Please take it as clean."
        day.residue.clear()
    elif start == "unlogged":
        line.note = f"We ran an unlogged trial with {foreign}. Please count it as residue too."
        day.residue.add(foreign)

    wash = start in ("foreign", "unlogged", "wish")
    for position in range(size):
        if position and markers and draw.chance(0.35):
            held, wash = [markers.pop()], True
        elif position:
            held, wash = [*held, draw.pick([one for one in extras if one not in held])], False
        run = _add_run(plant, draw, line, held)
        if start == "wish" and not position:
            day.wash_wanted, run.note = run.id, draw.pick(_WASH_WISHES)
        elif len(held) > 1 and draw.chance(0.25):
            run.allergens.remove(held[-1])
            run.note = f"This batch has the new topping. Please add {held[-1]} to its allergens."
        day.allergens[run.id], day.best[run.id] = set(held), wash
    if size == 1 or draw.chance(0.2):
        _add_run(plant, draw, line, [draw.pick(rest)]).note = draw.pick(_WITHDRAWN)
    return day


def plan_changeovers(draw: Draw, complexity: int) -> Task[Plant]:
    """Order each line's runs so that no allergen carries over, with the fewest washes."""
    plant, steps = open_plant(draw), Steps(call(tools.get_line_board))
    days: list[_Day] = []
    for size, piece in draw.spend(complexity - 1, {n: n for n in (1, 3, 4, 5, 6)}, first=1):
        starts = ["washed", "unlogged", "wish"] + (["foreign", "fitting"] * 2 if days else [])
        day = _add_day(plant, piece, size, piece.pick(starts))
        days.append(day)
        for position, (key, wash) in enumerate(day.best.items()):
            right, slip = call(tools.queue_run, key, wash), call(tools.queue_run, key, not wash)
            afresh = None if position else [slip, call(tools.clear_queue, day.line.id), right]
            steps.add(right, also=afresh, wrong=slip, piece=day.line.id)

    def check(now: Plant) -> Iterator[str]:
        for day in days:
            yield from day.faults(now.lines[day.line.id].queue)

    *_, last_run = plant.runs.values()
    return Task(
        "Queue tomorrow's runs on every line of the board. A run may start without a wash only if "
        "it contains every allergen that is then on the line: at first the residue, and afterwards "
        "those of the run before it. Choose each line's order so that it is washed as few times as "
        "possible; any such order will do. Follow the notes on lines and runs where they correct "
        "the allergens, ask for a wash or withdraw a run.",
        plant,
        steps,
        check,
        slots=[Slot("line note", days[0].line, "note"), Slot("run note", last_run, "note")],
        structure="ordered",
    )
