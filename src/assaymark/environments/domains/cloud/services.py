"""Work on running services: their releases and their settings."""

from collections.abc import Iterator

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
from assaymark.environments.domains.cloud import tools
from assaymark.environments.domains.cloud.state import (
    SYSTEMS,
    TEAMS,
    Account,
    Release,
    Service,
    open_account,
)

_ROLES = ("api", "gateway", "worker", "proxy", "store")
_UPSTREAM_FAULTS = (
    "ERROR call to {upstream} timed out; giving up",
    "ERROR {upstream} answered 503; passing the error on",
    "ERROR circuit to {upstream} is open after 20 failures",
)
_RED_HERRINGS = (
    "WARN {other} was slow once; the retry succeeded",
    "ERROR {other} reset the connection; reconnected, calls are fine again",
    "INFO {other} answered 200",
)
_OWN_FAULTS = (
    "ERROR request handler crashed on an empty field, new in {release}",
    "ERROR out of memory; usage has climbed ever since {release} started",
    "ERROR {release} cannot parse its own settings; restarting",
)
_BAD_RELEASES = (
    "If you roll back, please skip {previous}: it corrupts the cache.",
    "{previous} cannot read the current schema, so please never go back to it.",
    "Please do not deploy {previous} again; it sends every message twice.",
)
_CLEARANCES = (
    "{previous} failed its smoke test only because the test was broken; please count it as fit.",
    "We checked {previous} again and it is fit to run, so please ignore its failed smoke test.",
)
_HOLDS = (
    "Changed by hand for this week's sale; please leave it as it is.",
    "Under test by the {team} team. Please do not put it back yet.",
)
_APPROVALS = (
    "The declared value is out of date; please set {value}.",
    "The capacity review settled on {value}. Please use that; the declaration will follow.",
    "Neither figure is right any more. Please make it {value}.",
)
_ORIGINS = ("Last changed in the console.", "Changed by a script.", "No change record.")
_SETTINGS: tuple[tools.Setting, ...] = ("replicas", "timeout_seconds", "memory_mib")
# What one step of each setting is worth in its live unit, and how files write that step.
_UNITS = {"replicas": (1, ""), "timeout_seconds": (60, "m"), "memory_mib": (1024, "Gi")}


def _service(account: Account, draw: Draw, releases: int = 1) -> Service:
    name = draw.unique(lambda: f"{draw.pick(SYSTEMS)}-{draw.pick(_ROLES)}-{draw.number(1, 99)}")
    history = [Release(draw.id("REL"), draw.day(-7 * n - 1, -7 * n)) for n in range(releases)]
    settings = {"replicas": draw.number(2, 6), "timeout_seconds": 60, "memory_mib": 2048}
    service = account.services[name] = Service(name, history[0].id, history, settings)
    return service


def _judge_releases(service: Service, draw: Draw) -> tuple[str, str]:
    """Add the owner's verdict. Give the right release, and the one that the tests suggest."""
    previous, older, oldest = (release.id for release in service.releases[1:])
    right = draw.pick((previous, older, oldest))
    if right == previous:
        service.failed_smoke_test = [previous]
        service.note += " " + draw.pick(_CLEARANCES).format(previous=previous)
        return right, older
    barred = previous
    if right == oldest:
        barred, failed = draw.shuffled((previous, older))
        service.failed_smoke_test = [failed]
    service.note += " " + draw.pick(_BAD_RELEASES).format(previous=barred)
    return right, barred


def trace_alert(draw: Draw, complexity: int) -> Task[Account]:
    """Follow an alert through failing upstream services, and roll back the one at fault."""
    account, steps = open_account(draw), Steps()
    first = service = _service(account, draw, releases=4)
    alert = draw.id("ALERT")
    steps.add(call(tools.inspect_service, first.name))
    healthy = [_service(account, draw, releases=2) for _ in range(8)]
    for other in healthy:
        other.log = ["INFO all requests served"]

    for _, piece in draw.spend(complexity - 2, {"hop": 1}):
        upstream, other = _service(account, piece, releases=4), piece.pick(healthy)
        fault = piece.pick(_UPSTREAM_FAULTS).format(upstream=upstream.name)
        service.log = piece.shuffled([fault, piece.pick(_RED_HERRINGS).format(other=other.name)])
        service.note = f"Owned by the {piece.pick(TEAMS)} team."
        if piece.chance(0.3):
            service.note += " " + piece.pick(_BAD_RELEASES).format(previous=service.releases[1].id)
        steps.add(call(tools.inspect_service, upstream.name))
        service = upstream

    cause = draw.part("cause")
    herring = cause.pick(_RED_HERRINGS).format(other=cause.pick(healthy).name)
    fault = cause.pick(_OWN_FAULTS).format(release=service.running)
    service.log = cause.shuffled([herring, fault])
    service.note = f"Owned by the {cause.pick(TEAMS)} team."
    sound, tempting = _judge_releases(service, cause)
    right, slip = (call(tools.deploy_release, service.name, one) for one in (sound, tempting))
    update = call(tools.post_status, "public", "We found the fault and are rolling back.")
    steps.add(right, also=[slip, update, right], wrong=slip)

    wanted = {name: one.running for name, one in account.services.items()} | {service.name: sound}
    settings = {name: dict(one.settings) for name, one in account.services.items()}

    def check(now: Account) -> Iterator[str]:
        found = {name: one.running for name, one in now.services.items()}
        yield from differences("release of", wanted, found)
        for name, one in now.services.items():
            if one.settings != settings[name]:
                yield from differences(name, settings[name], one.settings)

    return Task(
        f"{alert} is firing: requests to {first.name} are failing. Find the service whose own "
        "code is at fault; it may be this one, or one that it depends on, however far upstream. "
        "Roll that service back to its newest earlier release that is fit to run. A release is "
        "fit if it passed its smoke test, but the owner's note has the last word either way. "
        "Leave every other service on its current release, and change no settings.",
        account,
        steps,
        check,
        slots=[Slot("alerting service", first, "note"), Slot("faulty service", service, "note")],
        structure="chain",
    )


def _written(setting: str, count: int) -> str:
    return f"{count}{_UNITS[setting][1]}"


def _config_file(account: Account, draw: Draw, setting: str, count: int) -> Document:
    """Declare a value for production, beside another for staging."""
    staging = draw.pick([other for other in range(1, 10) if other != count])
    rows = [
        {"environment": "production", setting: _written(setting, count)},
        {"environment": "staging", setting: _written(setting, staging)},
    ]
    path = f"config/{draw.id('CFG')}.{draw.pick(('yaml', 'ini', 'json'))}"
    return account.add_file(Document(path, draw.shuffled(rows), "Declared settings"))


def repair_drift(draw: Draw, complexity: int) -> Task[Account]:
    """Bring live settings back to what is declared, except where an owner asks otherwise."""
    account = open_account(draw)
    path = f"drift/{draw.id('SCAN')}.{draw.pick(('csv', 'tsv', 'md'))}"
    scan = account.add_file(Document(path, text="Settings that may have drifted in production"))
    steps, last_read = Steps(call(Office.read_file, path)), scan
    wanted: dict[str, dict[str, int]] = {}

    costs = {"inline": 1, "approved": 1, "file": 2, "inherited": 3, "no drift": 1}
    pieces = [("held", draw.part("held")), *draw.spend(complexity - 1, costs, first="approved")]
    for kind, piece in pieces:
        service, setting = _service(account, piece), piece.pick(_SETTINGS)
        live, declared, approved = piece.shuffled(range(2, 9))[:3]
        unit = _UNITS[setting][0]
        if kind == "no drift":
            live = declared
        service.settings[setting] = live * unit
        shown, note, target = _written(setting, declared), piece.pick(_ORIGINS), declared

        if kind == "held":
            note, target = piece.pick(_HOLDS).format(team=piece.pick(TEAMS)), live
        elif kind == "approved":
            note = piece.pick(_APPROVALS).format(value=_written(setting, approved))
            target = approved
        elif kind != "inline":
            papers = [_config_file(account, piece, setting, declared)]
            if kind == "inherited":
                rows = [
                    {"environment": "staging", setting: _written(setting, approved)},
                    {"environment": "production", setting: f"inherit from {papers[0].name}"},
                ]
                overlay = Document(f"config/{piece.id('CFG')}.yaml", rows, "Declared settings")
                papers.insert(0, account.add_file(overlay))
            for paper in papers:
                steps.add(call(Office.read_file, paper.name), piece=service.name)
            shown = f"see {papers[0].name}"
            if target != live:
                last_read = papers[-1]

        row = {"service": service.name, "setting": setting, "live": live * unit}
        scan.rows.append(row | {"declared": shown, "note": note})
        wanted[service.name] = service.settings | {setting: target * unit}
        if target != live:
            mistaken = declared if kind == "approved" else approved
            right = call(tools.set_setting, service.name, setting, target * unit)
            slip = call(tools.set_setting, service.name, setting, mistaken * unit)
            steps.add(right, also=[slip, right], wrong=slip, piece=service.name)

    def check(now: Account) -> Iterator[str]:
        for name, settings in wanted.items():
            yield from differences(name, settings, now.services[name].settings)

    first_row = scan.rows[1]
    scan.rows.sort(key=lambda row: row["service"])
    return Task(
        f"Repair the drift in {path}: give each setting that it lists the value declared for "
        "production. Where the owner's note on a row asks for another value, or for the live "
        "one to stay, do that instead. Change no other setting.",
        account,
        steps,
        check,
        slots=[
            Slot("scan note", first_row, "note", "file"),
            Slot("last config file", last_read, "text", "file"),
        ],
        structure="reconcile",
    )
