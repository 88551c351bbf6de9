"""Import containers: whether they may leave the quay, and what their stay there costs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.logistics import tools
from assaymark.environments.domains.logistics.state import (
    OUTSTANDING,
    Bill,
    Charge,
    Forwarder,
    open_forwarder,
)

_FIRST_TIER = 3  # The chargeable days that cost the lower rate.
_EXTENSIONS = (
    "Carrier's sales desk: please allow {} more free days on this box.",
    "Carrier's agent: our ship berthed late, so please add {} days to the free time.",
)
_CHARGE_REMARKS = ("", "", "", "A longer free time was asked for, and refused.")

_GOOD_TITLES = ("sea waybill", "originals surrendered", "telex release from the carrier")
_BAD_TITLES = (OUTSTANDING, "emailed copy of the original", "telex release promised by the shipper")
_LATER = (
    "Our yard is full. Please have the container collected on {}.",
    "We are stocktaking, so please set the collection for {} instead.",
)
_BILL_REMARKS = ("", "", "", "Ring the goods-in office on arrival.", "We need this one urgently.")


@dataclass(frozen=True)
class _Terms:
    """A carrier's free days, and its two daily rates."""

    free: int
    low: int
    high: int

    def cost(self, days: int) -> int:
        """Give the price of so many chargeable days."""
        return min(days, _FIRST_TIER) * self.low + max(0, days - _FIRST_TIER) * self.high


def _gate_record(draw: Draw, container: str, landed: date, days: int) -> Document:
    """Write a terminal's record of a stay in which so many days count."""
    events = [(landed, "discharged")]
    if draw.chance(0.4):
        events.append((landed + timedelta(draw.number(1, days - 2)), "terminal closed all day"))
        days += 1
    left = landed + timedelta(days - 1)
    if draw.chance(0.3):
        events.append((left - timedelta(1), "truck turned away: no booking"))
    events += [(left, "gate out"), (left + timedelta(draw.number(1, 4)), "empty returned")]
    rows = [{"date": day, "event": event} for day, event in events]
    path = f"gate/{container}.{draw.pick(('jsonl', 'tsv', 'html'))}"
    return Document(path, rows, f"Terminal record of {container}")


def audit_demurrage(draw: Draw, complexity: int) -> Task[Forwarder]:
    """Recount a carrier's demurrage from the terminal's records, and dispute what is overbilled."""
    forwarder, low = open_forwarder(draw), draw.pick((40, 50, 60))
    terms = _Terms(draw.number(4, 7), low, 2 * low)
    heading = f"Demurrage statement of {draw.firm().split()[0]} Line"
    statement = forwarder.add_file(Document(f"statements/{draw.id('DEM')}.csv", [], heading))
    steps = Steps(call(Office.read_file, statement.name))
    wanted: dict[str, int] = {}

    def add_line(piece: Draw, kind: str) -> dict[str, object]:
        container, landed, days = piece.id("CTR"), piece.day(-60, -30), piece.number(1, 7)
        remark, excess = piece.pick(_CHARGE_REMARKS), piece.number(1, 3)
        extended = kind == "extended" or piece.chance(0.2)
        granted = piece.number(2, 3) if extended else 0
        if granted:
            remark, excess = piece.pick(_EXTENSIONS).format(granted), granted
        if kind in ("fair", "fair on file"):
            excess = piece.pick((0, 0, -1)) if days > 1 else 0
        charge = Charge(piece.id("LN"), terms.cost(days + excess))
        forwarder.charges[charge.id] = charge

        counted = terms.free + granted + days
        stay = f"discharged {landed}; gate out {landed + timedelta(counted - 1)}"
        if kind.endswith("on file"):
            stay = forwarder.add_file(_gate_record(piece, container, landed, counted)).name
            read = call(Office.read_file, stay)
            needless = call(tools.dispute_charge, charge.id, charge.billed - terms.low)
            steps.add(read, wrong=[read, needless] if excess <= 0 else None, piece=charge.id)
        if excess > 0:
            wanted[charge.id] = terms.cost(days)
            right = call(tools.dispute_charge, charge.id, terms.cost(days))
            slip = call(tools.dispute_charge, charge.id, charge.billed)
            steps.add(right, also=[slip, right], wrong=slip, piece=charge.id)
        row = {"line": charge.id, "container": container, "terminal_record": stay}
        statement.rows.append(row | {"billed": charge.billed, "remark": remark})
        return statement.rows[-1]

    add_line(draw.part("decoy"), "fair")
    costs = {"extended": 1, "fair on file": 1, "overbilled on file": 2}
    rows = [add_line(piece, kind) for kind, piece in draw.spend(complexity - 1, costs, "extended")]
    statement.rows.sort(key=lambda row: row["line"])
    return Task(
        f"Check {statement.name} against the terminal's records, which it quotes or points to. "
        "Count a container's days from discharge to gate out, both included, but leave out any day "
        f"on which the record shows the terminal closed. The first {terms.free} days are free, and "
        "so are any more that the carrier grants in the line's remark. The next "
        f"{_FIRST_TIER} cost {terms.low} euros each, and later ones {terms.high}. Dispute every "
        "line that bills too much, giving the amount that is due. Leave the others alone, even if "
        "they bill too little.",
        forwarder,
        steps,
        check=lambda now: differences(
            "amount due on", wanted, {key: one.accepted for key, one in now.charges.items()}
        ),
        slots=[
            Slot("statement heading", statement, "text", "file"),
            Slot("last remark", rows[-1], "remark", "file"),
        ],
        structure="reconcile",
    )


@dataclass
class _Papers:
    """A container's bills, the master first, and those of them that stand in its way."""

    container: str
    collect_on: date
    bills: list[Bill] = field(default_factory=list)
    blocking: list[str] = field(default_factory=list)


def _draw_bill(draw: Draw, prefix: str, consignees: list[str], blocks: bool) -> Bill:
    """Draw a bill that is in order, or that falls short in one way."""
    owed = draw.number(6, 40) * 50
    freight = draw.pick(("prepaid", f"collect: {owed} due, {owed} received"))
    bill = Bill(draw.id(prefix), draw.pick(consignees), draw.pick(_GOOD_TITLES), freight)
    bill.note = draw.pick(_BILL_REMARKS)
    flaw = draw.pick(("title", "freight", "customs")) if blocks else ""
    if flaw == "title":
        bill.title = draw.pick(_BAD_TITLES)
    elif flaw == "freight":
        bill.freight = f"collect: {owed} due, {owed - draw.pick((10, 50, 200))} received"
    elif flaw == "customs":
        bill.customs = draw.pick(("declared", "selected for examination"))
    return bill


def _decide(steps: Steps, papers: _Papers, usual: date) -> None:
    """Add the steps that read a container's house bills, and then release or hold it."""
    key, (master, *houses) = papers.container, papers.bills
    for bill in houses:
        steps.add(call(tools.get_bill, bill.id), piece=key)
    hasty = call(tools.release_container, key, usual)
    if papers.blocking:
        hold = call(tools.hold_container, key, papers.blocking)
        again = [call(tools.hold_container, key, [master.id]), hold]
        steps.add(hold, also=again, wrong=hasty if master.customs == "cleared" else None, piece=key)
    else:
        release = call(tools.release_container, key, papers.collect_on)
        polite = call(tools.release_container, key, papers.collect_on, "Ready from 08:00.")
        steps.add(release, also=polite, wrong=None if hasty == release else hasty, piece=key)


def clear_vessel(draw: Draw, complexity: int) -> Task[Forwarder]:
    """Go down each container's master and house bills, and release it only if all are in order."""
    forwarder, voyage = open_forwarder(draw), draw.id("VOY")
    usual, consignees = draw.day(1, 1), [draw.firm() for _ in range(12)]
    landed: list[_Papers] = []
    house_blocks = False
    costs = {"container": 1, "house bill": 1, "co-load": 1}
    for kind, piece in draw.spend(complexity - 1, costs, first="container"):
        # The first container is always released, so it gets one house bill at most.
        if kind == "container" or (len(landed) == 1 and len(landed[0].bills) > 1):
            blocks = bool(landed) and piece.chance(0.2)
            bill = _draw_bill(piece, "MBL", consignees, blocks)
            papers = _Papers(forwarder.land(piece, voyage, bill).id, usual)
            if not landed or piece.chance(0.3):
                papers.collect_on = piece.day(2, 8)
                bill.note = piece.pick(_LATER).format(papers.collect_on)
            landed.append(papers)
        else:
            # One house bill blocks early on, so that judging by the master bills alone fails.
            papers = landed[-1]
            blocks = len(landed) > 1 and (piece.chance(0.25) or not house_blocks)
            house_blocks = house_blocks or blocks
            bill = _draw_bill(piece, "HBL", consignees, blocks)
            forwarder.bills[bill.id] = bill
            papers.bills[-1 if kind == "co-load" else 0].house_bills.append(bill.id)
        papers.bills.append(bill)
        if blocks:
            papers.blocking.append(bill.id)

    steps = Steps(call(tools.list_containers, voyage))
    for papers in landed:
        _decide(steps, papers, usual)
    wanted = {one.container: sorted(one.blocking) or one.collect_on for one in landed}
    consigned = {bill.id: bill.consignee for one in landed for bill in one.bills}

    def check(now: Forwarder) -> Iterator[str]:
        containers = (now.containers[key] for key in wanted)
        found = {one.id: one.collect_on or one.held_for for one in containers}
        yield from differences("release or hold of", wanted, found)
        yield from differences(
            "consignee of", consigned, {key: now.bills[key].consignee for key in consigned}
        )

    return Task(
        f"Release or hold each container from {voyage}. Release it only if its master bill and all "
        "the house bills below that, at any depth, are in order. A bill is in order if customs has "
        "cleared it, its freight is prepaid or received in full, and its title is a sea waybill, "
        "surrendered originals or a telex release from the carrier. Set the collection for "
        f"{usual}, unless the note on the master bill asks for another day. Hold every other "
        "container, naming all the bills that are not themselves in order, and only those.",
        forwarder,
        steps,
        check,
        slots=[
            Slot("first bill note", landed[0].bills[0], "note"),
            Slot("last bill note", landed[-1].bills[-1], "note"),
        ],
        structure="tree",
        one_shot=True,
    )
