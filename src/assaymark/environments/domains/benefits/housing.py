"""Work on the waiting list, where each tenant who moves leaves a flat for somebody else."""

from collections.abc import Iterator
from datetime import timedelta

from assaymark.environments import Document, Draw, Office, Slot, Steps, Task, call, differences
from assaymark.environments.domains.benefits import tools
from assaymark.environments.domains.benefits.state import (
    Agency,
    Applicant,
    Band,
    Flat,
    open_agency,
    street_address,
)

_NO_PETS = "I won't part with my cat, so please pass me over where pets are not allowed."
_NO_WARDEN = "Please skip me for any flat without a warden on site."
_NOT_NOW = (
    "I am in hospital until further notice. Please pass me over this time.",
    "Please leave me out of this round, but keep my place on the list.",
)
_REMARKS = (
    "",
    "",
    "I can move at short notice.",
    "I asked to be skipped last year; I'm ready now.",
)


def _add_flat(agency: Agency, draw: Draw) -> Flat:
    flat = Flat(
        draw.id("FLT"),
        street_address(draw),
        bedrooms=draw.number(1, 2),
        step_free=draw.chance(0.5),
        pets_allowed=draw.chance(0.5),
        warden_on_site=draw.chance(0.5),
    )
    agency.flats[flat.id] = flat
    return flat


def _enlist(agency: Agency, draw: Draw, flat: Flat, band: Band, days: int) -> Applicant:
    """Add somebody whom the flat suits, and who has waited so many days."""
    applicant = Applicant(draw.id("WL"), band, draw.today - timedelta(days), flat.bedrooms)
    applicant.needs_step_free = (flat.step_free and draw.chance(0.4)) or None
    met = [_NO_PETS] * flat.pets_allowed + [_NO_WARDEN] * flat.warden_on_site
    applicant.note = draw.pick([*_REMARKS, *met])
    agency.applicants[applicant.id] = applicant
    flat.waiting.append(applicant.id)
    return applicant


def _rule_out(draw: Draw, flat: Flat, applicant: Applicant, *, by_wish: bool) -> None:
    """Give somebody who ranks high a reason not to get the flat."""
    if by_wish:
        unmet = [_NO_PETS] * (not flat.pets_allowed) + [_NO_WARDEN] * (not flat.warden_on_site)
        applicant.note = draw.pick(unmet or _NOT_NOW)
    elif not flat.step_free and draw.chance(0.6):
        applicant.needs_step_free = True
    else:
        applicant.bedrooms = 2 if flat.bedrooms == 1 else 1


def _review(agency: Agency, draw: Draw, applicant: Applicant, outcome: Band) -> None:
    """File a panel's decision that has not reached the list."""
    applicant.band_review = f"panel/{draw.id('PNL')}.{draw.pick(('ini', 'md', 'txt'))}"
    row = {"applicant": applicant.id, "band_asked_for": "A", "band_decided": outcome}
    agency.add_file(Document(applicant.band_review, [row], "Decision of the housing needs panel."))


def fill_vacancies(draw: Draw, complexity: int) -> Task[Agency]:
    """Let a vacant flat by the waiting list, then each flat that a moving tenant leaves behind."""
    agency = open_agency(draw)
    first = flat = _add_flat(agency, draw)
    first.vacant = True
    steps = Steps(call(tools.get_flat, first.id))
    tenants: list[Applicant] = []
    wanted: dict[str, str] = {}
    decided: dict[str, Band] = {}

    costs = {"wish": 1, "unsuited": 1, "outright": 1, "review": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="wish"):
        if tenants:
            flat = _add_flat(agency, piece)
            tenants[-1].home = flat.id
        band: Band = piece.pick(("A", "B"))
        days = piece.number(200, 700)
        tenant = _enlist(agency, piece, flat, band, days)
        if piece.chance(0.5):
            _enlist(agency, piece, flat, band, days - piece.number(1, 150))
        else:
            lower: Band = "B" if band == "A" else "C"
            _enlist(agency, piece, flat, lower, days + piece.number(300, 600))
        rival = _enlist(agency, piece, flat, band, days + piece.number(1, 250))
        if kind == "review":
            # The rival has waited longer, and so wins with the same band as the leader's.
            rival.band, decided[rival.id] = "C", band if piece.chance(0.5) else "C"
            _review(agency, piece, rival, decided[rival.id])
            steps.add(call(Office.read_file, rival.band_review))
            if decided[rival.id] == band:
                tenant, rival = rival, tenant
        elif kind == "outright":
            # Nothing stands in the leader's way, so that always taking the runner-up fails.
            tenant, rival = rival, tenant
        else:
            _rule_out(piece, flat, rival, by_wish=kind == "wish")
        tenants.append(tenant)
        wanted[flat.id] = tenant.id
        steps.add(
            call(tools.let_flat, flat.id, tenant.id),
            also=call(tools.let_flat, flat.id.lower(), tenant.id.lower()),
            wrong=call(tools.let_flat, flat.id, rival.id),
        )

    listed = {
        key: agency.applicants[key].band for one in agency.flats.values() for key in one.waiting
    }

    def check(now: Agency) -> Iterator[str]:
        found = {one.id: one.let_to or None for one in now.flats.values()}
        yield from differences("tenant of", wanted, found)
        # Copying the panel's decision to the list is not asked for, but does no harm.
        for key, before in listed.items():
            if now.applicants[key].band not in (before, decided.get(key)):
                yield f"the band of {key} was changed"

    return Task(
        f"The sheltered flat {first.id} is vacant. Let it, then any flat that its new tenant "
        "leaves, and so on until none is vacant. Each goes to somebody on its own list who needs "
        "exactly its number of bedrooms, and who does not need step-free access that it lacks. "
        "Pass over anybody whose note asks to be passed over now, or for such a flat. Of the rest, "
        "take the highest band (A, then B, then C), and within it the longest wait. Where there is "
        "a band review, the band that the panel decided counts in place of the listed one.",
        agency,
        steps,
        check,
        slots=Slot.ends("applicant note", tenants, "note"),
        structure="chain",
        one_shot=True,
    )
