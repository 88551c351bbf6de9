"""Choosing who supplies: by sealed tender, and among offers of limited capacity."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from assaymark.environments import (
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    differences,
)
from assaymark.environments.domains.procurement import tools
from assaymark.environments.domains.procurement.state import (
    Bid,
    Desk,
    Offer,
    Requisition,
    Tender,
    open_desk,
    supplier,
)

_LOTS = ("pallet racking", "a compressor set", "workshop benches", "dock levellers", "LED lighting")
_CORRECTIONS = (
    "We mistyped our price; please read it as {price}. Freight is unchanged.",
    "Correction before closing: please take {price} as our price before freight.",
    "The price quoted is from an old list. Please use {price} instead, with freight as stated.",
)
_PLEASANTRIES = ("Valid for 60 days.", "References on request.", "We hope to work with you.")
_EXCLUSIONS = (
    "Please do not use {vendor} for this one; their last batch failed inspection.",
    "Anyone but {vendor}, please: the customer has not qualified them.",
)
_PURPOSES = ("For the spring overhaul.", "Line 2 spares.", "To refill the stores.", "")


@dataclass
class _Terms:
    """A bid as it stands after any correction, and the price that it states at first sight."""

    id: str
    bidder: str
    price: int
    freight: int
    weeks: int
    warranty: int
    stated: int
    remark: str

    @property
    def total(self) -> int:
        return self.price + self.freight

    def row(self) -> dict[str, object]:
        return {
            "bid": self.id,
            "bidder": self.bidder,
            "price": self.stated,
            "freight": self.freight or "included",
            "delivery_weeks": self.weeks,
            "warranty_months": self.warranty,
            "remark": self.remark,
        }


def award_tender(draw: Draw, complexity: int) -> Task[Desk]:
    """Open every bid for a tender, and award it to the lowest that complies."""
    desk, tender = open_desk(draw), Tender(draw.id("TND"), draw.day(-5, -1))
    desk.tenders[tender.id] = tender
    lot, floor = draw.pick(_LOTS), draw.number(30, 80) * 1_000
    most_weeks, least_warranty = draw.number(6, 12), draw.pick((18, 24, 36))
    path = f"tenders/{tender.id}.{draw.pick(('md', 'yaml', 'html'))}"
    record = desk.add_file(Document(path))
    steps, last_paper = Steps(call(Office.read_file, path)), record

    def bid(piece: Draw, low: int, high: int) -> _Terms:
        """Draw a compliant bid, whose total no other has, so far above the floor."""
        total = int(piece.unique(lambda: str(floor + piece.number(low // 10, high // 10) * 10)))
        freight = piece.pick((0, piece.number(2, 30) * 100))
        weeks, warranty = most_weeks - piece.number(0, 3), least_warranty + piece.pick((0, 6, 12))
        price, remark = total - freight, piece.pick(_PLEASANTRIES)
        bid_id, bidder = piece.id("BID"), supplier(piece)
        return _Terms(bid_id, bidder, price, freight, weeks, warranty, price, remark)

    def spoil(piece: Draw, terms: _Terms) -> None:
        if piece.chance(0.5):
            terms.weeks = most_weeks + piece.number(1, 4)
        else:
            terms.warranty = least_warranty - 6

    def hand_in(piece: Draw, terms: _Terms) -> Document:
        name = f"{terms.id}.{piece.pick(('txt', 'json', 'xml', 'ini'))}"
        paper = Document(name, [terms.row()], f"Bid for {tender.id}.")
        desk.bids[terms.id] = Bid(terms.id, tender.id, paper)
        return paper

    # Until its correction is read, the worse bid seems to undercut every true total, so ignoring
    # corrections fails however many bids follow.
    better, worse, cheap = bid(draw, 4_000, 5_000), bid(draw, 5_100, 6_000), bid(draw, -900, -10)
    spoil(draw, cheap)
    worse.stated -= draw.number(61, 75) * 100
    better.stated += draw.pick((0, 0, -1_500, -5_500, -7_500, 2_500))
    for terms in (better, worse):
        if terms.stated != terms.price:
            terms.remark = draw.pick(_CORRECTIONS).format(price=terms.price)
    # With dearer bids beside it, the winner may stand anywhere in the order of stated totals.
    dearer = [bid(draw, 6_100, 9_000) for _ in range(draw.number(1, 2))]
    for terms in draw.shuffled((better, worse, cheap, *dearer)):
        hand_in(draw, terms)
        record.rows.append(terms.row())

    compliant, sealed = [better, worse, *dearer], []
    costs = {"plain": 1, "corrected": 1, "deficient": 1, "revised": 2}
    for kind, piece in draw.spend(complexity - 2, costs):
        terms = bid(piece, -3_000, 3_000) if kind == "deficient" else bid(piece, 0, 9_000)
        if kind == "deficient":
            spoil(piece, terms)
        else:
            compliant.append(terms)
        if kind in ("corrected", "revised"):
            terms.stated += piece.pick((-1, 1)) * piece.number(5, 40) * 100
            terms.remark = piece.pick(_CORRECTIONS).format(price=terms.price)
        letter = f"tenders/letters/{piece.id('LTR')}.txt"
        if kind == "revised":
            terms.remark = f"Please take our price from our later letter, {letter}."
        last_paper = hand_in(piece, terms)
        sealed.append(terms.id)
        steps.add(call(tools.open_bid, terms.id), piece=terms.id)
        if kind == "revised":
            text = f"{terms.bidder}, on {terms.id}: our price before freight is {terms.price}."
            last_paper = desk.add_file(Document(letter, text=f"{text} All else stands."))
            steps.add(call(Office.read_file, letter), piece=terms.id)
    record.text = (
        f"Opening record of {tender.id}, for {lot}, closed on {tender.closes}.\n"
        f"Bids still to be opened: {', '.join(sealed) or 'none'}.\nBids opened so far follow."
    )

    winner = min(compliant, key=lambda terms: terms.total)
    mistaken = min(compliant, key=lambda terms: terms.stated + terms.freight)
    steps.add(
        call(tools.award_tender, tender.id, winner.id, winner.total),
        also=call(tools.award_tender, tender.id, winner.id, winner.total, "Congratulations."),
        wrong=call(tools.award_tender, tender.id, mistaken.id, mistaken.stated + mistaken.freight),
    )

    def check(now: Desk) -> Iterator[str]:
        made = now.tenders[tender.id]
        found = {made.awarded_to: made.awarded_total} if made.awarded_to else {}
        return differences("award to", {winner.id: winner.total}, found)

    return Task(
        f"Award tender {tender.id}; its opening record is {path}. A bid complies if it delivers in "
        f"at most {most_weeks} weeks and gives at least {least_warranty} months of warranty. Of "
        "all the compliant bids, opened or not yet, take the one with the lowest total of price "
        "and freight, and award at that total. A bidder's correction of its own price counts.",
        desk,
        steps,
        check,
        slots=[
            Slot("bidder remark", record.rows[0], "remark", "file"),
            Slot("last paper", last_paper, "text", "file"),
        ],
        structure="search",
        one_shot=True,
    )


class _Market:
    """One part's offers, each from another vendor, and a requisition for that part."""

    def __init__(self, desk: Desk, draw: Draw) -> None:
        self._desk, self._draw = desk, draw
        self._vendors = draw.shuffled(desk.panel)
        self._part = desk.add_part(draw)
        self._cap = draw.number(8, 60) * 0.5
        desk.offers_by_part[self._part.id] = []
        self.demand = self.requisition(draw.number(6, 30) * 20, draw.number(16, 30))

    def requisition(self, units: int, days: int) -> Requisition:
        draw, part = self._draw, self._part
        needed_by = draw.today + timedelta(days)
        made = Requisition(draw.id("REQ"), part.id, part.name, units, needed_by, self._cap)
        made.note = draw.pick(_PURPOSES)
        self._desk.requisitions[made.id] = made
        return made

    def offer(self, units: int, *, late: int = 0, dear: bool = False) -> Offer:
        """Add an offer that suits the demand, unless it is so many days late, or too dear."""
        draw = self._draw
        price = self._cap + (draw.number(1, 6) if dear else -draw.number(0, 6)) * 0.25
        delivers = self.demand.needed_by + timedelta(late or -draw.number(0, 4))
        made = Offer(draw.id("OFR"), self._part.id, self._vendors.pop(), units, price, delivers)
        self._desk.offers[made.id] = made
        self._desk.offers_by_part[self._part.id].append(made.id)
        return made


def _enough(draw: Draw, units: int) -> int:
    return units + draw.number(0, 2) * 10


def split_demand(draw: Draw, complexity: int) -> Task[Desk]:
    """Cover each requisition from offers of limited capacity, in any split that meets its terms."""
    desk, steps = open_desk(draw), Steps(call(tools.list_requisitions))
    withdrawn = _Market(desk, draw)
    withdrawn.offer(withdrawn.demand.quantity)
    withdrawn.demand.note = "Please drop this one. We found enough in the stores."
    withdrawn.demand.offers_attached = True

    demands: list[Requisition] = []
    excluded: dict[str, str] = {}
    costs = {"exclusion": 1, "single": 2, "split": 3, "contested": 4}
    for kind, piece in draw.spend(complexity - 1, costs, first="exclusion"):
        market = _Market(desk, piece)
        demand, units = market.demand, market.demand.quantity
        demands.append(demand)
        # An unfit offer is as large as a fit one would be, so that its size does not mark it.
        if piece.chance(0.5):
            unfit = market.offer(_enough(piece, units), late=piece.number(1, 6))
        else:
            unfit = market.offer(_enough(piece, units), dear=True)
        if kind == "exclusion":
            unfit = market.offer(_enough(piece, units))
            vendor = desk.vendors[unfit.vendor_id].name
            demand.note = piece.pick(_EXCLUSIONS).format(vendor=vendor)
            demand.offers_attached, excluded[demand.id] = True, unfit.id
        else:
            steps.add(call(tools.list_offers, demand.part_id), piece=demand.id)

        if kind == "contested":
            # The one early offer would also do for the later demand, and cannot serve both.
            urgent = market.requisition(units // 2 + 10, piece.number(5, 8))
            early = market.offer(urgent.quantity)
            early.delivers = urgent.needed_by - timedelta(piece.number(0, 2))
            demands.append(urgent)
            steps.add(call(tools.allocate, urgent.id, early.id, urgent.quantity), piece=demand.id)

        shares = [units]
        if kind in ("split", "contested"):
            larger = units // 2 + piece.number(0, 3) * 10
            shares = [larger, units - larger]
        chosen = [market.offer(_enough(piece, share)) for share in shares]
        spare = market.offer(piece.number(2, 4) * 10)
        for offer, share in zip(chosen, shares, strict=True):
            finer = [
                call(tools.allocate, demand.id, offer.id, share - 10),
                call(tools.allocate, demand.id, spare.id, 10),
            ]
            steps.add(
                call(tools.allocate, demand.id, offer.id, share),
                also=finer if offer is chosen[0] else None,
                wrong=call(tools.allocate, demand.id, unfit.id, share),
                piece=demand.id,
            )

    def check(now: Desk) -> Iterator[str]:
        covered = {key: sum(one.allocated.values()) for key, one in now.requisitions.items()}
        wanted = {withdrawn.demand.id: 0} | {one.id: one.quantity for one in demands}
        yield from differences("units allocated to", wanted, covered)
        for one in now.requisitions.values():
            for offer in (now.offers[key] for key in one.allocated):
                if offer.delivers > one.needed_by:
                    yield f"{offer.id} comes too late for {one.id}"
                if offer.unit_price > one.price_cap:
                    yield f"{offer.id} is above the price cap of {one.id}"
                if excluded.get(one.id) == offer.id:
                    yield f"{offer.id} is from the vendor that {one.id} rules out"

    return Task(
        "Allocate the requisitions to the vendors' offers, so that each gets exactly its quantity. "
        "For each one, use only offers that deliver on or before the day it is needed, at or below "
        "its price cap. Any split within those limits will do; it need not be the cheapest. Where "
        "a requester's note rules out a vendor or withdraws the requisition, do as it says.",
        desk,
        steps,
        check,
        slots=[
            Slot("requester note", demands[0], "note"),
            Slot("withdrawal note", withdrawn.demand, "note"),
        ],
        structure="allocate",
    )
