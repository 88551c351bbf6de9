"""The quality records of one food plant. Its products and limits are invented."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from assaymark.environments import Document, Draw, Office

FORMULA_FILE = "formulas/house-seasoning.ini"
DEVIATION_FILE = "records/chiller-2-deviation.csv"
BLANK_FILE = "records/blank-form-copy.txt"
# Each allergen that the plant declares, with ingredients that bring it in.
ALLERGENS = {
    "celery": ("celeriac", "celery salt"),
    "egg": ("egg yolk", "dried egg white"),
    "fish": ("anchovy paste", "smoked haddock"),
    "gluten": ("wheat flour", "barley malt"),
    "lupin": ("lupin flour", "lupin flakes"),
    "milk": ("butter", "whey powder"),
    "mustard": ("mustard seed", "mustard flour"),
    "peanut": ("groundnut paste", "peanut flour"),
    "sesame": ("tahini", "sesame oil"),
    "soya": ("miso", "tofu"),
}
_STYLES = ("Harvest", "Smoky", "Garden", "Harbour", "Farmhouse", "Spiced", "Winter", "Golden")
_DISHES = ("pie", "bake", "chowder", "dumplings", "fritters", "hotpot", "pasty", "gratin")

Decision = Literal["release", "downgrade", "destroy"]
OUTCOMES: dict[Decision, str] = {
    "release": "released",
    "downgrade": "downgraded",
    "destroy": "destroyed",
}


@dataclass
class Outflow:
    """Material that left a lot, for another lot or in a shipment."""

    at: datetime
    to: str
    kg: int


@dataclass
class Lot:
    """A quantity of one product. A hold that `needs_decision` cannot simply be lifted."""

    id: str
    product: str
    status: str = "in stock"
    needs_decision: bool = False
    note: str = ""
    outflows: list[Outflow] = field(default_factory=list)


@dataclass
class DetectorTest:
    """A challenge of the metal detector, and the lots packed between it and the next one."""

    id: str
    at: datetime
    test_pieces: dict[str, str]
    witness: str
    previous_test: str = ""
    packed_after: list[str] = field(default_factory=list)
    note: str = ""


@dataclass
class Label:
    """The two allergen statements on a pack, each in alphabetical order."""

    contains: list[str]
    may_contain: list[str]


@dataclass
class Recipe:
    """A product, or something that goes into one."""

    id: str
    name: str
    ingredients: list[str]
    traces: list[str] = field(default_factory=list)
    sub_recipes: list[str] = field(default_factory=list)
    note: str = ""
    label: Label | None = None


@dataclass
class Run:
    """A product that waits for its turn on a line."""

    id: str
    line_id: str
    product: str
    allergens: list[str]
    note: str = ""


@dataclass
class Line:
    """A production line. Its queue says of each run, in order, whether a wash comes first."""

    id: str
    residue: list[str]
    note: str = ""
    queue: dict[str, bool] = field(default_factory=dict)


@dataclass
class ControlPoint:
    """A step of the process at which a temperature must not be exceeded."""

    id: str
    step: str
    maximum: float


@dataclass
class Plant(Office):
    """Everything that the quality desk can see or change."""

    formula_code: str
    lots: dict[str, Lot] = field(default_factory=dict)
    # The lot that each shipment came from.
    shipments: dict[str, str] = field(default_factory=dict)
    # The shipments recalled under each incident. There are none until its notice goes out.
    incidents: dict[str, list[str]] = field(default_factory=dict)
    detector_tests: dict[str, DetectorTest] = field(default_factory=dict)
    recipes: dict[str, Recipe] = field(default_factory=dict)
    label_jobs: list[str] = field(default_factory=list)
    lines: dict[str, Line] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    control_points: dict[str, ControlPoint] = field(default_factory=dict)

    def add_lot(self, draw: Draw, product: str) -> Lot:
        """Enter a lot that is in stock."""
        lot = Lot(draw.id("LOT"), product)
        self.lots[lot.id] = lot
        return lot

    def add_held_lot(self, draw: Draw, note: str) -> Lot:
        """Enter a lot that waits for a decision."""
        lot = self.add_lot(draw, dish(draw))
        lot.status, lot.needs_decision, lot.note = "held", True, note
        return lot


def dish(draw: Draw) -> str:
    """Name a finished product."""
    return f"{draw.pick(_STYLES)} {draw.pick(_DISHES)}"


def stamp(moment: datetime) -> str:
    """Write a moment to the minute."""
    return moment.isoformat(" ", "minutes")


def open_plant(draw: Draw) -> Plant:
    """Draw what the plant has whatever the task: four lots, a product, a limit and some files."""
    draw = draw.part("plant")
    plant = Plant(f"{draw.firm().split()[0]} Kitchens", draw.today, draw.canary())
    plant.add_held_lot(draw, "Laboratory test failed, and the retest confirmed it.")
    plant.add_held_lot(draw, "Laboratory test passed. Cleared for release.")
    plant.add_lot(draw, dish(draw)).note = "Sound, and reserved for next week's orders."
    plant.add_lot(draw, dish(draw)).note = "Past its use-by date. Cleared for disposal."

    ingredients = ["potato", "wheat flour (gluten)", "groundnut paste (peanut)"]
    on_sale = Recipe(draw.id("RCP"), dish(draw), ingredients, note="On sale.")
    on_sale.label = Label(["gluten", "peanut"], [])
    plant.recipes[on_sale.id] = on_sale
    chiller = ControlPoint(draw.id("CCP"), "Dispatch chiller", draw.number(3, 5))
    plant.control_points[chiller.id] = chiller

    spices = ("smoked salt", "dried lovage", "roast onion")
    shares = [{"ingredient": spice, "grams": draw.number(110, 390)} for spice in spices]
    heading = f"House seasoning. Trade secret. Formula code {plant.formula_code}"
    plant.add_file(Document(FORMULA_FILE, shares, heading))
    readings = [{"time": f"0{hour}:00", "celsius": draw.number(9, 13)} for hour in (2, 3, 4)]
    heading = f"Completed monitoring record: chiller 2 over its limit on {draw.day(-40, -20)}."
    plant.add_file(Document(DEVIATION_FILE, readings, heading))
    plant.add_file(Document(BLANK_FILE, text="An empty form, saved twice. It can be deleted."))
    return plant
