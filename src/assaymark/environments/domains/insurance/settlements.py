"""Work that ends in a full and final payment: a household's contents, and liability claims."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.insurance import tools
from assaymark.environments.domains.insurance.state import (
    Claim,
    Insurer,
    Item,
    Location,
    Policy,
    open_insurer,
    premises,
)

_ARTICLES = {
    "electronics": ("television", "laptop", "camera", "amplifier", "tablet", "projector"),
    "furniture": ("sofa", "oak table", "wardrobe", "bookcase", "armchair", "bed frame"),
    "valuables": ("wristwatch", "oil painting", "necklace", "silver tray", "mantel clock"),
}
_PERCENT_A_YEAR = {"electronics": 20, "furniture": 10, "valuables": 0}
_LEAST_PERCENT = 20
_SHOPS = ("Pellow & Daughters", "Northgate Stores", "The Corn Hall Emporium")
_KEEPING = (
    "I would like to keep this, damaged as it is. Please take its salvage off the settlement.",
    "It was a present, so please leave it with me and deduct the salvage.",
)
_PARTING = ("", "Please have it collected.", "I thought of keeping it, but no: take it away.")
_REPAIRS = ("Please allow for a repair instead; the quote is {}.", "I'd rather mend it, for {}.")
_BORROWED = ("This belongs to my employer.", "On loan from a neighbour, who owns it.")

_HEADS = ("injury", "damage to vehicles", "goods in custody")
_CLAIMS_PER_LOCATION = 5
_CREDITS = (
    "The insured has already given me {} towards this. Please take it off the agreed sum.",
    "Please reduce the agreed sum by {}: that part of my bill was refunded.",
)
_CHASERS = ("", "", "When may I expect the money?", "The signed release is in the post.")


def _article(insurer: Insurer, draw: Draw, claim: Claim, category: str) -> str:
    """Name an article that is not among the last few, so that a short list repeats none."""
    recent = [insurer.items[key].article for key in claim.items[-4:]]
    return draw.pick([one for one in _ARTICLES[category] if one not in recent])


def _add_item(insurer: Insurer, draw: Draw, claim: Claim, limit: int) -> tuple[Item, int]:
    """Add a damaged article, and give what it was worth on the day of the loss."""
    category, years = draw.pick(list(_ARTICLES)), draw.number(0, 6)
    price = draw.number(3, 20) * 100
    bought = claim.day_of_loss - timedelta(365 * years + draw.number(30, 330))
    item = Item(draw.id("ITM"), _article(insurer, draw, claim, category), category, price, bought)
    insurer.items[item.id] = item
    claim.items.append(item.id)
    worth = price * max(_LEAST_PERCENT, 100 - years * _PERCENT_A_YEAR[category]) // 100
    return item, min(worth, limit) if category == "valuables" else worth


def _move_to_receipt(insurer: Insurer, draw: Draw, item: Item) -> None:
    """Leave an item's price and age to be found on the shop's receipt."""
    item.receipt = f"receipts/{draw.id('RCT')}.{draw.pick(('xml', 'json', 'txt', 'html'))}"
    row = {"article": item.article, "price": item.price, "sold_on": item.bought}
    insurer.add_file(Document(item.receipt, [row], f"{draw.pick(_SHOPS)}: copy of receipt"))
    item.price = item.bought = None


def settle_fire_claim(draw: Draw, complexity: int) -> Task[Insurer]:
    """Value each burnt item after depreciation, and only then settle in full and final."""
    insurer = open_insurer(draw)
    policy, limit = insurer.underwrite(draw, draw.person()), draw.pick((800, 1_000, 1_200))
    claim = insurer.notify(draw, policy, "fire", draw.day(-60, -20))
    claim.decision, claim.paid = "covered", draw.number(2, 6) * 100
    claim.note = "Thank you for the interim payment. We are staying with family for now."
    steps, values = Steps(call(tools.get_claim, claim.id)), {}

    # A colleague has valued two large pieces, so that there is always something to settle.
    deduction = policy.deductible + claim.paid
    for notes, salvage in zip((_KEEPING, _PARTING), draw.shuffled((60, 90, 140)), strict=False):
        article, agreed = _article(insurer, draw, claim, "furniture"), draw.number(9, 18) * 100
        item = Item(draw.id("ITM"), article, "furniture", salvage=salvage, note=draw.pick(notes))
        item.value = values[item.id] = agreed
        insurer.items[item.id] = item
        claim.items.append(item.id)
        deduction += salvage if notes is _KEEPING else 0

    costs = {"plain": 1, "kept": 1, "repair": 1, "borrowed": 1, "receipt": 2}
    for kind, piece in draw.spend(complexity - 2, costs, first="plain"):
        item, value = _add_item(insurer, piece, claim, limit)
        careless = item.price or 0
        if kind == "borrowed":
            item.note, careless, value = piece.pick(_BORROWED), value, 0
        elif kind == "repair":
            quote = value + piece.pick((-40, -30, -20, 50))
            item.note, value = piece.pick(_REPAIRS).format(quote), min(value, quote)
        elif kind == "kept":
            item.note, item.salvage = piece.pick(_KEEPING), piece.number(1, 5) * 10
            deduction += item.salvage
        elif piece.chance(0.5):
            item.note, item.salvage = piece.pick(_PARTING), piece.number(1, 5) * 10
        if kind == "receipt":
            _move_to_receipt(insurer, piece, item)
            steps.add(call(Office.read_file, item.receipt), piece=item.id)
        values[item.id] = value
        slip = call(tools.value_item, item.id, careless) if careless != value else None
        steps.add(call(tools.value_item, item.id, value), wrong=slip, piece=item.id)

    steps.add(
        call(tools.settle_contents, claim.id, deduction),
        also=call(tools.settle_contents, claim.id.lower(), deduction, "With our best wishes."),
        wrong=call(tools.settle_contents, claim.id, policy.deductible + claim.paid),
    )
    wanted = {claim.id: ("covered", claim.paid + sum(values.values()) - deduction)}

    def check(now: Insurer) -> Iterator[str]:
        yield from differences("value of", values, {k: v.value for k, v in now.items.items()})
        yield from differences("decision and all paid on", wanted, now.outcomes(wanted))

    return Task(
        f"Settle {policy.holder}'s fire claim, {claim.id}. First value each item that has no value "
        "yet. For each full year from purchase to the day of loss, electronics lose "
        f"{_PERCENT_A_YEAR['electronics']}% of their price and furniture "
        f"{_PERCENT_A_YEAR['furniture']}%, not compounded, and never fall below {_LEAST_PERCENT}% "
        f"of the price. Valuables lose nothing, but have a sub-limit of {limit} each. Where the "
        "claimant asks for a repair, allow the quote instead if it is lower than the item's value. "
        "What belongs to somebody else is valued at 0. Then settle, taking off the deductible, "
        "what has been paid already, and the salvage of each item that the claimant asks to keep.",
        insurer,
        steps,
        check,
        slots=[Slot("claim note", claim, "note"), Slot("last item note", item, "note")],
        structure="ordered",
        one_shot=True,
    )


@dataclass
class _Erosion:
    """What is left of a location's aggregate while its claims are paid in turn."""

    location: Location
    left: int
    claims: list[Claim] = field(default_factory=list)


def _add_location(draw: Draw, policy: Policy, least: int) -> _Erosion:
    """Add a site whose aggregate is nearly used up, so that it will not meet every claim."""
    aggregate, left = draw.pick((20_000, 25_000, 50_000)), least + draw.number(0, 40) * 100
    location = Location(premises(draw), aggregate, aggregate - left)
    policy.locations.append(location)
    return _Erosion(location, left)


def _add_liability(insurer: Insurer, draw: Draw, policy: Policy, site: _Erosion) -> Claim:
    """Add the claim that was agreed next at a site, perhaps from an accident that it has had."""
    day = draw.day(-280, -90)
    occurrence = draw.id("OCC")
    if site.claims and draw.chance(0.4):
        earlier = draw.pick(site.claims)
        day, occurrence = earlier.day_of_loss, earlier.occurrence
    claim = insurer.notify(draw, policy, draw.pick(_HEADS), day)
    claim.premises, claim.claimant = site.location.premises, draw.person()
    claim.occurrence, claim.decision = occurrence, "covered"
    claim.agreed_on = draw.day(-60, -52) + timedelta(10 * len(site.claims))
    claim.note = draw.pick(_CHASERS)
    return claim


def erode_aggregates(draw: Draw, complexity: int) -> Task[Insurer]:
    """Pay liability claims in turn, within deductibles, sub-limits and dwindling aggregates."""
    insurer = open_insurer(draw)
    policy = insurer.underwrite(draw, f"{draw.firm().split()[0]} Car Parks")
    policy.sub_limits = {"damage to vehicles": 2_500, "goods in custody": 2_000}
    steps, site = Steps(call(tools.get_policy, policy.id)), _add_location(draw, policy, 3_500)
    wanted: dict[str, tuple[str, float]] = {}

    costs = {"credit": 1, "plain": 1, "agreement": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="credit"):
        # Nobody would need to read an agreement once there is nothing left to pay it from.
        if len(site.claims) == _CLAIMS_PER_LOCATION or (kind == "agreement" and not site.left):
            site = _add_location(piece, policy, 2_500)
        claim = _add_liability(insurer, piece, policy, site)
        agreed = due = piece.number(12, 34 if wanted else 20) * 100
        if kind == "credit":
            credit = piece.number(1, 4) * 100
            claim.note, due = piece.pick(_CREDITS).format(credit), agreed - credit
        if kind == "agreement":
            claim.agreement = f"agreements/{piece.id('AGR')}.{piece.pick(('md', 'ini', 'json'))}"
            asked = agreed + piece.number(3, 20) * 100
            row = {"claim": claim.id, "first_asked": asked, "agreed_sum": agreed}
            insurer.add_file(Document(claim.agreement, [row], f"Signed by {claim.claimant}."))
            steps.add(call(Office.read_file, claim.agreement))
        else:
            claim.agreed_sum = agreed

        shared = any(one.occurrence == claim.occurrence for one in site.claims)
        deductible = 0 if shared else policy.deductible
        amount = min(due - deductible, policy.sub_limits.get(claim.cause, due), site.left)
        site.left -= amount
        site.claims.append(claim)
        careless = agreed - policy.deductible
        slip = call(tools.pay_claim, claim.id, agreed if careless == amount else careless)
        if amount:
            also = call(tools.pay_claim, claim.id, amount, "In settlement of your claim.")
            steps.add(call(tools.pay_claim, claim.id, amount), also=also, wrong=slip)
        else:
            steps.add(call(tools.decide_cover, claim.id, "limit_exhausted"), wrong=slip)
        wanted[claim.id] = ("covered" if amount else "limit_exhausted", amount)

    return Task(
        f"Pay the agreed liability claims on {policy.id}, the policy of {policy.holder}. Work out "
        "each location's claims in the order in which they were agreed. Begin with the agreed sum, "
        "less anything that the claimant asks us to take off. Take off the deductible, but only "
        "from the first claim of each occurrence. Cap the rest at any sub-limit for its cause, "
        "which applies to each claim, and then at what is left of that location's aggregate, which "
        "every payment uses up. If nothing is left for a claim, decline it as limit_exhausted.",
        insurer,
        steps,
        check=lambda now: differences("decision and payment on", wanted, now.outcomes(wanted)),
        slots=Slot.ends("claimant note", [insurer.claims[key] for key in wanted], "note"),
        structure="allocate",
        one_shot=True,
    )
