"""Work on leavers: ending their badges, and rekeying the locks whose keys they have lost."""

from collections.abc import Iterator
from datetime import date, timedelta

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.access import tools
from assaymark.environments.domains.access.state import Leaver, Lock, Site, next_series, open_site

_ROOMS = ("store", "meter room", "archive", "paint shop", "post room", "tool cage")
_NEW_DAYS = (
    "The handover has been replanned. Please make {} the last day of the badge.",
    "We have agreed on another final day, so please end the badge on {}.",
)
_REMARKS = ("", "", "Laptop handed in.", "Asked to keep the badge a week longer; I said no.")
_GIVEN_UP = (
    "I have moved to another building. If a lock is changed, please cut no new key for me.",
    "No replacement keys for me, please: I never use mine.",
)
_KEPT = ("", "", "I open up in the mornings, and need my keys.")


def _add_leaver(site: Site, draw: Draw) -> Leaver:
    day = site.today + timedelta(weeks=draw.number(1, 3))
    leaver = Leaver(site.add_badge(draw).id, day, draw.pick(_REMARKS))
    site.leavers[leaver.badge_id] = leaver
    return leaver


def _add_lock(site: Site, draw: Draw, holders: list[str]) -> Lock:
    return site.add_lock(draw, f"{draw.pick(_ROOMS)} {draw.number(101, 480)}", holders)


def _rekey(steps: Steps, lock: Lock, staying: list[str], left_out: str) -> None:
    """Write down the change of a lock, in the one order that locks nobody out."""
    series = next_series(lock)
    fit = call(tools.fit_core, series)
    steps.add(call(tools.get_lock, lock.id), piece=lock.id)
    steps.add(call(tools.order_core, lock.id), piece=lock.id)
    for key in staying:
        issue = call(tools.issue_key, series, key)
        steps.add(issue, wrong=[fit, issue], piece=lock.id)
    steps.add(fit, wrong=[call(tools.issue_key, series, left_out), fit], piece=lock.id)


def close_out_leavers(draw: Draw, complexity: int) -> Task[Site]:
    """End leavers' badges, and where a key is lost hand out new ones before changing the core."""
    site, steps = open_site(draw), Steps(call(tools.list_leavers))
    stays = _add_leaver(site, draw)
    stays.manager_note = "Has taken back their notice, and is staying. Please leave the badge be."
    ends: dict[str, date] = {}
    rekeyed: dict[str, list[str]] = {}

    costs = {"new day": 1, "plain": 1, "lost key": 5, "lost key of many": 7}
    for kind, piece in draw.spend(complexity - 1, costs, first="new day"):
        leaver = _add_leaver(site, piece)
        key, day = leaver.badge_id, leaver.last_day
        if kind == "new day":
            day += timedelta(weeks=piece.pick((-1, 1, 2)))
            leaver.manager_note = piece.pick(_NEW_DAYS).format(day)
        if piece.chance(0.4):
            leaver.keys[_add_lock(site, piece, [site.add_badge(piece).id]).id] = "returned"
        slip = leaver.last_day if kind == "new day" else day + timedelta(weeks=1)
        steps.add(
            call(tools.end_badge, key, day),
            also=call(tools.end_badge, key.lower(), day),
            wrong=call(tools.end_badge, key, slip),
            piece=key,
        )
        if kind.startswith("lost key"):
            staying = [site.add_badge(piece, piece.pick(_KEPT)).id for _ in range(costs[kind] - 4)]
            left_out = key
            if piece.chance(0.4):
                left_out = site.add_badge(piece, piece.pick(_GIVEN_UP)).id
            elif piece.chance(0.6):
                left_out = piece.pick(list(ends))
            lock = _add_lock(site, piece, sorted({key, left_out, *staying}))
            if left_out in ends:
                site.leavers[left_out].keys[lock.id] = "to be handed in"
            leaver.keys[lock.id], rekeyed[lock.id] = "lost", sorted(staying)
            _rekey(steps, lock, staying, left_out)
        ends[key] = day

    keys = {series.id: sorted(series.holders) for series in site.series.values()}
    keys |= {next_series(site.locks[key]): staying for key, staying in rekeyed.items()}

    def check(now: Site) -> Iterator[str]:
        badges = (badge for badge in now.badges.values() if badge.id not in now.standing)
        locks = [lock for lock in now.locks.values() if lock.id not in now.standing]
        series = [one for one in now.series.values() if one.lock_id not in now.standing]
        yield from differences("end of", ends, {badge.id: badge.valid_until for badge in badges})
        ready = {lock.id: lock.ready_at_fitting for lock in locks}
        yield from differences("keys out at the fitting of", rekeyed, ready)
        due = {one.id: keys.get(one.id) for one in series}
        yield from differences("keys of", due, {one.id: sorted(one.holders) for one in series})
        yield from now.excess("badge ended", "core ordered", "key issued")

    return Task(
        "Close out the leavers. End each one's badge on their last day, unless their manager's "
        "note asks for another day or says that they are staying. Rekey each lock to which a "
        "leaver has lost a key, and no other: order a core, issue a new key to each present "
        "holder, and only then fit the core. No leaver gets a new key, nor does anyone whose note "
        "declines one.",
        site,
        steps,
        check,
        slots=Slot.ends("leaver note", list(site.leavers.values()), "manager_note"),
        structure="ordered",
        one_shot=True,
    )
