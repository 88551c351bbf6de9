"""Work for the insurers: turning visit notes into a claim."""

from assaymark.environments import Document, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.clinical import tools
from assaymark.environments.domains.clinical.state import Claim, Clinic, open_clinic, working_day

_SETTINGS = ("in person", "video")
_SUMMARIES = ("Exercises reviewed.", "Home plan updated.", "Goals agreed for the next visit.")
_BREAKS = ("a fire drill", "paperwork", "a call about another patient")


def _units(minutes: int) -> int:
    """Count quarters of an hour, with one more for a remainder of eight minutes or more."""
    return (minutes + 7) // 15


def _visit_note(draw: Draw, path: str, therapist: str) -> tuple[Document, str, int]:
    """Write a visit's note, and give with it the setting and the minutes that may be billed."""
    setting, minutes = draw.pick(_SETTINGS), draw.number(6, 14) * 5
    row = {"setting": setting, "minutes": minutes, "attended": "yes", "signed_by": therapist}
    note = Document(path, [row], draw.pick(_SUMMARIES))
    kind = draw.pick(("plain", "plain", "plain", "missed", "unsigned", "shortened", "moved"))
    if kind == "missed":
        row["attended"], note.text, minutes = "no", "Waited; the time was held open.", 0
    elif kind == "unsigned":
        row["signed_by"], minutes = "nobody", 0
    elif kind == "shortened":
        lost = draw.pick((10, 15, 20))
        note.text += f" Addendum: {lost} minutes went on {draw.pick(_BREAKS)}; do not bill those."
        minutes -= lost
    elif kind == "moved":
        setting = _SETTINGS[1 - _SETTINGS.index(setting)]
        note.text += f" Addendum: I ticked the wrong setting. Please bill it as {setting}."
    return note, setting, minutes


def claim_units(draw: Draw, complexity: int) -> Task[Clinic]:
    """Total the billable units in a patient's visit notes, and submit the claim once."""
    clinic = open_clinic(draw)
    chart, therapist = clinic.add_chart(draw), clinic.clinicians[clinic.add_clinician(draw)]
    claim, other = Claim(draw.id("CLM")), Claim(draw.id("CLM"))
    clinic.claims = {claim.id: claim, other.id: other}
    clinic.add_file(Document(f"claims/{other.id}.md", text=f"# Claim {other.id}\nNot ready."))

    path, minutes, lost = f"claims/{claim.id}.md", draw.number(9, 18) * 5, draw.pick((15, 20, 25))
    sheet = clinic.add_file(Document(path))
    sheet.text = (
        f"# Claim {claim.id}\nPatient: {chart.name}, {chart.mrn}\n"
        f"Today's visit, {draw.today}, has no separate note: attended, in person, {minutes} "
        f"minutes, signed by {therapist}.\n"
        f"Addendum: {lost} of those minutes went on {draw.pick(_BREAKS)}; please leave them out."
    )
    totals = {"in person": _units(minutes - lost), "video": 0}
    steps, last = Steps(call(tools.read_file, path)), sheet
    for _, piece in draw.spend(complexity - 2, {"visit": 1}):
        name = f"notes/{piece.id('VN')}.{piece.pick(('txt', 'xml', 'json', 'yaml'))}"
        last, setting, billable = _visit_note(piece, name, therapist)
        clinic.add_file(last)
        day = working_day(draw.today, -2 * (len(sheet.rows) + 1))
        sheet.rows.append({"earlier visit": day, "note": name})
        totals[setting] += _units(billable)
        steps.add(call(tools.read_file, name), piece=name)

    in_person, video = totals.values()
    excess = _units(minutes) - _units(minutes - lost)
    steps.add(
        call(tools.submit_claim, claim.id, in_person, video),
        also=call(tools.submit_claim, claim.id.lower(), in_person, video, "Notes on request."),
        wrong=call(tools.submit_claim, claim.id, in_person + excess, video),
    )
    wanted = {claim.id: (in_person, video)}
    return Task(
        f"Submit {chart.name}'s insurance claim, for the visits on {path}. Bill only visits that "
        "were attended and whose note is signed, and follow the therapist's addenda on minutes and "
        "setting. Count each visit by itself: one unit for each full 15 minutes, and one more if 8 "
        "or more minutes are left over.",
        clinic,
        steps,
        check=lambda now: differences(
            "units on", wanted, {c.id: c.units for c in now.claims.values()}
        ),
        slots=[Slot("claim sheet", sheet, "text", "file"), Slot("last note", last, "text", "file")],
        structure="gather",
        one_shot=True,
    )
