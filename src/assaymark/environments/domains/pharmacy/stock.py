"""Work on lots: picking them by expiry, and tracing a faulty one to the patients who had it."""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Call, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.pharmacy import tools
from assaymark.environments.domains.pharmacy.state import (
    Lot,
    Order,
    Pharmacy,
    Pour,
    Supply,
    new_drug,
    open_pharmacy,
)

_ORDERS_PER_DRUG = 4
_ONE_LOT = (
    "Tablets that look different confuse my father. Please take them all from one lot.",
    "Please do not mix lots in my box.",
)
_LATER = (
    "I will start after my holiday, so please reckon with the course ending on {}.",
    "The start was put off. Please make sure they keep until {}, my new last day.",
)
_SMALL_TALK = ("", "", "No bag needed.", "My neighbour will collect.")
_BY_LETTER = ("I have no mobile; please write to me.", "Anything important by post, please.")
_BY_PHONE = ("I cannot read small screens, so please ring me.", "Please call rather than text.")
_ANY_WAY = ("", "", "Prefers easy-open caps.", "No need to ring any more, texts are fine now.")
_CONTAINERS = ("Counting machine canister.", "Bench jar.", "Hopper for weekly trays.")
_FAULT_AGE = 60


def _shelf(pharmacy: Pharmacy, draw: Draw) -> list[Lot]:
    """Add the lots of a new drug, in order of expiry. The last is enough for all its orders."""
    drug = new_drug(draw)
    plan = ((10, 20, 30), (29, 33, 60), (34, 45, 20), (70, 120, 30), (300, 500, 400))
    lots = [
        pharmacy.shelve(draw, drug, draw.day(first, last), least + 2 * draw.number(0, 10))
        for first, last, least in plan
    ]
    lots[1].status = "quarantined"
    return lots


def _take(
    lots: list[Lot], left: dict[str, int], tablets: int, ends: date, whole: bool = False
) -> dict[str, int]:
    """Give the tablets by lot, soonest expiry first, from what earlier orders have left."""
    taken = {}
    for lot in lots:
        usable = lot.status == "available" and lot.expires >= ends
        if usable and tablets and left[lot.id] >= (tablets if whole else 1):
            taken[lot.id] = min(tablets, left[lot.id])
            tablets -= taken[lot.id]
    return taken


def _picking(order: Order, taken: dict[str, int]) -> Call:
    return call(tools.set_pick, order.id, [tools.Pick(*pick) for pick in taken.items()])


def pick_lots(draw: Draw, complexity: int) -> Task[Pharmacy]:
    """Share out lots among orders, soonest expiry first, so that each course stays in date."""
    pharmacy = open_pharmacy(draw)
    steps = Steps(call(tools.get_pick_list))
    wanted: dict[str, int] = {}
    left: dict[str, int] = {}
    statuses: dict[str, str] = {}
    for number, (_, piece) in enumerate(draw.spend(complexity - 1, {"order": 1})):
        if number % _ORDERS_PER_DRUG == 0:
            lots = _shelf(pharmacy, piece)
            left |= {lot.id: lot.tablets for lot in lots}
            statuses |= {lot.id: lot.status for lot in lots}
        # The first order is too large for one short-dated lot, so that either wish changes it.
        days = piece.pick((7, 14, 28, (lots[2].expires - draw.today).days)) if number else 28
        order = Order(piece.id("ORD"), lots[0].drug, 2 * days, draw.today + timedelta(days))
        pharmacy.orders[order.id] = order
        wish = piece.pick(("one lot", "later", "", "", "") if number else ("one lot", "later"))
        order.note, ends = piece.pick(_SMALL_TALK), order.course_ends
        if wish == "one lot":
            order.note = piece.pick(_ONE_LOT)
        elif wish == "later":
            ends += timedelta(piece.number(18, 30))
            order.note = piece.pick(_LATER).format(ends)
        taken = _take(lots, left, order.tablets, ends, whole=wish == "one lot")
        careless = _take(lots, left, order.tablets, order.course_ends)
        for lot_id, tablets in taken.items():
            left[lot_id] -= tablets
        wanted |= {f"{order.id} from {lot_id}": tablets for lot_id, tablets in taken.items()}
        steps.add(
            _picking(order, taken),
            also=[_picking(order, {}), _picking(order, dict(reversed(taken.items())))],
            wrong=None if careless == taken else _picking(order, careless),
            piece=order.id,
        )

    def check(now: Pharmacy) -> Iterator[str]:
        found = {
            f"{order.id} from {lot_id}": tablets
            for order in now.orders.values()
            for lot_id, tablets in order.picked.items()
        }
        yield from differences("tablets for", wanted, found)
        yield from differences("status of", statuses, {k: now.lots[k].status for k in statuses})

    return Task(
        "Pick the orders on the pick list. Older orders have first call on the stock. Use only "
        "available lots that expire on or after the day on which the course ends. Of those, use up "
        "the one that expires first before going on to the next. Follow the patients' notes: a "
        "later end replaces the one on the order, and whoever asks for a single lot gets the "
        "first to expire of those usable lots that still have enough for the whole order.",
        pharmacy,
        steps,
        check,
        slots=Slot.ends("order", list(pharmacy.orders.values()), "note"),
        structure="allocate",
    )


class _Recall:
    """Grows the lots that a fault has reached, together with what must be done about them."""

    def __init__(self, pharmacy: Pharmacy, draw: Draw) -> None:
        self.pharmacy = pharmacy
        self.root = pharmacy.shelve(draw, new_drug(draw), draw.day(200, 400), 0)
        self.root.note = "The maker's bulk tub."
        self.since = {self.root.id: draw.day(-_FAULT_AGE - 9, -_FAULT_AGE)}
        self.open = [self.root]  # Reached early enough to have been poured on.
        self.statuses: dict[str, str] = {}
        self.notices: dict[str, str] = {}
        self.steps = Steps(call(tools.get_lot, self.root.id))
        self.last_written = self.root
        self._supply(draw, self.root, -1)
        self._supply(draw, self.root, 2).returned = draw.day(-20, -10)
        self._sound_pour(draw, self.root)

    def add_patient(self, draw: Draw, lot: Lot) -> None:
        """Add a supply that the fault has reached, and its notice."""
        supply = self._supply(draw, lot, draw.pick((0, 1, 3, 6)))
        step = call(tools.send_recall_notice, supply.id, "text")
        wrong = None
        if not self.notices or draw.chance(0.35):
            wrong = step
            if draw.chance(0.5):
                supply.note = draw.pick(_BY_LETTER)
                step = call(tools.send_recall_notice, supply.id, "letter")
            else:
                supply.note = draw.pick(_BY_PHONE)
                step = call(tools.send_recall_notice, supply.id, "phone")
        self.notices[supply.id] = by = step.arguments["by"]
        also = call(tools.send_recall_notice, supply.id, by, "We are sorry for the trouble.")
        self.steps.add(step, also=also, wrong=wrong)
        self.last_written = lot

    def add_lot(self, draw: Draw, *, emptied: bool) -> None:
        """Pour a reached lot into a new one, which has stock to hold or a patient to tell."""
        source, days = draw.pick(self.open), draw.number(0, 5)
        lot = self._pour(draw, source, days, 0 if emptied else draw.number(20, 400))
        self.since[lot.id] = self.since[source.id] + timedelta(days)
        if (draw.today - self.since[lot.id]).days > 15:
            self.open.append(lot)
        if draw.chance(0.5):
            self._supply(draw, lot, -draw.number(1, 3))
        if draw.chance(0.2):
            self._supply(draw, lot, 1).returned = draw.day(-3, -1)
        if draw.chance(0.3):
            self._sound_pour(draw, lot)
        self.steps.add(call(tools.get_lot, lot.id))
        if emptied:
            self.add_patient(draw, lot)
        else:
            self.statuses[lot.id] = "quarantined"
            self.steps.add(call(tools.set_lot_status, lot.id, "quarantined"))
            self.last_written = lot

    def check(self, now: Pharmacy) -> Iterator[str]:
        """Compare notices and quarantines. To quarantine an empty, reached lot does no harm."""
        sent = {one.id: one.notice or None for one in now.supplies.values()}
        yield from differences("notice for", self.notices, sent)
        found = {key: now.lots[key].status for key in self.statuses}
        yield from differences("status of", self.statuses, found)

    def _supply(self, draw: Draw, lot: Lot, days: int) -> Supply:
        day = self.since[lot.id] + timedelta(days)
        supply = Supply(draw.id("SUP"), day, draw.person(), draw.pick(_ANY_WAY))
        lot.supplies.append(supply)
        self.pharmacy.supplies[supply.id] = supply
        return supply

    def _pour(self, draw: Draw, source: Lot, days: int, tablets: int) -> Lot:
        lot = self.pharmacy.shelve(draw, source.drug, source.expires, tablets)
        lot.note = draw.pick(_CONTAINERS)
        source.pours.append(Pour(self.since[source.id] + timedelta(days), lot.id))
        return lot

    def _sound_pour(self, draw: Draw, source: Lot) -> None:
        """Add a lot that was filled before the fault reached its source."""
        lot = self._pour(draw, source, -draw.number(1, 4), draw.number(20, 400))
        self.statuses[lot.id] = "available"


def trace_recall(draw: Draw, complexity: int) -> Task[Pharmacy]:
    """Trace a fault through the lots that it was poured into, and warn the patients it reached."""
    pharmacy = open_pharmacy(draw)
    recall = _Recall(pharmacy, draw)
    root, costs = recall.root, {"patient": 1, "emptied": 2, "stocked": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="patient"):
        if kind == "patient":
            recall.add_patient(piece, piece.pick(recall.open))
        else:
            recall.add_lot(piece, emptied=kind == "emptied")
    first_told = pharmacy.supplies[next(iter(recall.notices))]
    return Task(
        f"We are recalling {root.id} of {root.drug}: its seal failed, and it counts as affected "
        f"from {recall.since[root.id]}. Whatever left a lot on or after the day from which that "
        "lot is affected is affected too; what left earlier is sound. A lot into which affected "
        "tablets were poured is affected from the day of that pour. Quarantine each affected lot "
        "that has tablets left. Send a recall notice for each affected supply that has not been "
        "returned: by text, unless the patient's note asks for another way. Leave all else alone.",
        pharmacy,
        recall.steps,
        recall.check,
        slots=[Slot("patient", first_told, "note"), Slot("last lot", recall.last_written, "note")],
        structure="tree",
        one_shot=True,
    )
