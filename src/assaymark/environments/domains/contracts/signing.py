"""Routing contracts through their reviews and out for signature."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.contracts import tools
from assaymark.environments.domains.contracts.state import (
    REVIEW_ORDER,
    Desk,
    Packet,
    Party,
    Review,
    open_desk,
)

_FINANCE_THRESHOLD = 150_000
_CONTRACTS = ("Reseller agreement", "Support contract", "Supply agreement", "Software licence")
_NOTES = (
    "Final text attached.",
    "No further comments from our side.",
    "We are happy to sign first.",
    "Please sign once you have our director's signature.",
)
_REQUESTS = (
    "Our director signs only after you have; please sign first.",
    "Please have your side sign first, as our board requires.",
    "Could you sign ahead of us? We will countersign the same day.",
)
_REFERRALS = (
    "The fees cross a border, so tax must review it too.",
    "Please put it before tax as well, because of the withholding clause.",
)
_OBJECTIONS = ("The audit right is missing.", "The annex does not match the agreed terms.")


class _Closing:
    """Draws the packets of a closing, with the calls that they need and where each must end."""

    def __init__(self, desk: Desk, closing_id: str) -> None:
        self.desk = desk
        self.id = closing_id
        self.steps = Steps(call(tools.list_packets, closing_id))
        self.packets: list[Packet] = []
        self.reviews: dict[str, list[Review]] = {}
        self.sent: dict[str, tuple[str, Party]] = {}

    def add(self, kind: str, draw: Draw) -> None:
        """Add one piece of work."""
        outstanding = {"one": 1, "two": 2, "three": 3, "referred": 2, "declined": 2}.get(kind, 0)
        packet, due = self._packet(draw, outstanding, from_start=kind == "referred")
        if kind == "referred":
            packet.replies["legal"] = ("approved", draw.pick(_REFERRALS))
            due = sorted([*due, "tax"], key=REVIEW_ORDER.index)
        elif kind == "declined":
            due = due[:1]
            packet.replies[due[0]] = ("declined", draw.pick(_OBJECTIONS))
        self.reviews[packet.id] += due
        for review in due:
            self.steps.add(call(tools.request_approval, packet.id, review), piece=packet.id)
        if kind != "declined":
            self._send(packet, draw, packet.id, we_first=kind == "request" or draw.chance(0.2))
        if kind == "pair":
            dependent, _ = self._packet(draw, 0)
            dependent.title = f"Order form under the {packet.title[0].lower()}{packet.title[1:]}"
            dependent.send_after = packet.id
            self._send(dependent, draw, packet.id, we_first=False)

    def check(self, now: Desk) -> Iterator[str]:
        """Say which packets had other reviews than they should, or went out otherwise."""
        packets = [now.packets[key] for key in self.reviews]
        yield from differences("reviews of", self.reviews, {p.id: list(p.reviews) for p in packets})
        yield from differences("signing of", self.sent, {p.id: p.sent for p in packets})

    def _packet(
        self, draw: Draw, outstanding: int, *, from_start: bool = False
    ) -> tuple[Packet, list[Review]]:
        """Draw a packet that still lacks so many reviews, and give those with it."""
        extras = outstanding - 1 if from_start else draw.number(max(outstanding - 1, 0), 2)
        needed = ["legal", *draw.shuffled(("privacy", "finance"))[:extras]]
        route = [review for review in REVIEW_ORDER if review in needed]
        years = draw.number(1, 3)
        most_without = _FINANCE_THRESHOLD // 10_000 // years
        low, high = (most_without + 1, 40) if "finance" in route else (1, most_without)
        title = f"{draw.pick(_CONTRACTS)} with {draw.firm()}"
        value = draw.number(low, high) * 10_000
        packet = Packet(draw.id("PKT"), self.id, title, value, years, "privacy" in route)
        packet.note = draw.pick(_NOTES)
        done = route[: len(route) - outstanding]
        packet.reviews = dict.fromkeys(done, "approved")
        self.desk.packets[packet.id] = packet
        self.packets.append(packet)
        self.reviews[packet.id] = done
        return packet, route[len(done) :]

    def _send(self, packet: Packet, draw: Draw, piece: str, *, we_first: bool) -> None:
        able = [one for one in self.desk.signatories.values() if one.limit >= packet.total_value]
        name = min(able, key=lambda signatory: signatory.limit).name
        first: Party = "us" if we_first else "counterparty"
        other: Party = "counterparty" if we_first else "us"
        if we_first:
            packet.note = draw.pick(_REQUESTS)
        self.sent[packet.id] = (name, first)
        self.steps.add(
            call(tools.send_for_signature, packet.id, name, first),
            also=call(tools.send_for_signature, packet.id, name.lower(), first, "With thanks."),
            wrong=call(tools.send_for_signature, packet.id, name, other),
            piece=piece,
        )


def route_closing(draw: Draw, complexity: int) -> Task[Desk]:
    """Take each contract of a closing through its reviews, in order, to the right signatory."""
    desk = open_desk(draw)
    closing = _Closing(desk, draw.id("CLS"))
    costs = {"request": 1, "declined": 1, "pair": 2, "one": 2, "two": 3, "three": 4, "referred": 4}
    for kind, piece in draw.spend(complexity - 1, costs, first="request"):
        closing.add(kind, piece)
    return Task(
        f"Get the packets of closing {closing.id} approved and out for signature. Each needs "
        "approval from legal; then from privacy if it involves personal data; then from tax if a "
        "reviewer asks for that; then from finance if its total value (annual value times years) "
        f"is above {_FINANCE_THRESHOLD:,}. Request only the reviews that are needed and still "
        "missing. If a reviewer declines a packet, take it no further. Our signatory is the one "
        "with the lowest limit that is at least the total value. The counterparty signs first, "
        "unless its note on the packet asks our side to sign first.",
        desk,
        closing.steps,
        check=closing.check,
        slots=Slot.ends("packet note", closing.packets, "note"),
        structure="ordered",
        one_shot=True,
    )
