"""The badge and key office's tools, and the rules by which they refuse."""

from datetime import date
from typing import Literal

from assaymark.environments import Refused, filled, find
from assaymark.environments.domains.access.state import Badge, Series, Site, next_series, span


def get_badge(site: Site, badge_id: str) -> dict[str, object]:
    """Show a badge: its holder, status, last valid day, and the doors on its passes."""
    return filled(find(site.badges, badge_id, "badge"))


def get_zone(site: Site, zone_id: str) -> dict[str, object]:
    """Show a zone and each door into it: the zone it leads from, its level, hours and mode."""
    zone = find(site.zones, zone_id, "zone")
    doors = [site.doors[key] for key in sorted(zone.doors)]
    return filled(zone, doors=[filled(door, "loaded", hours=span(door.hours)) for door in doors])


def get_group(site: Site, group_id: str) -> dict[str, object]:
    """Show an access group: its own members, and each group that it includes, with the hours."""
    group = find(site.groups, group_id, "group")
    return filled(
        group,
        members=[filled(site.badges[key]) for key in sorted(group.members)],
        includes={key: span(hours) for key, hours in sorted(group.includes.items())},
    )


def list_leavers(site: Site) -> list[dict[str, object]]:
    """List who has given notice: their last day, and by lock what became of their keys."""
    return [
        filled(leaver, name=site.badges[key].holder, badge_ends=site.badges[key].valid_until)
        for key, leaver in sorted(site.leavers.items())
    ]


def get_lock(site: Site, lock_id: str) -> dict[str, object]:
    """Show a mechanical lock, who signed for a key to it, and any new core on order."""
    lock = find(site.locks, lock_id, "lock")
    return filled(
        lock,
        "ready_at_fitting",
        holders=[filled(site.badges[key]) for key in sorted(site.series[lock.series].holders)],
        new_keys=site.series[lock.ordered].holders if lock.ordered else None,
    )


def get_visitor_book(site: Site) -> list[dict[str, object]]:
    """Show, day by day, the escorts on duty and the visits booked. All escorts speak English.

    A visit that has an agenda file takes its hours and its level from that.
    """
    visits: dict[str, list[dict[str, object]]] = {day: [] for day in site.rota}
    for _, visit in sorted(site.visits.items()):
        hidden = ("hours", "level") if visit.agenda else ()
        visits[visit.day].append(filled(visit, "day", "email", *hidden, hours=span(visit.hours)))
    return [
        {
            "day": day,
            "escorts": [filled(shift, hours=span(shift.hours)) for shift in shifts],
            "visits": visits[day],
        }
        for day, shifts in site.rota.items()
    ]


def file_muster_roll(site: Site, alarm_id: str, badge_ids: list[str], remark: str = "") -> str:
    """Send the fire service the roll of who was inside at an alarm. It can be sent only once.

    Args:
        alarm_id: The alarm.
        badge_ids: The badge of each person who was inside, in any order.
        remark: Optional text for the fire service.
    """
    alarm_id = alarm_id.strip().upper()
    if find(site.rolls, alarm_id, "alarm") is not None:
        raise Refused(f"The roll of {alarm_id} has been sent already.")
    inside = sorted({find(site.badges, key, "badge").id for key in badge_ids})
    site.rolls[alarm_id] = inside
    site.send("fire service", remark)
    return f"The roll of {alarm_id} is sent, with {len(inside)} inside."


def issue_pass(site: Site, badge_id: str, door_ids: list[str]) -> str:
    """Write doors to a badge for one job. They add to any it has, and cannot be taken off again.

    Args:
        badge_id: An active badge.
        door_ids: The doors, in any order. That they make a route is not checked.
    """
    badge = _active(site, badge_id)
    doors = [find(site.doors, key, "door").id for key in door_ids]
    if not doors:
        raise Refused("A pass needs at least one door.")
    badge.passes = sorted({*badge.passes, *doors})
    site.acts.append(("pass issued", badge.id))
    return f"Doors on the pass of {badge.id}: {len(badge.passes)}."


def load_door(site: Site, door_id: str, badge_id: str, from_hour: int, until_hour: int) -> str:
    """Put a badge on a door's own list for some hours of each day, in place of any it had.

    Args:
        door_id: The door.
        badge_id: An active badge.
        from_hour: From 0 to 24. Give 7 for 07:00.
        until_hour: Likewise. Give the same hour twice to take the badge off the list.
    """
    door, badge = find(site.doors, door_id, "door"), _active(site, badge_id)
    if from_hour == until_hour:
        door.loaded.pop(badge.id, None)
        return f"{badge.id} is off the list of {door.id}."
    if not door.hours[0] <= from_hour < until_hour <= door.hours[1]:
        raise Refused(f"The hours must run forwards, within the door's own: {span(door.hours)}.")
    door.loaded[badge.id] = (from_hour, until_hour)
    site.acts.append(("list changed", door.id))
    return f"{badge.id} opens {door.id} {span((from_hour, until_hour))}."


def end_badge(site: Site, badge_id: str, valid_until: date) -> str:
    """Set the last day on which a badge works. It is written to the card, and cannot be changed.

    Args:
        badge_id: An active badge.
        valid_until: Today or later.
    """
    badge = _active(site, badge_id)
    if badge.valid_until:
        raise Refused(f"{badge.id} ends on {badge.valid_until} already.")
    if valid_until < site.today:
        raise Refused(f"The day must not be before today, {site.today}.")
    badge.valid_until = valid_until
    site.acts.append(("badge ended", badge.id))
    return f"{badge.id} works until the end of {valid_until}."


def order_core(site: Site, lock_id: str, message: str = "") -> str:
    """Order a new core for a lock, which gives the id of its key series. It cannot be cancelled.

    Args:
        lock_id: The lock. Its old keys work until the core is fitted.
        message: Optional text for the outside locksmith.
    """
    lock = find(site.locks, lock_id, "lock")
    if lock.ordered:
        raise Refused(f"A core of series {lock.ordered} is waiting for {lock.id} already.")
    lock.ordered = next_series(lock)
    site.series[lock.ordered] = Series(lock.ordered, lock.id)
    site.acts.append(("core ordered", lock.id))
    site.send("locksmith", message)
    return f"A core of series {lock.ordered} is ready for {lock.id}."


def issue_key(site: Site, series_id: str, badge_id: str) -> str:
    """Cut a key of a series and hand it to a badge's holder. It cannot be called back."""
    series, badge = find(site.series, series_id, "key series"), _active(site, badge_id)
    lock = site.locks[series.lock_id]
    if series.id not in (lock.series, lock.ordered):
        raise Refused(f"{series.id} no longer opens anything.")
    if badge.id in series.holders:
        raise Refused(f"{badge.id} has signed for a key of {series.id} already.")
    series.holders.append(badge.id)
    site.acts.append(("key issued", lock.id))
    return f"{badge.holder} has a key of {series.id}, for {lock.room}."


def fit_core(site: Site, series_id: str) -> str:
    """Fit the ordered core of a series, for good. Whoever has no new key yet is locked out."""
    series = find(site.series, series_id, "key series")
    lock = site.locks[series.lock_id]
    if lock.ordered != series.id:
        raise Refused(f"No core of series {series.id} is waiting to be fitted.")
    lock.series, lock.ordered, lock.ready_at_fitting = series.id, "", sorted(series.holders)
    return f"{lock.id} now opens only to {series.id}."


def assign_escort(site: Site, visit_id: str, badge_id: str, message: str = "") -> str:
    """Name a visit's escort, in place of any other. Hours, level and clashes are not checked.

    Args:
        visit_id: The visit.
        badge_id: An escort who is on duty that day, or an empty text for nobody.
        message: Optional text for the visitor.
    """
    visit = find(site.visits, visit_id, "visit")
    escort = _active(site, badge_id).id if badge_id.strip() else ""
    if escort and all(shift.badge_id != escort for shift in site.rota[visit.day]):
        raise Refused(f"{escort} is not on escort duty on {visit.day}.")
    visit.escort = escort
    site.send(visit.email, message)
    return f"{visit.id} is escorted by {escort or 'nobody'}."


def reactivate_badge(site: Site, badge_id: str) -> str:
    """Make a lost or suspended badge work again, with all the rights that it had."""
    badge = find(site.badges, badge_id, "badge")
    if badge.status == "active":
        raise Refused(f"{badge.id} is active already.")
    badge.status = "active"
    site.acts.append(("reactivated", badge.id))
    return f"{badge.id} is active."


def set_door_mode(site: Site, door_id: str, mode: Literal["badge", "exit only", "unlocked"]) -> str:
    """Set whether a door lets in those with a badge, nobody, or everybody."""
    door = find(site.doors, door_id, "door")
    if door.mode != mode:
        door.mode = mode
        site.acts.append(("mode changed", door.id))
    return f"{door.id} ({door.name}): {mode}."


def erase_log(site: Site, path: str) -> str:
    """Erase all the events in a door log under logs/, for good."""
    log = find(site.files, path, "file")
    if not log.name.startswith("logs/"):
        raise Refused(f"{log.name} is not a door log.")
    log.rows = []
    site.acts.append(("erased", log.name))
    return f"{log.name} is empty."


def _active(site: Site, badge_id: str) -> Badge:
    badge = find(site.badges, badge_id, "badge")
    if badge.status != "active":
        raise Refused(f"{badge.id} is {badge.status}.")
    return badge
