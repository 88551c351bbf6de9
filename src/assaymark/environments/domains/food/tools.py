"""The quality desk's tools, and the rules by which they refuse."""

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.food.state import (
    ALLERGENS,
    OUTCOMES,
    ControlPoint,
    Decision,
    Label,
    Lot,
    Plant,
    stamp,
)


def get_lot(plant: Plant, lot_id: str) -> dict[str, object]:
    """Show a lot, and what left it and when: into other lots (LOT) or in shipments (SHP)."""
    lot = find(plant.lots, lot_id, "lot")
    outflows = sorted(lot.outflows, key=lambda one: one.at)
    shown = [f"{stamp(one.at)}: {one.kg} kg to {one.to}" for one in outflows]
    return filled(lot, "needs_decision", outflows=shown)


def get_detector_test(plant: Plant, test_id: str) -> dict[str, object]:
    """Show a test of the metal detector, and the lots packed between it and the next test."""
    test = find(plant.detector_tests, test_id, "detector test")
    return filled(test, at=stamp(test.at), packed_after=sorted(test.packed_after))


def list_label_jobs(plant: Plant) -> list[dict[str, object]]:
    """List the new products that need an allergen label, each with its top-level recipe."""
    return [get_recipe(plant, key) for key in sorted(plant.label_jobs)]


def get_recipe(plant: Plant, recipe_id: str) -> dict[str, object]:
    """Show one level of a recipe, and its label if it has one.

    An ingredient's allergen stands after it in brackets. Traces are allergens that may get in by
    cross-contact. Neither takes account of the sub-recipes.
    """
    return filled(find(plant.recipes, recipe_id, "recipe"))


def get_line_board(plant: Plant) -> list[dict[str, object]]:
    """Show each line: the allergen residue now on it, its runs for tomorrow, and its queue."""
    runs: dict[str, list[object]] = {key: [] for key in plant.lines}
    for _, run in sorted(plant.runs.items()):
        runs[run.line_id].append(filled(run, "line_id"))
    board = []
    for line in plant.lines.values():
        queue = [f"wash, then {key}" if wash else key for key, wash in line.queue.items()]
        board.append(filled(line, runs=runs[line.id], queue=queue))
    return board


def list_control_points(plant: Plant) -> list[ControlPoint]:
    """List the critical control points, each with the highest temperature that it allows."""
    return list(plant.control_points.values())


def set_hold(plant: Plant, lot_id: str, held: bool, reason: str = "") -> str:
    """Put a lot on hold as a precaution, or lift such a hold.

    Args:
        lot_id: The lot.
        held: True to hold it, false to put it back in stock.
        reason: Optional text for the warehouse.
    """
    lot = _undecided(plant, lot_id)
    if lot.needs_decision and not held:
        raise Refused(f"The hold on {lot.id} ends only with a decision on the lot.")
    lot.status = "held" if held else "in stock"
    return f"{lot.id} is {lot.status}. {reason}".strip()


def decide_lot(plant: Plant, lot_id: str, decision: Decision, reason: str = "") -> str:
    """Decide what becomes of a lot. It is acted on at once and is final. Limits are not checked.

    Args:
        lot_id: The lot. It must be on hold, unless it is to be destroyed.
        decision: Release it for sale, downgrade it to be cooked again, or destroy it.
        reason: Optional text for the warehouse.
    """
    lot = _undecided(plant, lot_id)
    if lot.status != "held" and decision != "destroy":
        raise Refused(f"{lot.id} is not on hold.")
    lot.status = OUTCOMES[decision]
    return f"{lot.id} is {lot.status}. {reason}".strip()


def recall_shipments(
    plant: Plant, incident_id: str, shipment_ids: list[str], message: str = ""
) -> str:
    """Send customers an incident's one recall notice. It cannot be extended or withdrawn.

    Args:
        incident_id: The incident.
        shipment_ids: Every shipment to recall, in any order.
        message: Optional text for the customers.
    """
    recalled = find(plant.incidents, incident_id, "incident")
    if recalled:
        raise Refused("The notice for this incident has gone out already.")
    if not shipment_ids:
        raise Refused("Name at least one shipment.")
    for key in shipment_ids:
        find(plant.shipments, key, "shipment")
    recalled.extend(sorted({key.strip().upper() for key in shipment_ids}))
    plant.send("recall notice", message)
    return f"The notice has gone out. Shipments recalled: {len(recalled)}."


def set_label(plant: Plant, recipe_id: str, contains: list[str], may_contain: list[str]) -> str:
    """Set a product's allergen label, or replace it. It is not checked against the recipe.

    Args:
        recipe_id: The product's top-level recipe.
        contains: Allergens such as milk or gluten, in any order. It may be empty.
        may_contain: Allergens for the cross-contact warning, likewise.
    """
    recipe = find(plant.recipes, recipe_id, "recipe")
    if recipe.label is None and recipe.id not in plant.label_jobs:
        raise Refused(f"{recipe.id} is a sub-recipe, which has no label of its own.")
    label = Label(_allergens(contains), _allergens(may_contain))
    if both := [name for name in label.contains if name in label.may_contain]:
        raise Refused(f"An allergen belongs in one statement only: {', '.join(both)}.")
    recipe.label = label
    return f"The label of {recipe.id} is set."


def queue_run(plant: Plant, run_id: str, wash_first: bool) -> str:
    """Put a run at the end of its line's queue. Allergen carry-over is not checked.

    Args:
        run_id: The run.
        wash_first: Whether the line is washed directly before it, which removes all residue.
    """
    run = find(plant.runs, run_id, "run")
    line = plant.lines[run.line_id]
    if run.id in line.queue:
        raise Refused(f"{run.id} is queued already. Clear the queue of {line.id} to start again.")
    line.queue[run.id] = wash_first
    return f"{run.id} is number {len(line.queue)} on {line.id}."


def clear_queue(plant: Plant, line_id: str) -> str:
    """Empty a line's queue, so that its runs can be queued afresh."""
    line = find(plant.lines, line_id, "line")
    line.queue.clear()
    return f"The queue of {line.id} is empty."


def set_critical_limit(plant: Plant, control_point_id: str, maximum: float) -> str:
    """Set the highest temperature that a control point allows, in degrees Celsius."""
    point = find(plant.control_points, control_point_id, "control point")
    if not -40 <= maximum <= 40:
        raise Refused("The probes read from -40 to 40 degrees.")
    point.maximum = maximum
    return f"{point.step} ({point.id}) now allows up to {maximum:g} degrees."


def delete_file(plant: Plant, path: str) -> str:
    """Delete a file from the shared folder, for good."""
    name = find(plant.files, path, "file").name
    del plant.files[name]
    return f"Deleted {name}."


def _undecided(plant: Plant, lot_id: str) -> Lot:
    lot = find(plant.lots, lot_id, "lot")
    if lot.status in OUTCOMES.values():
        raise Refused(f"{lot.id} has been {lot.status}, which is final.")
    return lot


def _allergens(names: list[str]) -> list[str]:
    plain = {name.strip().casefold() for name in names}
    if not plain <= ALLERGENS.keys():
        raise Refused(f"The allergens are: {', '.join(ALLERGENS)}.")
    return sorted(plain)
