"""Work on the controlled-stock register: checking it, page by page, against its vouchers."""

from collections.abc import Iterator
from datetime import timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.pharmacy import tools
from assaymark.environments.domains.pharmacy.state import (
    Entry,
    Page,
    Pharmacy,
    new_drug,
    open_pharmacy,
)

# What a page holds besides sound entries, by the calls that it takes with the page's own.
_COSTS = {"nothing": 1, "margin note": 2, "voucher agrees": 2, "voucher differs": 3}
_IN_PACKS = (
    "I wrote down packs, not tablets. There are {} in a pack; please correct it.",
    "Locum: this figure is boxes of {}. Please put it into tablets.",
)
_SOUND = ("", "", "Looks odd, but it was counted twice and is right.", "Witnessed.")


def _enter(pharmacy: Pharmacy, draw: Draw, page: Page, kind: str, tablets: int) -> Entry:
    entry = Entry(draw.id("ENT"), kind, tablets)
    pharmacy.entries[entry.id] = entry
    page.entries.insert(draw.number(0, len(page.entries)), entry)
    return entry


def _delivery_note(draw: Draw, drug: str) -> tuple[Document, int, int]:
    """Give a wholesaler's note, the tablets that came in, and what a hasty reader would enter."""
    packs, size = draw.number(3, 9), draw.pick((10, 20, 30))
    rows = [
        {"item": drug, "packs": packs, "tablets_per_pack": size},
        {"item": new_drug(draw), "packs": draw.number(1, 9), "tablets_per_pack": 50},
    ]
    path = f"vouchers/{draw.id('DN')}.{draw.pick(('xml', 'csv', 'html'))}"
    note = Document(path, draw.shuffled(rows), "Delivery note.")
    if draw.chance(0.4):
        note.text += f" One pack of {drug} was crushed and went back; please do not count it."
        return note, (packs - 1) * size, packs * size
    return note, packs * size, (packs + draw.pick((-1, 1))) * size


def _supply_slip(draw: Draw, drug: str) -> tuple[Document, int, int]:
    """Give a counter slip, the tablets that went out, and what a hasty reader would enter."""
    daily, days = draw.number(2, 4), draw.pick((7, 10, 14))
    path = f"vouchers/{draw.id('SLIP')}.{draw.pick(('yaml', 'txt'))}"
    slip = Document(path, [{"item": drug, "tablets_a_day": daily, "days": days}], "Counter slip.")
    if draw.chance(0.4):
        owed = draw.number(2, 6)
        slip.text += f" We were {owed} tablets short; please count only what was handed over."
        return slip, daily * days - owed, daily * days
    return slip, daily * days, (daily - 1) * days


def _doubtful_entry(pharmacy: Pharmacy, draw: Draw, page: Page, kind: str) -> tuple[Entry, int]:
    """Add an entry that needs a second look, and give the quantity that it should show."""
    if kind == "margin note":
        size = draw.pick((10, 20, 30))
        entry = _enter(pharmacy, draw, page, "received", draw.number(2, 9))
        entry.margin = draw.pick(_IN_PACKS).format(size)
        return entry, entry.tablets * size
    direction, write = draw.pick((("received", _delivery_note), ("supplied", _supply_slip)))
    voucher, true, hasty = write(draw, page.drug)
    entry = _enter(pharmacy, draw, page, direction, true if kind == "voucher agrees" else hasty)
    entry.voucher = pharmacy.add_file(voucher).name
    return entry, true


def audit_register(draw: Draw, complexity: int) -> Task[Pharmacy]:
    """Follow a controlled drug through the register's pages, and correct its wrong entries."""
    pharmacy = open_pharmacy(draw)
    drug, opened, steps = new_drug(draw), draw.day(-300, -270), Steps()
    pages: list[Page] = []
    wanted: dict[str, int] = {}
    corrected: list[Entry] = []
    for kind, piece in draw.spend(complexity, _COSTS, first="margin note"):
        page = Page(piece.id("PG"), drug, opened + timedelta(len(pages)))
        if pages:
            pages[-1].continues_on = page.id
        pages.append(page)
        pharmacy.pages[page.id] = page
        steps.add(call(tools.read_register, page.id))
        sound = _enter(pharmacy, piece, page, "supplied", piece.number(3, 30))
        sound.margin, wanted[sound.id] = piece.pick(_SOUND), sound.tablets
        if kind == "nothing":
            continue
        entry, true = _doubtful_entry(pharmacy, piece, page, kind)
        wanted[entry.id] = true
        if entry.voucher:
            steps.add(call(Office.read_file, entry.voucher))
        if true != entry.tablets:
            corrected.append(entry)
            right = call(tools.correct_entry, entry.id, true)
            slip = call(tools.correct_entry, entry.id, true + entry.tablets)
            # At a margin note, the likely mistake is to pay it no heed.
            steps.add(right, also=[slip, right], wrong=slip if entry.voucher else [])

    def check(now: Pharmacy) -> Iterator[str]:
        found = {entry.id: entry.standing() for entry in now.entries.values()}
        return differences("tablets in", wanted, found)

    return Task(
        f"Audit the controlled-stock register for {drug}, from page {pages[0].id} to its last "
        f"page. An entry that has a voucher must show the tablets of {drug} that really came in or "
        "went out according to that file, remarks included. An entry without one stands, unless "
        "its margin note asks for a correction. Correct the entries that are wrong, and no others.",
        pharmacy,
        steps,
        check,
        slots=Slot.ends("margin note", corrected, "margin"),
        structure="chain",
    )
