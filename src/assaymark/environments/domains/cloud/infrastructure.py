"""Work on what services run on: resources, hosts and certificates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
from assaymark.environments.domains.cloud import tools
from assaymark.environments.domains.cloud.state import (
    SYSTEMS,
    TEAMS,
    Account,
    Certificate,
    Endpoint,
    Host,
    Resource,
    Workload,
    open_account,
)

_CHILD_KINDS = {
    "cluster": ("node-pool", "node-pool", "database"),
    "node-pool": ("instance",),
    "instance": ("volume", "volume", "database"),
    "database": ("replica", "volume"),
    "replica": ("volume",),
}
_SNAPSHOT_PLEAS = (
    "Please take a final snapshot before deleting this; the {team} team may need the data.",
    "Holds records that we must retain. Snapshot it when it goes, please.",
    "Fine to delete, but please keep a last copy of its data.",
)
_NO_SNAPSHOT_PLEAS = (
    "We used to snapshot this, but please do not take one now.",
    "Holds personal data that we promised to erase. Please keep no copy of it.",
    "Scratch data only, so please skip the final snapshot.",
)
_KEEP_PLEAS = (
    "The {team} team still uses this. Please detach it and keep it.",
    "Shared with production: please do not delete it with the rest.",
)
_PLAIN_NOTES = (
    "Created for the pilot.",
    "The {team} team has moved off this.",
    "Billed to the {team} team.",
)
_TEAR_DOWN_NOTES = {
    "snapshot": _SNAPSHOT_PLEAS,
    "no snapshot": _NO_SNAPSHOT_PLEAS,
    "shared": _KEEP_PLEAS,
    "plain": _PLAIN_NOTES,
}
# The request's rule, by what becomes of a resource whose note asks for nothing.
_SNAPSHOT_RULES = {
    "no snapshot": (
        "Snapshots cost money, so take a final one only of a resource whose own note asks for a "
        "copy."
    ),
    "snapshot": (
        "Take a final snapshot of each resource that you delete, except DNS records and any "
        "whose own note asks for no copy."
    ),
}
_ZONES = ("north", "east", "west")
_DISKS = ("ssd", "hdd")
_ZONE_PLEAS = (
    "Its database is in the {zone} zone, so please pick a host there.",
    "The new licence covers one site. If this moves, please run it only in {zone}.",
)
_ZONE_AND_DISK_PLEAS = (
    "Please run this in the {zone} zone, on a host whose disk is {disk}.",
    "Its storage is tuned for {disk} and its users are in {zone}; please pick a host with both.",
)
_KEY_PLEAS = {
    "RSA": (
        "Our card terminals cannot do ECDSA, so please give this one an RSA certificate.",
        "Please use RSA here: a partner's old client rejects anything else.",
    ),
    "ECDSA": (
        "RSA handshakes are too slow for our sensors, so please give this one ECDSA.",
        "Please use ECDSA here: a partner's security review requires it.",
    ),
}
_ENDPOINT_NOTES = ("", "", "The clients that needed {key} are gone.", "Busiest around noon.")


def _fates(account: Account) -> dict[str, str]:
    fates = dict.fromkeys(account.resources, "kept")
    for resource_id, snapshot in account.deleted.items():
        fates[resource_id] = "deleted with a snapshot" if snapshot else "deleted"
    return fates


def tear_down(draw: Draw, complexity: int) -> Task[Account]:
    """Delete a cluster from the leaves up, saving or sparing what its owners ask for."""
    account, steps, system = open_account(draw), Steps(), draw.pick(SYSTEMS)

    def create(piece: Draw, kind: str, name: str, parent: Resource | None = None) -> Resource:
        resource = Resource(piece.id("RES"), kind, name, parent=parent.id if parent else None)
        account.resources[resource.id] = resource
        if parent:
            parent.children[resource.id] = kind
        return resource

    successor = create(draw, "cluster", f"{system}-live")
    root = last = create(draw, "cluster", f"{system}-pilot")
    wanted, holders = {successor.id: "kept"}, [root]
    removals: list[tuple[Call, Call | None]] = []

    # The cluster's own note departs from the rule, so neither habit nor the rule alone will do.
    usual, exception = draw.shuffled(_SNAPSHOT_RULES)
    costs = {"snapshot": 2, "no snapshot": 2, "plain": 2, "shared": 2, "record": 1}
    for fate, piece in draw.spend(complexity, costs, first=exception):
        parent = piece.pick([root, *holders[-5:]])
        if fate == "record":
            record = create(piece, "dns-record", f"{system}-{len(wanted)}.{account.domain}", parent)
            removals.append((call(tools.delete_resource, record.id), None))
            wanted[record.id] = "deleted"
            continue
        if removals:
            kind = piece.pick(_CHILD_KINDS[parent.kind])
            last = create(piece, kind, f"{system}-{kind}-{len(wanted)}", parent)
            if kind in _CHILD_KINDS and fate != "shared":
                holders.append(last)
        steps.add(call(tools.get_resource, last.id))

        delete = call(tools.delete_resource, last.id)
        save = call(tools.delete_resource, last.id, final_snapshot=True)
        outcome = usual if fate == "plain" else fate
        if outcome == "snapshot":
            removals.append((save, delete))
            wanted[last.id] = "deleted with a snapshot"
        elif outcome == "shared":
            removals.append((call(tools.detach_resource, last.id), delete))
            wanted[last.id] = "kept"
        else:
            removals.append((delete, save))
            wanted[last.id] = "deleted"
        last.note = piece.pick(_TEAR_DOWN_NOTES[fate]).format(team=piece.pick(TEAMS))
    root.note += f" Its successor is {successor.id}."

    update = call(tools.post_status, "internal", f"Tearing down {root.name}.")
    for removal, mistake in reversed(removals):
        steps.add(removal, also=[update, removal], wrong=mistake)
    return Task(
        f"The {system} pilot is over. Delete its cluster {root.id} and everything under it. "
        f"{_SNAPSHOT_RULES[usual]} If a note asks to keep a resource itself, detach it instead "
        "of deleting it.",
        account,
        steps,
        check=lambda now: differences("resource", wanted, _fates(now)),
        slots=[Slot("cluster note", root, "note"), Slot("last resource note", last, "note")],
        structure="tree",
        one_shot=True,
    )


@dataclass(frozen=True)
class _Needs:
    """What a workload's owner requires of its host, and the scheduler does not enforce."""

    zones: Sequence[str] = _ZONES
    disks: Sequence[str] = _DISKS

    def met_by(self, host: Host) -> bool:
        return host.zone in self.zones and host.disk in self.disks


def drain_host(draw: Draw, complexity: int) -> Task[Account]:
    """Empty a host onto others within their memory, and within zone and disk rules."""
    account, steps = open_account(draw), Steps(call(tools.list_hosts))

    def add_host(piece: Draw, zone: str, disk: str, free_gb: int) -> Host:
        host = Host(piece.id("HOST"), zone, disk, free_gb)
        account.hosts[host.id] = host
        return host

    def add_workload(piece: Draw, host: Host) -> Workload:
        workload = Workload(piece.id("WL"), host.id, piece.pick((2, 4, 8)))
        account.workloads[workload.id] = workload
        return workload

    failing = add_host(draw, draw.pick(_ZONES), "ssd", 0)
    failing.cordoned, failing.note = True, "Memory errors; the vendor will replace the board."
    # The first workload needs the first zone and the first disk, which only one open host has.
    zones, disks = draw.shuffled(_ZONES), draw.shuffled(_DISKS)
    # The reference leaves these alone, so there is room for other valid placements.
    spares = {zone: add_host(draw, zone, disks[1], draw.number(4, 8) * 2) for zone in _ZONES}
    for zone in zones[1:]:
        add_host(draw, zone, disks[0], draw.number(4, 8) * 2)
    add_host(draw, draw.pick(_ZONES), "ssd", 64).cordoned = True
    add_workload(draw, add_host(draw, draw.pick(_ZONES), "ssd", 1))

    # The obvious choice for its free memory, but in the wrong zone for the first workload.
    roomiest = add_host(draw, zones[1], draw.pick(_DISKS), 24)

    needs: dict[str, _Needs] = {}
    targets: list[Host] = []
    unused_spares = dict(spares)
    costs = {"zone": 1, "zone and disk": 1, "anywhere": 1, "twin": 1, "policy": 2}
    for kind, piece in draw.spend(complexity - 1, costs, first="zone and disk"):
        # The first hosts are in different zones, so that one host seldom suits every workload.
        if len(targets) < len(zones) or piece.chance(0.2):
            zone = zones[len(targets) % len(zones)]
            disk = piece.pick(_DISKS) if targets else disks[0]
            target = add_host(piece, zone, disk, piece.number(2, 6) * 2)
            targets.append(target)
        else:
            target = piece.pick(targets[-3:])
        workload = add_workload(piece, failing)
        target.free_gb += workload.memory_gb
        barred, allowed = piece.shuffled(zone for zone in _ZONES if zone != target.zone)
        need = _Needs()
        if kind == "zone":
            need = _Needs(zones=[target.zone])
            workload.note = piece.pick(_ZONE_PLEAS).format(zone=target.zone)
        elif kind == "zone and disk":
            need = _Needs([target.zone], [target.disk])
            plea = piece.pick(_ZONE_AND_DISK_PLEAS)
            workload.note = plea.format(zone=target.zone, disk=target.disk)
        elif kind == "twin":
            # Twins must be apart from the start, so the other one avoids the failing host's zone.
            twin = add_workload(piece, spares[allowed if barred == failing.zone else barred])
            workload.twin, twin.twin = twin.id, workload.id
        elif kind == "policy":
            need = _Needs(sorted([target.zone, allowed]), [target.disk])
            rule = {"allowed_zones": ", ".join(need.zones), "required_disk": target.disk}
            path = f"policies/{piece.id('POL')}.{piece.pick(('yaml', 'json', 'xml'))}"
            account.add_file(Document(path, [rule], f"Placement policy of {workload.id}"))
            workload.note = f"Please place this as {path} says."
            steps.add(call(Office.read_file, path), piece=workload.id)
        move, other_way = call(tools.move_workload, workload.id, target.id), None
        if not needs:
            other_way = [call(tools.move_workload, workload.id, roomiest.id), move]
        elif target.zone in unused_spares and need.met_by(spares[target.zone]):
            other_way = [call(tools.move_workload, workload.id, unused_spares.pop(target.zone).id)]
        steps.add(
            move,
            also=other_way,
            wrong=(
                None
                if need.met_by(spares[barred])
                else call(tools.move_workload, workload.id, spares[barred].id)
            ),
            piece=workload.id,
        )
        needs[workload.id] = need
    residents = {key: one.host for key, one in account.workloads.items() if key not in needs}

    def check(now: Account) -> Iterator[str]:
        for key, need in needs.items():
            host = now.hosts[now.workloads[key].host]
            if host.id == failing.id:
                yield f"{key} is still on {host.id}"
            elif not need.met_by(host):
                yield f"{key} is on {host.id} ({host.zone}, {host.disk}), against its owner's note"
        yield from differences("host of", residents, {k: now.workloads[k].host for k in residents})

    return Task(
        f"{failing.id} is failing and has been cordoned. Move every workload off it. Any host "
        "that the scheduler accepts will do, provided that it meets what the workload's note, or "
        "a policy that the note points to, asks for. Workloads on other hosts must stay there.",
        account,
        steps,
        check,
        slots=[Slot("host note", failing, "note"), Slot("workload note", workload, "note")],
        structure="allocate",
    )


def _hostname(draw: Draw, suffix: str) -> str:
    return draw.unique(lambda: f"{draw.pick(SYSTEMS)}-{draw.number(1, 99)}.{suffix}")


def _client_list(account: Account, draw: Draw, key: str) -> Document:
    """List an endpoint's clients, of which the active ones decide the key type."""
    clients = [
        ("web app", "active", "ECDSA and RSA"),
        (draw.pick(("kiosk", "scanner", "till")), "retired", "RSA only"),
        (f"{draw.pick(TEAMS)} tool", "active", "RSA only" if key == "RSA" else "ECDSA and RSA"),
    ]
    rows = [{"client": c, "status": s, "accepts": a} for c, s, a in draw.shuffled(clients)]
    path = f"clients/{draw.id('CL')}.{draw.pick(('csv', 'html', 'md'))}"
    return account.add_file(Document(path, rows, "Known clients"))


def rotate_certificate(draw: Draw, complexity: int) -> Task[Account]:
    """Replace a certificate everywhere, backends first and with one restart at a time."""
    account, zone = open_account(draw), draw.pick(("eu", "apps", "edge", "svc"))

    def issue(covers: str, key: str, days: int) -> Certificate:
        certificate = Certificate(draw.id("CERT"), covers, key, draw.day(days, days + 5))
        account.certificates[certificate.id] = certificate
        return certificate

    suffix = f"{zone}.{account.domain}"
    old = issue(f"*.{suffix}", "RSA", 2)
    old.note = "The issuer has sent its last reminder."
    renewed = {key: issue(old.covers, key, 360) for key in ("ECDSA", "RSA")}
    too_shallow = issue(f"*.{account.domain}", "ECDSA", 380)
    old.renewals = sorted(one.id for one in (*renewed.values(), too_shallow))

    steps = Steps(call(tools.get_certificate, old.id))
    endpoints: list[Endpoint] = []
    wanted: dict[str, str] = {}
    # The first endpoint's note departs from the rule, so neither habit nor the rule alone will do.
    usual, exception = draw.shuffled(renewed)
    costs = {"plain": 1, "exception": 1, "clients": 2, "restart": 3}
    for kind, piece in draw.spend(complexity - 1, costs, first="exception"):
        hostname, note = _hostname(piece, suffix), piece.pick(_ENDPOINT_NOTES)
        endpoint = Endpoint(piece.id("EP"), hostname, old.id, note.format(key=exception))
        if endpoints and piece.chance(0.7):
            endpoint.backend = piece.pick(endpoints[-3:]).id
        account.endpoints[endpoint.id] = endpoint
        endpoints.append(endpoint)

        key, other = usual, exception
        if kind == "exception":
            key, other, endpoint.note = other, key, piece.pick(_KEY_PLEAS[exception])
        elif kind == "clients":
            key, other = piece.shuffled(renewed)
            path = _client_list(account, piece, key).name
            endpoint.note = f"Please use RSA if an active client in {path} needs it, else ECDSA."
            steps.add(call(Office.read_file, path))
        elif kind == "restart":
            endpoint.needs_restart = True
            steps.add(call(tools.set_traffic, endpoint.id, False))
        right = call(tools.install_certificate, endpoint.id, renewed[key].id)
        slip = call(tools.install_certificate, endpoint.id, renewed[other].id)
        steps.add(right, also=[slip, right], wrong=slip)
        if kind == "restart":
            steps.add(call(tools.set_traffic, endpoint.id, True))
        wanted[endpoint.id] = renewed[key].id

    def check(now: Account) -> Iterator[str]:
        found = {key: endpoint.certificate for key, endpoint in now.endpoints.items()}
        yield from differences("certificate of", wanted, found)
        if now.drained:
            yield f"{now.drained} is still out of traffic"

    return Task(
        f"The certificate {old.id} is about to expire. Move every endpoint that presents it to a "
        f"renewal that covers its hostname: the {usual} one, unless the endpoint's note calls for "
        f"{exception}. Every endpoint must be in traffic when you finish.",
        account,
        steps,
        check,
        slots=[
            Slot("certificate note", old, "note"),
            Slot("last endpoint note", endpoints[-1], "note"),
        ],
        structure="ordered",
    )
