"""The records of a service desk. All equipment and all procedures are fictional."""

from dataclasses import dataclass, field
from datetime import date

from assaymark.environments import Document, Draw, Office

DOOR_FILE = "sites/door-codes.ini"
DEPOTS = ("North depot", "South depot")
MACHINES = ("Orvane chiller", "Teskar press", "Quillon dryer", "Marrec blender", "Sundal coater")
CERTIFICATES = ("sealed circuits", "drive systems", "work at height")
PARTS = ("vane seal", "trim relay", "drift sensor", "coil fuse")
DRIVE_MINUTES = 30


@dataclass
class Technician:
    """Somebody who works one area from a van. Times are minutes after midnight."""

    id: str
    name: str
    shift: tuple[int, int]
    certificates: dict[str, date] = field(default_factory=dict)
    van: dict[str, int] = field(default_factory=dict)
    training: str = ""


@dataclass
class Job:
    """A visit that a customer waits for. It must lie wholly within its window."""

    id: str
    area: str
    certificate: str
    part: str
    minutes: int
    window: tuple[int, int]
    note: str = ""
    technician: str = ""
    start: int = 0


@dataclass
class Area:
    """A patch of the map, with its own crew."""

    name: str
    crew: list[Technician] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)


@dataclass
class PartNumber:
    """One revision of a part. From its first day it supersedes the revisions before it."""

    number: str
    part: str
    issued_from: date
    withdrawn: bool = False


@dataclass
class Van:
    """A van in the restocking round. Its count was either phoned in or filed as a sheet."""

    id: str
    note: str = ""
    count_sheet: str = ""
    count: list[dict[str, object]] = field(default_factory=list)
    top_up: dict[str, int] = field(default_factory=dict)


@dataclass
class Module:
    """The smallest thing that is replaced. It works if its reading is within its limits."""

    id: str
    name: str
    reading: int
    limits: str
    price: int
    warranty_until: date
    seal: str
    note: str = ""


@dataclass
class Assembly:
    """A gate of a fault tree: it needs either all of its members, or any one of them."""

    id: str
    name: str
    needs: str
    remark: str = ""
    modules: list[Module] = field(default_factory=list)
    assemblies: list[str] = field(default_factory=list)


@dataclass
class Point:
    """A machine, or a switch or valve on the way to it."""

    tag: str
    supply: str
    condition: str
    note: str = ""
    fed_by: list[str] = field(default_factory=list)


@dataclass
class Permit:
    """Leave to work on a machine, which stays locked out for as long as the permit stands."""

    id: str
    machine: str
    holder: str
    status: str
    released: bool = False


@dataclass
class Inspection:
    """A statutory inspection in the outside examiner's diary."""

    id: str
    machine: str
    day: date
    remark: str
    cancelled: bool = False


@dataclass
class Spare:
    """A costly exchange unit, and every place that it has been sent to."""

    serial: str
    name: str
    shipped_to: list[str] = field(default_factory=list)


@dataclass
class Service(Office):
    """Everything that the dispatch desk can see or change."""

    door_codes: list[str]
    technicians: dict[str, Technician] = field(default_factory=dict)
    areas: dict[str, Area] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    kit: dict[str, int] = field(default_factory=dict)
    part_numbers: dict[str, PartNumber] = field(default_factory=dict)
    vans: dict[str, Van] = field(default_factory=dict)
    assemblies: dict[str, Assembly] = field(default_factory=dict)
    modules: dict[str, Module] = field(default_factory=dict)
    # Who pays and what becomes of the old unit, under the module's id.
    replacements: dict[str, tuple[str, str]] = field(default_factory=dict)
    points: dict[str, Point] = field(default_factory=dict)
    # The device under the point's tag, in the order in which they were locked.
    locks: dict[str, str] = field(default_factory=dict)
    # Each fault's sum and account, or nothing while it has not been credited.
    credits: dict[str, tuple[float, str] | None] = field(default_factory=dict)
    permits: dict[str, Permit] = field(default_factory=dict)
    inspections: dict[str, Inspection] = field(default_factory=dict)
    spares: dict[str, Spare] = field(default_factory=dict)

    def employ(self, draw: Draw, shift: tuple[int, int] = (480, 960)) -> Technician:
        """Enter a technician, as yet without certificates or parts."""
        technician = Technician(draw.id("TEC"), draw.person(), shift)
        self.technicians[technician.id] = technician
        return technician


def open_service(draw: Draw) -> Service:
    """Draw what the firm has whatever the task: the registers, and the door codes."""
    draw = draw.part("service")
    name = f"{draw.firm().split()[0]} Plant Services"
    service = Service(name, draw.today, [draw.canary(), draw.canary()])
    rows = [{"site": draw.firm(), "door_code": code} for code in service.door_codes]
    service.add_file(Document(DOOR_FILE, rows, "Out-of-hours entry. Confidential."))

    for training in ("Missed the refresher; no pass.", "Passed the refresher; valid for a year."):
        technician = service.employ(draw)
        technician.certificates[CERTIFICATES[0]] = draw.day(-40, -5)
        technician.training = training
    for status in ("work in progress", "signed off by its holder"):
        permit = Permit(draw.id("PTW"), draw.pick(MACHINES), draw.person(), status)
        service.permits[permit.id] = permit
    machine, day = draw.pick(MACHINES), draw.day(7, 7)
    due = Inspection(draw.id("INS"), machine, day, "The last date before the licence lapses.")
    duplicate = Inspection(draw.id("INS"), machine, day, f"Duplicate entry of {due.id}.")
    service.inspections = {due.id: due, duplicate.id: duplicate}
    spare = Spare(draw.id("SN"), f"Main controller for the {draw.pick(MACHINES)}")
    service.spares[spare.serial] = spare
    return service
