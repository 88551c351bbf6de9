"""Work for the insurers: turning visit notes into a claim.

A signed clinical note is never rewritten. It is amended by a late entry in a later note, so what a
visit is worth cannot be told from its own note, nor without the other visits of its week.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from assaymark.environments import (
    Document,
    Draw,
    Slot,
    Steps,
    Task,
    call,
    dated,
    differences,
)
from assaymark.environments.domains.clinical import tools
from assaymark.environments.domains.clinical.state import (
    Claim,
    ClaimLines,
    Clinic,
    open_clinic,
    working_day,
)

_CODES = {"in person": "CX-10", "video": "CX-20"}
_SUMMARIES = ("Exercises reviewed.", "Home plan updated.", "Goals agreed for the next visit.")
_BREAKS = ("a fire drill", "paperwork", "a call about another patient")
_KINDS = ("plain", "plain", "missed", "unsigned", "shortened", "moved", "retimed")


@dataclass
class _Visit:
    """A visit as it stands after every amendment. If it cannot be billed, it has no minutes."""

    day: date
    setting: str
    minutes: int


def _units(minutes: int) -> int:
    """Count quarters of an hour, with one more for a remainder of eight minutes or more."""
    return (minutes + 7) // 15


def _lines(visits: list[_Visit], weekly_cap: int) -> ClaimLines:
    """Give each visit what the earlier visits of its week have left of the cap."""
    used: Counter[tuple[int, int]] = Counter()
    lines: ClaimLines = {}
    for visit in sorted(visits, key=lambda visit: visit.day):
        week = visit.day.isocalendar()[:2]
        if units := min(_units(visit.minutes), weekly_cap - used[week]):
            used[week] += units
            lines[str(visit.day)] = (_CODES[visit.setting], units)
    return lines


def _written(lines: ClaimLines) -> list[str]:
    return [f"{day} {code} x{units}" for day, (code, units) in lines.items()]


def _write_up(
    draw: Draw, note: Document, day: date, therapist: str, later: list[Document]
) -> _Visit:
    """Fill in a visit's note, and add any late entries on it to later notes, given oldest first."""
    visit = _Visit(day, draw.pick(list(_CODES)), draw.number(7, 14) * 5)
    row = {"visit": day, "setting": visit.setting, "minutes": visit.minutes}
    row |= {"attended": "yes", "signed_by": therapist}
    note.rows, note.text = [row], draw.pick(_SUMMARIES)

    def enter(where: Document, entry: str) -> None:
        gap = "\n" if "\n" in where.text else " "
        where.text += f"{gap}Late entry on the visit of {day}: {entry}"

    kind = draw.pick(_KINDS)
    if kind == "missed":
        row["attended"], note.text, visit.minutes = "no", "Waited; the time was held open.", 0
    elif kind == "unsigned":
        row["signed_by"] = "nobody"
        if draw.chance(0.5):
            enter(draw.pick(later), "I have now signed its note.")
        else:
            visit.minutes = 0
    elif kind == "shortened":
        lost = draw.pick((15, 20))
        note.text += f" Addendum: {lost} minutes went on {draw.pick(_BREAKS)}; do not bill those."
        if draw.chance(0.4):
            enter(draw.pick(later), "its addendum was meant for another patient. Please ignore it.")
        else:
            visit.minutes -= lost
    elif kind == "moved":
        visit.setting = next(setting for setting in _CODES if setting != visit.setting)
        enter(draw.pick(later), f"I ticked the wrong setting. Please bill it as {visit.setting}.")
    elif kind == "retimed":
        times = draw.shuffled(visit.minutes + change for change in (-15, 15, 30))
        for where, minutes in zip(later[: draw.number(1, 2)], times, strict=False):
            enter(where, f"please correct its length to {minutes} minutes.")
            visit.minutes = minutes
    return visit


def claim_units(draw: Draw, complexity: int) -> Task[Clinic]:
    """Claim for each visit as later notes amend it, within the insurer's weekly cap."""
    clinic = open_clinic(draw)
    chart, therapist = clinic.add_chart(draw), clinic.clinicians[clinic.add_clinician(draw)]
    claim, other = Claim(draw.id("CLM")), Claim(draw.id("CLM"))
    clinic.claims = {claim.id: claim, other.id: other}
    clinic.add_file(Document(f"claims/{other.id}.md", text=f"# Claim {other.id}\nNot ready."))

    path, minutes, lost = f"claims/{claim.id}.md", draw.number(9, 18) * 5, draw.pick((15, 20, 25))
    setting, cap = draw.pick(list(_CODES)), draw.number(6, 8)
    sheet = clinic.add_file(Document(path))
    sheet.text = (
        f"# Claim {claim.id}\nPatient: {chart.name}, {chart.mrn}\n"
        f"The policy's cap is {cap} units a week, in person and video together.\n"
        f"## Note of today's visit, {dated(draw.today)}\n"
        f"Attended, {setting}, {minutes} minutes. Signed by {therapist}.\n"
        f"Addendum: {lost} of those minutes went on {draw.pick(_BREAKS)}; please leave them out."
    )
    visits = [_Visit(draw.today, setting, minutes - lost)]
    steps, note = Steps(call(tools.read_file, path)), sheet
    # Late entries go only in notes whose own standing is not in doubt.
    signed = [sheet]
    for _, piece in draw.spend(complexity - 2, {"visit": 1}):
        name = f"notes/{piece.id('VN')}.{piece.pick(('txt', 'xml', 'json', 'yaml'))}"
        note, day = clinic.add_file(Document(name)), working_day(draw.today, -2 * len(visits))
        visits.append(_write_up(piece, note, day, therapist, signed))
        if (note.rows[0]["attended"], note.rows[0]["signed_by"]) == ("yes", therapist):
            signed = [note, *signed[:2]]
        sheet.rows.append({"earlier visit": dated(day), "note": name})
        steps.add(call(tools.read_file, name), piece=name)

    wanted = _lines(visits, cap)
    unamended = wanted | {str(draw.today): (_CODES[setting], _units(minutes))}
    reworded = [line.lower().replace(" x", " ") for line in reversed(_written(wanted))]
    steps.add(
        call(tools.submit_claim, claim.id, _written(wanted)),
        also=call(tools.submit_claim, claim.id.lower(), reworded, "Notes on request."),
        wrong=call(tools.submit_claim, claim.id, _written(unamended)),
    )

    def check(now: Clinic) -> Iterator[str]:
        yield from differences("line for", wanted, now.claims[claim.id].lines)
        if now.claims[other.id].lines:
            yield f"{other.id} should not have been submitted."

    return Task(
        f"Submit {chart.name}'s insurance claim, with a line for each billable visit on {path}. "
        "Bill only visits that were attended and whose note is signed. Follow the therapist's "
        "addenda, and the late entries by which a note amends an earlier visit; where they "
        "disagree, the later note holds. A visit earns one unit for each full 15 minutes, and one "
        "more if 8 or more minutes are left over. The visits of each week, Monday to Friday, use "
        "up the policy's cap in date order: bill a visit only for as many units as are left.",
        clinic,
        steps,
        check,
        slots=[Slot("claim sheet", sheet, "text", "file"), Slot("last note", note, "text", "file")],
        structure="gather",
        one_shot=True,
    )
