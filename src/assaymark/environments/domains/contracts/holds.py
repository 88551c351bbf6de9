"""Putting a master agreement, and all that hangs from it, on legal hold."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.contracts import tools
from assaymark.environments.domains.contracts.state import Agreement, Desk, open_desk

# What is issued under a paper, by the prefix of that paper's id.
_ISSUED_UNDER = {
    "MSA": ("SOW", "Statement of work"),
    "SOW": ("CO", "Change order"),
    "CO": ("WO", "Work order"),
}
_SUBJECTS = ("data migration", "site survey", "training", "pilot", "night support", "load testing")
_HANDOVERS = (
    "{} keeps these files now; please name them as custodian of any hold.",
    "The owner is on long leave. Please address any hold to {}.",
    "Handed over last month: please make {} the custodian for this paper.",
)
_NOTES = (
    "Day rates are copied from {other}, which is a separate deal.",
    "{colleague} attended the kick-off meeting.",
    "Invoices were checked by {colleague}.",
    "The supplier's signed copy is on file.",
)


def preserve_family(draw: Draw, complexity: int) -> Task[Desk]:
    """Walk a master agreement's statements of work and change orders, and hold those in scope."""
    desk, supplier = open_desk(draw), draw.firm()
    matter, cutoff = desk.add_matter(draw), draw.day(-500, -400)
    master = desk.add_agreement(draw, "MSA", "Master services agreement", supplier)
    other = desk.add_agreement(draw, "MSA", "Master supply agreement", supplier)
    parents, last_held, steps = [master], master, Steps()
    wanted: dict[str, dict[str, str]] = {other.id: {}}

    costs = {"handed over": 2, "running": 2, "ended since": 2, "ended before": 1}
    for kind, piece in draw.spend(complexity, costs, first="handed over"):
        paper = _issue(desk, piece, parents) if len(steps) else master
        colleague = desk.pick_staff(piece, other_than=paper.owner)
        paper.note = piece.pick(_NOTES).format(other=other.id, colleague=colleague)
        steps.add(call(tools.get_agreement, paper.id))
        if kind == "ended before":
            paper.ended_on = piece.day(-700, (cutoff - draw.today).days - 1)
            wanted[paper.id] = {}
            continue
        last_held, custodian = paper, paper.owner
        if kind == "ended since":
            paper.ended_on = cutoff if piece.chance(0.2) else piece.day(-399, -10)
        elif kind == "handed over":
            paper.note, custodian = piece.pick(_HANDOVERS).format(colleague), colleague
        wanted[paper.id] = {matter.id: custodian}
        mistaken = paper.owner if custodian == colleague else colleague
        hold = call(tools.place_hold, paper.id, matter.id, custodian)
        slip = call(tools.place_hold, paper.id, matter.id, mistaken)
        steps.add(hold, also=[slip, hold], wrong=slip)

    def check(now: Desk) -> Iterator[str]:
        # An unrelated agreement counts only if it was put on hold for this matter.
        found = {
            key: paper.holds
            for key, paper in now.agreements.items()
            if key in wanted or matter.id in paper.holds
        }
        return differences("holds on", wanted, found)

    return Task(
        f"We expect a claim from {supplier}. For matter {matter.id}, put a legal hold on "
        f"{master.id} and on every paper issued under it, at any depth, and on nothing else. Leave "
        f"out a paper that ended before {cutoff}, but judge each paper under it by its own date. "
        "A paper's custodian is its owner, unless that paper's own note asks for someone else.",
        desk,
        steps,
        check=check,
        slots=[Slot("master note", master, "note"), Slot("last held note", last_held, "note")],
        structure="tree",
    )


def _issue(desk: Desk, draw: Draw, parents: list[Agreement]) -> Agreement:
    """Hang a new paper from the master agreement, or from one that is already under it."""
    parent = parents[0] if draw.chance(0.2) else draw.pick(parents)
    prefix, kind = _ISSUED_UNDER[parent.id.partition("-")[0]]
    paper = desk.add_agreement(draw, prefix, f"{kind}: {draw.pick(_SUBJECTS)}", parent.counterparty)
    paper.issued_under = parent.id
    parent.papers_under_it.append(paper.id)
    if prefix in _ISSUED_UNDER:
        parents.append(paper)
    return paper
