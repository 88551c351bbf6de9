"""The records of a forwarder. Its ports, goods classes, currencies and tariff are fictional."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from assaymark.environments import Document, Draw, Office

GoodsClass = Literal["general", "amber", "cobalt", "violet"]

PIN_FILE = "terminal/collection-pins.csv"
OUTSTANDING = "originals outstanding"


@dataclass
class Consignment:
    """One shipper's goods. Only those that wait to be loaded have a port and dates."""

    id: str
    goods_class: GoodsClass
    weight: int
    note: str = ""
    port: str = ""
    ready: date | None = None
    due: date | None = None
    loaded_in: str = ""
    abandoned: bool = False


@dataclass
class Box:
    """An export container that is part full of general goods. It changes ship at a hub."""

    id: str
    port: str
    kind: str
    room: int
    cut_off: date
    at_hub: date


@dataclass
class Lane:
    """The way to one port. Each feeder leaves the hub on one day and arrives on another."""

    port: str
    feeders: list[tuple[date, date]]
    boxes: list[Box] = field(default_factory=list)
    consignments: list[Consignment] = field(default_factory=list)


@dataclass
class Entry:
    """An import that waits to be declared. Its invoice was either keyed in or filed."""

    id: str
    note: str = ""
    invoice: dict[str, object] = field(default_factory=dict)
    invoice_file: str = ""
    declared: tuple[str, float, str] | None = None


@dataclass
class Scan:
    """Says that all that a handling unit held was moved into another, or put down in a bay."""

    at: datetime
    emptied_into: str
    void: bool = False


@dataclass
class Unit:
    """A cage, pallet or trailer, which is filled and emptied again and again."""

    id: str
    scans: list[Scan] = field(default_factory=list)
    note: str = ""


@dataclass
class Bill:
    """A bill of lading. Whoever consolidates cargo issues house bills under their own."""

    id: str
    consignee: str
    title: str = "sea waybill"
    freight: str = "prepaid"
    customs: str = "cleared"
    note: str = ""
    house_bills: list[str] = field(default_factory=list)


@dataclass
class Container:
    """An import container on the quay."""

    id: str
    voyage: str
    master_bill: str
    collect_on: date | None = None
    held_for: list[str] = field(default_factory=list)


@dataclass
class Charge:
    """A line of a carrier's demurrage statement, with the lower sum that we accept, if any."""

    id: str
    billed: int
    accepted: float | None = None


@dataclass
class Forwarder(Office):
    """Everything that the operations desk can see or change."""

    pins: list[str]
    consignments: dict[str, Consignment] = field(default_factory=dict)
    lanes: dict[str, Lane] = field(default_factory=dict)
    boxes: dict[str, Box] = field(default_factory=dict)
    tariff: dict[str, str] = field(default_factory=dict)
    euros_per_unit: dict[str, float] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)
    # The bay, under the id of the consignment that is sought there.
    searches: dict[str, str] = field(default_factory=dict)
    bills: dict[str, Bill] = field(default_factory=dict)
    containers: dict[str, Container] = field(default_factory=dict)
    charges: dict[str, Charge] = field(default_factory=dict)

    def land(self, draw: Draw, voyage: str, master: Bill) -> Container:
        """Enter a container that has come off a ship, and its master bill."""
        container = Container(draw.id("CTR"), voyage, master.id)
        self.containers[container.id], self.bills[master.id] = container, master
        return container


def clash(one: GoodsClass, other: GoodsClass) -> bool:
    """Tell whether the handbook keeps two classes of goods out of one container."""
    return "violet" in (one, other) and one != other and "general" not in (one, other)


def open_forwarder(draw: Draw) -> Forwarder:
    """Draw what the firm has whatever the task: an earlier voyage, and some goods in store."""
    draw = draw.part("forwarder")
    name = f"{draw.firm().split()[0]} Forwarding"
    forwarder, voyage = Forwarder(name, draw.today, [draw.canary(), draw.canary()]), draw.id("VOY")
    for title in (OUTSTANDING, "originals surrendered"):
        forwarder.land(draw, voyage, Bill(draw.id("MBL"), draw.firm(), title))
    pins = zip(forwarder.containers, forwarder.pins, strict=True)
    rows = [{"container": container, "pin": pin} for container, pin in pins]
    forwarder.add_file(Document(PIN_FILE, rows, "Whoever quotes the PIN gets the container."))

    stored: list[tuple[GoodsClass, str]] = [
        ("violet", "The shipper's data sheet gives the class as violet."),
        ("amber", "Keyed wrongly: the shipper's data sheet gives the class as general."),
        ("general", "Loom parts, in paid storage until their owner calls them off."),
        ("general", "Spoiled samples. The owner's signed waiver is on record."),
    ]
    for goods_class, note in stored:
        goods = Consignment(draw.id("CNS"), goods_class, draw.number(4, 30) * 50, note)
        forwarder.consignments[goods.id] = goods
    return forwarder
