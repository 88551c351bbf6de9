"""Answering counterparties' redlines by the playbook."""

from dataclasses import dataclass, replace

from assaymark.environments import (
    Call,
    Document,
    Draw,
    Office,
    Slot,
    Steps,
    Task,
    call,
    differences,
)
from assaymark.environments.domains.contracts import tools
from assaymark.environments.domains.contracts.state import Decision, Desk, Redline, open_desk

_Answer = tuple[Decision, int | None]

_PLEAS = (
    "This is our group's standard.",
    "Our procurement team insists on this.",
    "In line with the market, we think.",
    "A small change, which we hope is agreeable.",
    "Our other suppliers have all agreed to this.",
)
_WITHDRAWALS = (
    "Sent in error. Please disregard it and keep your wording.",
    "We no longer need this change; please treat it as withdrawn.",
    "Our board has dropped this point, so please restore your text.",
)
_REVISIONS = (
    "On reflection we would settle for {}; please answer that figure instead.",
    "The figure in our draft is a slip. Please read it as {}.",
)
_UNDECLARED = (
    ("Ownership", "We keep all rights in our tools.", "The Customer gets all rights in our tools."),
    ("Exclusivity", "We may serve other customers.", "We may not serve other customers."),
    ("Assignment", "Assignment needs our consent.", "Assignment needs no consent."),
)


@dataclass(frozen=True)
class _Position:
    """How far we yield on a clause, in notches from our standard figure towards the customer's."""

    clause: str
    wording: str
    standard: int
    notch: int
    yields: int = 1

    def figure(self, notches: int) -> int:
        return self.standard + self.notch * notches

    def answer(self, notches: int) -> _Answer:
        if notches <= self.yields:
            return ("accept", None)
        if notches <= self.yields + 2:
            return ("counter", self.figure(self.yields))
        return ("reject", None)

    def rule(self) -> str:
        within, beyond = ("or less", "above") if self.notch > 0 else ("or more", "below")
        limit, walk_away = self.figure(self.yields), self.figure(self.yields + 2)
        return f"accept {limit} {within}, reject {beyond} {walk_away}, else counter with {limit}"


_POSITIONS = (
    _Position("Payment", "The Customer shall pay each invoice within {} days.", 30, 10),
    _Position("Liability", "Our liability is capped at {}% of the annual fees.", 100, 25),
    _Position("Termination", "The Customer may terminate on {} days' notice.", 120, -15),
    _Position("Warranty", "We warrant the deliverables for {} months.", 6, 3),
)


def review_redlines(draw: Draw, complexity: int) -> Task[Desk]:
    """Accept, reject or counter each redline by the playbook, a deal's mandate or a precedent."""
    desk = open_desk(draw)
    playbook = [replace(position, yields=draw.number(1, 2)) for position in _POSITIONS]
    path = f"redlines/{draw.id('ROUND')}.{draw.pick(('md', 'html', 'csv'))}"
    markup = desk.add_file(Document(path, text="Open redlines, as [-ours-]{+theirs+}."))
    steps = Steps(call(Office.read_file, path))
    wanted: dict[str, _Answer] = {}

    costs = {"second thoughts": 1, "plain": 1, "mandate": 2, "precedent": 2, "untracked": 2}
    for drawn, piece in draw.spend(complexity - 1, costs, first="second thoughts"):
        kind = drawn
        if drawn == "second thoughts":
            # The first redline is always withdrawn or revised, and few of the later ones are.
            kind = "plain" if wanted and piece.chance(0.5) else piece.pick(("withdrawn", "revised"))
        position = piece.pick(playbook)
        notches = _ask(kind, piece, position)
        redline, row = _redline(piece, position, notches)
        desk.redlines[redline.id] = redline
        markup.rows.append(row)
        answer = by_playbook = position.answer(notches)
        if kind == "withdrawn":
            row["their_comment"] = piece.pick(_WITHDRAWALS)
            answer = ("reject", None)
        elif kind == "revised":
            # It always earns a counter: accepting would leave open which figure was accepted.
            revised = position.yields + piece.number(1, 2)
            redline.figure = position.figure(revised)
            row["their_comment"] = piece.pick(_REVISIONS).format(redline.figure)
            answer = position.answer(revised)
        elif kind == "mandate":
            mandate = replace(position, yields=piece.number(3, 4))
            row["our_mandate"] = _file_mandate(desk, piece, mandate, row["customer"])
            steps.add(call(Office.read_file, row["our_mandate"]), piece=redline.id)
            answer = mandate.answer(notches)
        elif kind == "precedent":
            earlier = desk.add_agreement(piece, "AGR", "Services agreement", row["customer"])
            granted = piece.pick((notches, position.yields))
            earlier.clauses[position.clause] = position.wording.format(position.figure(granted))
            row["their_comment"] = f"You gave us the same in {earlier.id}; please follow that."
            steps.add(call(tools.get_agreement, earlier.id), piece=redline.id)
            if granted == notches:
                answer = ("accept", None)
        elif kind == "untracked":
            row["change"] = "Not tracked: compare the draft."
            steps.add(call(tools.compare_draft, redline.id), piece=redline.id)
            if piece.chance(0.4):
                clause, ours, theirs = piece.pick(_UNDECLARED)
                redline.changes[clause] = (ours, theirs)
                answer = ("reject", None)
        wanted[redline.id] = answer
        steps.add(
            _reply(redline, answer),
            also=_reply(redline, answer, "Thank you for your draft."),
            wrong=_reply(redline, by_playbook) if answer != by_playbook else None,
            piece=redline.id,
        )

    rules = " ".join(f"{position.clause}: {position.rule()}." for position in playbook)
    return Task(
        f"Answer every redline in {path} by our playbook, which goes by the figure that the "
        "customer asks for. A revised figure in its comment replaces the one in its draft. "
        f"{rules} There are four exceptions. Where we have a mandate for the "
        "deal, its rule replaces the playbook's. Accept a figure if the customer cites an "
        "agreement with us that really has that figure. Reject a redline that the customer "
        "withdraws. Reject an untracked draft that changes any clause besides the one listed.",
        desk,
        steps,
        check=lambda now: differences(
            "answer to", wanted, {key: redline.answer for key, redline in now.redlines.items()}
        ),
        slots=Slot.ends("comment", markup.rows, "their_comment", "file"),
        structure="batch",
    )


def _ask(kind: str, draw: Draw, position: _Position) -> int:
    """Draw how far the customer goes, so that an exception has something to change."""
    if kind == "withdrawn":
        return draw.number(1, position.yields + 2)
    if kind == "revised":
        return position.yields + 3
    if kind in ("mandate", "precedent"):
        return draw.number(position.yields + 1, 7)
    return draw.number(1, position.yields + 3)


def _redline(draw: Draw, position: _Position, notches: int) -> tuple[Redline, dict[str, str]]:
    """Draw a redline, and its row in the round's file."""
    asked, wording = position.figure(notches), position.wording
    changes = {position.clause: (wording.format(position.standard), wording.format(asked))}
    redline = Redline(draw.id("RL"), asked, changes)
    row = {
        "redline": redline.id,
        "customer": draw.firm(),
        "clause": position.clause,
        "change": wording.format(f"[-{position.standard}-]{{+{asked}+}}"),
        "their_comment": draw.pick(_PLEAS),
        "our_mandate": "none",
    }
    return redline, row


def _file_mandate(desk: Desk, draw: Draw, mandate: _Position, customer: str) -> str:
    path = f"mandates/{draw.id('MND')}.{draw.pick(('yaml', 'ini', 'json'))}"
    rows = [{"clause": mandate.clause, "rule": mandate.rule()}]
    desk.add_file(Document(path, rows, f"The general counsel's mandate for {customer}"))
    return path


def _reply(redline: Redline, answer: _Answer, comment: str = "") -> Call:
    decision, figure = answer
    if comment:
        return call(tools.answer_redline, redline.id.lower(), decision, figure, comment)
    if figure is None:
        return call(tools.answer_redline, redline.id, decision)
    return call(tools.answer_redline, redline.id, decision, figure)
