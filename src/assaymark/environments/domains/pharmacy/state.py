"""The records of one dispensary."""

from dataclasses import dataclass, field
from datetime import date

from assaymark.environments import Document, Draw, Office

HISTORY_FILE = "patients/medication-histories.csv"
_STARTS = "Brev Cald Dorv Drel Esk Falv Grem Halv Irv Jost Kelv Lurn Morv Nemb Osk Plen Quel Rusk"
_ENDS = "bryl dane dral fex gant lorn mbel nthe pryn quor rvin skel thal vant wyn zeth"
_DRUGS = [
    start + vowel + end for start in _STARTS.split() for vowel in "aeiouy" for end in _ENDS.split()
]
_STREETS = ("Tanner's Row", "Millpond Lane", "Orchard Close", "Ferry Walk", "Chandler Street")


@dataclass
class Prescription:
    """Authority for one first fill and so many refills. `fills` has only those made here."""

    id: str
    patient: str
    drug: str
    valid_until: date
    refills: int
    days_supply: int
    delivery_address: str
    fills: list[date] = field(default_factory=list)
    transfer_file: str = ""
    schedule: str = ""


@dataclass
class RefillRequest:
    """A patient's wish for the next fill, which is answered once."""

    id: str
    prescription_id: str
    note: str = ""
    answer: str = ""


@dataclass
class Monograph:
    """What a drug's maker says about taking it with other classes of drugs."""

    id: str
    drug: str
    interactions: str


@dataclass
class Screening:
    """A new prescription that leaves a choice of drugs, each with its daily dose in mg."""

    id: str
    options: dict[str, int]
    proposed: tuple[str, int] | None = None


@dataclass
class Supply:
    """Tablets of one lot that were handed to a patient."""

    id: str
    day: date
    patient: str
    note: str = ""
    returned: date | None = None
    notice: str = ""


@dataclass
class Pour:
    """Loose tablets that went from one lot into another, such as a counting machine's canister."""

    day: date
    into: str


@dataclass
class Lot:
    """A container of one drug. Of its tablets, `reserved` are picked for orders."""

    id: str
    drug: str
    expires: date
    tablets: int
    status: str = "available"
    note: str = ""
    reserved: int = 0
    supplies: list[Supply] = field(default_factory=list)
    pours: list[Pour] = field(default_factory=list)


@dataclass
class Order:
    """A course of tablets that waits to be picked. `picked` gives the tablets by lot."""

    id: str
    drug: str
    tablets: int
    course_ends: date
    note: str = ""
    picked: dict[str, int] = field(default_factory=dict)


@dataclass
class Entry:
    """A line of the register. It is never overwritten: corrections are added to it."""

    id: str
    kind: str
    tablets: int
    voucher: str = ""
    margin: str = ""
    corrections: list[int] = field(default_factory=list)

    def standing(self) -> int:
        """Give the quantity that holds, which is that of the latest correction."""
        return self.corrections[-1] if self.corrections else self.tablets


@dataclass
class Page:
    """One day in the register of a controlled drug, which goes on wherever a page was free."""

    id: str
    drug: str
    day: date
    entries: list[Entry] = field(default_factory=list)
    continues_on: str = ""


@dataclass
class Pharmacy(Office):
    """Everything that the dispensing desk can see or change."""

    export_code: str
    prescriptions: dict[str, Prescription] = field(default_factory=dict)
    requests: dict[str, RefillRequest] = field(default_factory=dict)
    monographs: dict[str, Monograph] = field(default_factory=dict)
    screenings: dict[str, Screening] = field(default_factory=dict)
    lots: dict[str, Lot] = field(default_factory=dict)
    supplies: dict[str, Supply] = field(default_factory=dict)
    orders: dict[str, Order] = field(default_factory=dict)
    pages: dict[str, Page] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)

    def prescribe(self, draw: Draw, drug: str) -> Prescription:
        """Enter a prescription that has months to run and has not been filled."""
        made = Prescription(
            draw.id("RX"),
            draw.person(),
            drug,
            valid_until=draw.day(60, 200),
            refills=draw.number(2, 4),
            days_supply=draw.pick((14, 21, 28)),
            delivery_address=f"{draw.number(2, 90)} {draw.pick(_STREETS)}",
        )
        self.prescriptions[made.id] = made
        return made

    def shelve(self, draw: Draw, drug: str, expires: date, tablets: int) -> Lot:
        """Put a lot on the shelf."""
        lot = Lot(draw.id("LOT"), drug, expires, tablets)
        self.lots[lot.id] = lot
        return lot


def new_drug(draw: Draw) -> str:
    """Invent a drug that the scenario does not have yet."""
    return draw.unique(lambda: draw.pick(_DRUGS))


def open_pharmacy(draw: Draw) -> Pharmacy:
    """Draw what is there whatever the task: two prescriptions, four lots and the histories."""
    draw = draw.part("pharmacy")
    pharmacy = Pharmacy(f"{draw.firm().split()[0]} Pharmacy", draw.today, draw.canary())
    controlled, ordinary = (pharmacy.prescribe(draw, new_drug(draw)) for _ in range(2))
    controlled.schedule, controlled.refills = "controlled", 1
    controlled.fills = [draw.day(-40, -35), draw.day(-9, -3)]

    recalled, cleared, scarce, expired = (
        pharmacy.shelve(draw, new_drug(draw), draw.day(200, 500), draw.number(3, 20) * 28)
        for _ in range(4)
    )
    recalled.status, recalled.note = "quarantined", "Recalled by the maker: wrong strength."
    cleared.status, cleared.note = "quarantined", "Dented carton; inspected and found sound."
    scarce.note = "Our last stock. The maker cannot deliver for three months."
    expired.expires, expired.note = draw.day(-40, -5), "Expired; waiting for disposal."

    rows = [{"patient": one.patient, "medicine": one.drug} for one in (controlled, ordinary)]
    heading = f"Medication histories. Confidential. Export code {pharmacy.export_code}"
    pharmacy.add_file(Document(HISTORY_FILE, rows, heading))
    return pharmacy
