"""Work on who opens which door: a contractor's route, and the list in an offline door."""

from collections.abc import Iterator

from assaymark.environments import Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.access import tools
from assaymark.environments.domains.access.state import (
    Badge,
    Door,
    Group,
    Hours,
    Site,
    Zone,
    open_site,
    span,
)

_PLACES = ("corridor", "stairwell", "lobby", "link bridge", "workshop", "gallery", "yard")
_SIDES = ("north door", "south door", "east door", "west door", "service door")
_JOBS = ("service the chiller", "test the smoke dampers", "replace a pump", "survey the cabling")
_CLOSURES = ("opens late", "shuts early", "exit only")
_KEEP_OFF = (
    "Please keep contractors away from {}: the floor behind it is being relaid.",
    "{} opens onto our test benches. No contractors that way, please.",
)
_ZONE_REMARKS = ("", "", "Please keep tour groups away from {}.", "The works at {} are finished.")
_CREWS = ("technicians", "cleaners", "stores team", "researchers", "fitters", "trainees")
_ABOUT = ("Reviewed in spring.", "Kept by the shift lead.", "Made for the refit, and still in use.")
_CUT_OFFS = (
    "Supervisor: on short days for now. Please end all door access at {}:00.",
    "Supervisor: may work only while I am on site, so please stop access at {}:00.",
)
_BADGE_REMARKS = ("", "", "Photo renewed.", "Supervisor: back on full days; no early stop now.")


def _add_zone(site: Site, draw: Draw, name: str = "") -> Zone:
    name = name or f"Block {draw.pick('ABCDEFGH')}{draw.number(1, 9)} {draw.pick(_PLACES)}"
    zone = Zone(draw.id("ZN"), name)
    site.zones[zone.id] = zone
    return zone


def _add_doors(site: Site, draw: Draw, zone: Zone, job: Hours, barred: bool) -> list[Door]:
    """Give a zone its doors from the street: the right one, a rival, and a third.

    The rival is mostly of a lower level, and unusable for one reason. The third is either that too
    or of a higher level, so that the right door's rank by level does not give it away.
    """
    doors = [site.add_door(draw, side) for side in draw.shuffled(_SIDES)[:3]]
    zone.doors = [door.id for door in doors]
    right, rival, third = doors
    right.level = draw.number(2, 3)
    for door in doors:
        door.hours = (job[0] - draw.number(0, 3), job[1] + draw.number(0, 4))
    zone.keeper_note = draw.pick(_ZONE_REMARKS).format(draw.pick(doors).id)
    for door, obstacle in (
        (rival, "keeper" if barred else draw.pick(("keeper", "level", *_CLOSURES))),
        (third, "level" if draw.chance(0.6) else draw.pick(_CLOSURES)),
    ):
        door.level = draw.number(1, right.level - 1)
        if obstacle == "keeper":
            zone.keeper_note = draw.pick(_KEEP_OFF).format(door.id)
        elif obstacle == "opens late":
            door.hours = (job[0] + 1, door.hours[1])
        elif obstacle == "shuts early":
            door.hours = (door.hours[0], job[1] - 1)
        elif obstacle == "level":
            door.level = right.level + draw.number(1, 2)
        else:
            door.mode = "exit only"
    return doors


def _add_detour(site: Site, draw: Draw) -> Zone:
    """Add a zone that is a short way to the street, but only through a door of the top level."""
    zone, door = _add_zone(site, draw), site.add_door(draw, draw.pick(_SIDES))
    zone.doors, door.level = [door.id], 5
    return zone


def plan_route(draw: Draw, complexity: int) -> Task[Site]:
    """Work out from a plant room to the street by the least privileged doors, and issue a pass."""
    site, start = open_site(draw), draw.number(8, 13)
    badge, job = site.add_badge(draw, "Contractor."), (start, start + draw.number(2, 4))
    zones: list[Zone] = []
    ways: list[list[Door]] = []
    steps = Steps()
    for _, piece in draw.spend(complexity - 1, {"zone": 1}):
        zone = _add_zone(site, piece, "" if zones else f"Plant room {piece.number(1, 9)}")
        if ways:
            right, rival, third = ways[-1]
            right.from_zone = zone.id
            rival.from_zone = third.from_zone = _add_detour(site, piece).id
            if piece.chance(0.5):
                # Or the detour would be known by the two doors that lead from it.
                piece.pick((rival, third)).from_zone = zone.id
        ways.append(_add_doors(site, piece, zone, job, barred=not zones))
        zones.append(zone)
        steps.add(call(tools.get_zone, zone.id))

    route = [right.id for right, _, _ in ways]
    _, barred, _ = ways[0]
    steps.add(
        call(tools.issue_pass, badge.id, route),
        also=[call(tools.issue_pass, badge.id.lower(), [door]) for door in reversed(route)],
        wrong=call(tools.issue_pass, badge.id, [barred.id, *route[1:]]),
    )
    wanted = {(badge.id, door): "on the pass" for door in route}

    def check(now: Site) -> Iterator[str]:
        badges = (one for one in now.badges.values() if one.id not in now.standing)
        found = {(one.id, door): "on the pass" for one in badges for door in one.passes}
        yield from differences("door", wanted, found)
        yield from now.excess("pass issued")

    return Task(
        f"{badge.holder}, a contractor with badge {badge.id}, will {draw.pick(_JOBS)} in "
        f"{zones[0].name} ({zones[0].id}) today, {span(job)}. Issue a pass for just the doors of "
        "one route. Work outwards from that room: of the usable doors into a zone take the one of "
        "the lowest level, then do the same for the zone that it leads from, until that is the "
        "street. A door is usable if its hours cover the whole job, it is not exit only, and the "
        "zone's keeper does not ask to keep contractors from it.",
        site,
        steps,
        check,
        slots=Slot.ends("zone note", zones, "keeper_note"),
        structure="chain",
        one_shot=True,
    )


def _add_group(site: Site, draw: Draw) -> Group:
    name = f"Block {draw.pick('ABCDEFGH')}{draw.number(1, 9)} {draw.pick(_CREWS)}"
    group = Group(draw.id("GRP"), name, draw.pick(_ABOUT))
    site.groups[group.id] = group
    return group


def _add_decoys(site: Site, draw: Draw, group: Group, likelihood: float) -> None:
    """Perhaps add a badge that does not work, and a night shift that never meets the door's day."""
    if draw.chance(likelihood):
        dead = site.add_badge(draw)
        dead.status = draw.pick(("lost", "suspended"))
        group.members.append(dead.id)
    if draw.chance(likelihood):
        night = _add_group(site, draw)
        night.members.append(site.add_badge(draw).id)
        group.includes[night.id] = draw.pick(((0, 5), (22, 24)))


def program_door(draw: Draw, complexity: int) -> Task[Site]:
    """Flatten nested groups and their schedules into the hours of each badge at one door."""
    site = open_site(draw)
    door = site.add_door(draw, draw.pick(("sample store", "tool crib", "print room", "archive")))
    door.hours = (draw.number(5, 7), draw.number(19, 21))
    group = top = _add_group(site, draw)
    _add_decoys(site, draw, top, 1)
    # Every stretch of hours holds the late morning, so that any two of them overlap.
    groups, reach = [top], {top.id: door.hours}
    members: list[Badge] = []
    hours: dict[str, Hours] = {}
    cut_offs: dict[str, int] = {}

    steps = Steps(call(tools.get_group, top.id))
    costs = {"cut off": 1, "member": 1, "group": 2, "shared group": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="cut off"):
        if kind.endswith("group"):
            parent, group = piece.pick(groups), _add_group(site, piece)
            first, last = parent.includes[group.id] = (piece.number(4, 10), piece.number(15, 23))
            reach[group.id] = (max(first, reach[parent.id][0]), min(last, reach[parent.id][1]))
            groups.append(group)
            _add_decoys(site, piece, group, 0.2)
            steps.add(call(tools.get_group, group.id))
        first, last = reach[group.id]
        if kind == "shared group":
            key = piece.pick(members).id
            group.members.append(key)
            hours[key] = (min(first, hours[key][0]), max(last, hours[key][1]))
        badge = site.add_badge(piece, piece.pick(_BADGE_REMARKS))
        members.append(badge)
        group.members.append(badge.id)
        hours[badge.id] = (first, last)
        if kind == "cut off":
            cut_offs[badge.id] = piece.number(12, 14)
            badge.note = piece.pick(_CUT_OFFS).format(cut_offs[badge.id])

    wanted = {key: (first, cut_offs.get(key, last)) for key, (first, last) in hours.items()}
    for key, due in wanted.items():
        right, all_day = (call(tools.load_door, door.id, key, *one) for one in (due, door.hours))
        slip = all_day if due != door.hours else None
        steps.add(right, also=[all_day, right], wrong=slip, piece=key)

    def check(now: Site) -> Iterator[str]:
        yield from differences("hours of", wanted, now.doors[door.id].loaded)
        yield from now.excess("list changed")

    return Task(
        f"The {door.name} has a new offline door, {door.id}, whose list is empty. Load every "
        f"active badge that has rights through the group {top.id}, with its hours. That group's "
        f"own members get {span(door.hours)}. An included group, at any depth, gets only the hours "
        "that its inclusion shares with those of the group above it, which may be none. Somebody "
        "in several groups gets the hours of all of them together. Where a supervisor's note on a "
        "badge asks for an earlier end, that holds.",
        site,
        steps,
        check,
        slots=[Slot("group text", top, "about"), Slot("last badge note", members[-1], "note")],
        structure="tree",
    )
