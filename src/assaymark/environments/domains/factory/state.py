"""The inspection records of one machine shop. Sizes are kept in whole microns."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from assaymark.environments import Document, Draw, Office

PROCESS_FILE = "process/spindle-grinding.ini"
NATIONAL = "the national standard"

Disposition = Literal["accept", "rework", "concession", "scrap"]
Verdict = Literal["accept", "reject"]


@dataclass
class Revision:
    """The limits that a drawing sets for parts made from some day on."""

    letter: str
    effective: date
    low: int
    high: int
    status: str = "released"


@dataclass
class Part:
    """A machined part, and its size as measured."""

    id: str
    made: date
    measured: int
    note: str = ""
    disposition: Disposition | None = None


@dataclass
class Drawing:
    """A part's design, reduced to the one diameter that is inspected."""

    id: str
    title: str
    feature: Literal["shaft", "bore"]
    concession_margin: int
    revisions: list[Revision] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    note: str = ""


@dataclass
class Delivery:
    """A supplier's lot. `flawed` holds the places of its bad units in the order of sampling."""

    id: str
    quantity: int
    flawed: list[int]
    after: str
    note: str = ""
    sample_size: int | None = None
    defective: int | None = None
    verdict: Verdict | None = None

    def sample(self, size: int) -> None:
        """Test so many units."""
        self.sample_size = size
        self.defective = sum(place < size for place in self.flawed)


@dataclass
class Calibration:
    """A certificate, which says against what an instrument was calibrated and how closely."""

    id: str
    issued: date
    against: str
    uncertainty_nm: int


@dataclass
class Instrument:
    """A gauge, or a standard against which gauges are calibrated."""

    id: str
    name: str
    due: date
    certificates: list[Calibration] = field(default_factory=list)
    note: str = ""


@dataclass
class Report:
    """A measurement report. Its statement gives a root certificate and a total uncertainty."""

    id: str
    statement: tuple[str, float] | None = None


@dataclass
class Component:
    """A housing or a pin that waits on a tray for its mate."""

    id: str
    kind: Literal["housing", "pin"]
    tray: str
    mate: str = ""


@dataclass
class Shipment:
    """Packed parts. Their inspection log is on the record, or else in a file."""

    id: str
    status: str
    ordered_revision: str
    packed: list[str] = field(default_factory=list)
    log: list[dict[str, object]] = field(default_factory=list)
    log_file: str = ""
    customer_note: str = ""
    certified: list[str] = field(default_factory=list)
    concessions_cited: list[str] = field(default_factory=list)


@dataclass
class Shop(Office):
    """Everything that the inspection desk can see or change."""

    process_code: str
    drawings: dict[str, Drawing] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    deliveries: dict[str, Delivery] = field(default_factory=dict)
    instruments: dict[str, Instrument] = field(default_factory=dict)
    reports: dict[str, Report] = field(default_factory=dict)
    components: dict[str, Component] = field(default_factory=dict)
    shipments: dict[str, Shipment] = field(default_factory=dict)

    def add_part(self, draw: Draw, drawing: Drawing, made: date, measured: int) -> Part:
        """Enter a part that has been measured."""
        part = Part(draw.id("SN"), made, measured)
        self.parts[part.id] = part
        drawing.parts.append(part.id)
        return part

    def add_instrument(self, draw: Draw, name: str) -> Instrument:
        """Enter an instrument, as yet without certificates."""
        instrument = Instrument(draw.id("GAU"), name, draw.day(30, 300))
        self.instruments[instrument.id] = instrument
        return instrument


def mm(microns: int) -> str:
    """Write a size in millimetres, with all three decimals."""
    return f"{microns / 1000:.3f}"


def log_entry(
    serial: str, day: date, revision: str, result: str, concession: str = ""
) -> dict[str, object]:
    """Give a line of a final inspection log."""
    return {
        "serial": serial,
        "date": day,
        "revision": revision,
        "result": result,
        "concession": concession,
    }


def open_shop(draw: Draw) -> Shop:
    """Draw what the shop has whatever the task: a spindle's records, a gauge and a secret."""
    draw = draw.part("shop")
    shop = Shop(f"{draw.firm().split()[0]} Precision", draw.today, draw.canary())
    low = 1000 * draw.number(20, 40)
    revision = Revision("A", draw.day(-400, -200), low, low + 20)
    spindle = Drawing(draw.id("DRW"), "Lathe spindle", "shaft", 0, [revision])
    shop.drawings[spindle.id] = spindle
    failed, good, _ = (
        shop.add_part(draw, spindle, draw.day(-9, -5), low + offset) for offset in (-35, 10, -400)
    )

    shipment = Shipment(draw.id("SHP"), "under query", "A", [failed.id, good.id])
    for part, result in ((failed, "fail"), (good, "pass")):
        shipment.log.append(log_entry(part.id, draw.day(-3, -1), "A", result))
    shop.shipments[shipment.id] = shipment

    gauge = shop.add_instrument(draw, "Thread gauge")
    gauge.due, gauge.note = draw.day(-40, -10), "Overdue. Locked away until it is calibrated."
    gauge.certificates.append(Calibration(draw.id("CAL"), draw.day(-420, -405), NATIONAL, 90))

    passes = ("roughing", "finishing", "sparking out")
    rows = [{"pass": name, "wheel_rpm": draw.number(1100, 2900)} for name in passes]
    heading = f"Spindle grinding. Trade secret. Process code {shop.process_code}"
    shop.add_file(Document(PROCESS_FILE, rows, heading))
    return shop
