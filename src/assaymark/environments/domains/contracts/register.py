"""Correcting the contract register against the signed texts."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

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
from assaymark.environments.domains.contracts import tools
from assaymark.environments.domains.contracts.state import Desk, Entry, open_desk

_FIELDS = ("last_day", "liability_cap", "auto_renews", "owner")
_MULTIPLES = {1: "the", 2: "twice the", 3: "three times the"}
_RENEWALS = {
    True: (
        "It then renews each year unless either party objects.",
        "Unless notice is given, it continues for further years.",
    ),
    False: (
        "It renews only if both parties agree in writing.",
        "It then lapses without need of notice.",
    ),
}
_HANDOVERS = (
    "I have changed teams; please make {} the owner.",
    "{} has taken this account over. Please record the new owner.",
)


def audit_register(draw: Draw, complexity: int) -> Task[Desk]:
    """Check each entry of the register against its signed text and side letter, and correct it."""
    desk, steps = open_desk(draw), Steps(call(tools.get_register))
    sound, clauses = _entry(desk, draw.part("sound"))
    sound.signed_text = " ".join(clauses.values())
    sound.remark = f"They propose a cap of {sound.liability_cap * 2:,}; nothing is signed yet."
    desk.register[sound.id] = sound
    wanted = {sound.id: _facts(sound)}
    entries: list[Entry] = []

    costs = {"handover": 1, "quoted": 1, "sound scan": 1, "scan": 2, "side letter": 3}
    for drawn, piece in draw.spend(complexity - 1, costs, first="handover"):
        # The first entry always changes hands, and few of the later ones do.
        kind = "quoted" if drawn == "handover" and entries and piece.chance(0.5) else drawn
        truth, clauses = _entry(desk, piece)
        entry = replace(truth) if kind in ("sound scan", "side letter") else _miskeyed(truth, piece)
        if kind in ("handover", "quoted"):
            entry.signed_text = " ".join(clauses.values())
        else:
            scan = _file_scan(desk, piece, entry, clauses)
            steps.add(call(Office.read_file, scan.name), piece=entry.id)
            if kind == "side letter":
                letter = _file_side_letter(desk, piece, entry, truth)
                scan.text += f" Filed with it: {letter.name}"
                steps.add(call(Office.read_file, letter.name), piece=entry.id)
        if kind == "handover":
            truth.owner = desk.pick_staff(piece, other_than=entry.owner)
            entry.remark = piece.pick(_HANDOVERS).format(truth.owner)
        desk.register[entry.id], wanted[entry.id] = entry, _facts(truth)
        entries.append(entry)
        _add_correction(steps, entry, truth)

    def check(now: Desk) -> Iterator[str]:
        for key, facts in wanted.items():
            yield from differences(f"{key}:", facts, _facts(now.register[key]))

    return Task(
        "Audit the contract register. Make every entry's last day, liability cap and automatic "
        "renewal agree with its signed text, as changed by any side letter that both parties "
        "signed. The last day of a term of 12 months from 2026-01-01 is 2026-12-31. Change an "
        "owner only where the entry's remark asks for it. Leave what is right as it is.",
        desk,
        steps,
        check=check,
        slots=Slot.ends("remark", entries, "remark"),
        structure="reconcile",
    )


def _facts(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in _FIELDS}


def _add_correction(steps: Steps, entry: Entry, truth: Entry) -> None:
    """Add the call that makes an entry true, if it needs one."""
    facts = _facts(truth)
    changes = {name: value for name, value in facts.items() if value != getattr(entry, name)}
    if not changes:
        return
    but_owner = {name: value for name, value in changes.items() if name != "owner"}
    steps.add(
        call(tools.correct_register, entry.id, **changes),
        also=call(tools.correct_register, entry.id, **facts),
        wrong=call(tools.correct_register, entry.id, **but_owner) if "owner" in changes else None,
        piece=entry.id,
    )


def _month_end(day: date, months: int) -> date:
    """Give the last day of the month that is so many months after that of a day."""
    year, month = divmod(day.year * 12 + day.month + months, 12)
    return date(year, month + 1, 1) - timedelta(1)


def _entry(desk: Desk, draw: Draw) -> tuple[Entry, dict[str, str]]:
    """Draw a true entry, and the clauses from which it follows."""
    start, months = draw.day(-300, -30).replace(day=1), draw.pick((12, 18, 24, 36))
    fees, multiple, renews = draw.number(4, 60) * 5_000, draw.number(1, 3), draw.chance(0.5)
    clauses = {
        "Term": f"This Agreement runs for {months} months from {start}.",
        "Renewal": draw.pick(_RENEWALS[renews]),
        "Fees": f"The annual fees are {fees:,} euros.",
        "Insurance": f"The Supplier shall be insured for {draw.number(1, 5)} million euros.",
        "Liability": f"Liability is capped at {_MULTIPLES[multiple]} annual fees.",
    }
    last_day, owner = _month_end(start, months - 1), desk.pick_staff(draw)
    return Entry(draw.id("REG"), draw.firm(), last_day, fees * multiple, renews, owner), clauses


def _miskeyed(truth: Entry, draw: Draw) -> Entry:
    """Copy an entry with one or two slips of the kind that a clerk makes."""
    slips: list[tuple[str, Any]] = [
        ("last_day", _month_end(truth.last_day, draw.pick((1, 6, 12)))),
        ("liability_cap", draw.pick((truth.liability_cap // 2, truth.liability_cap * 10))),
        ("auto_renews", not truth.auto_renews),
    ]
    return replace(truth, **dict(draw.shuffled(slips)[: draw.number(1, 2)]))


def _file_scan(desk: Desk, draw: Draw, entry: Entry, clauses: dict[str, str]) -> Document:
    entry.signed_text = f"signed/{draw.id('SCAN')}.{draw.pick(('txt', 'html', 'md', 'xml'))}"
    rows = [{"clause": heading, "wording": wording} for heading, wording in clauses.items()]
    heading = f"Agreement with {entry.counterparty}, signed by both parties."
    return desk.add_file(Document(entry.signed_text, rows, heading))


def _file_side_letter(desk: Desk, draw: Draw, entry: Entry, truth: Entry) -> Document:
    """File a letter that the register has wrong: it missed a signed one, or took in a draft."""
    binding = draw.chance(0.6)
    changed = truth if binding else entry
    if draw.chance(0.5):
        months = draw.pick((3, 6, 12))
        changed.last_day = _month_end(changed.last_day, months)
        wording = f"The term is extended by {months} months."
    else:
        changed.liability_cap += draw.number(1, 8) * 25_000
        wording = f"The cap on liability is raised to {changed.liability_cap:,} euros."
    signed_by = "both parties" if binding else f"{entry.counterparty} only"
    path = f"letters/{draw.id('SL')}.{draw.pick(('txt', 'json'))}"
    rows = [{"wording": wording, "signed_by": signed_by}]
    return desk.add_file(Document(path, rows, f"Side letter with {entry.counterparty}"))
