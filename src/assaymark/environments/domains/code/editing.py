"""Work that edits the text of files."""

from collections.abc import Iterator
from dataclasses import dataclass

from assaymark.environments import Document, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.code import ci, tools
from assaymark.environments.domains.code.state import (
    DEPRECATED,
    TOPICS,
    File,
    Package,
    Repository,
    open_repository,
)

# A shared object, its class, its deprecated method and the method that replaces it.
_RENAMES = (
    ("store", "RowStore", "fetch_rows", "select"),
    ("queue", "JobQueue", "push_job", "enqueue"),
    ("cache", "Cache", "get_or_none", "lookup"),
    ("events", "EventBus", "fire_event", "publish"),
    ("search", "SearchIndex", "run_query", "find"),
)
_AREAS = ("api", "admin", "billing", "jobs", "portal", "reports", "sync", "mobile", "partners")
_ROLES = ("views", "tasks", "export", "hooks", "rules", "forms", "feeds", "service")
_VERBS = ("load", "refresh", "handle", "prepare", "process", "replay")
_PARAMETERS = ("account_id", "region", "batch", "cursor", "tenant")
_KEEP = (
    "Please keep {old} here: the nightly export relies on its ordering.",
    "Do not rename this call. Older workers still read what {old} logs.",
    "Leave this one on {old} until the mobile app has been updated.",
)
_NO_REASON_TO_KEEP = (
    "Keep the retry in the caller, not here.",
    "This once had to stay on {old}, but no longer does.",
    "Runs on every request, so keep it cheap.",
)
_FLAWS = (
    "Slow parsing of long headers.",
    "Temporary files are left readable.",
    "Redirects keep the session cookie.",
    "Archive paths are not checked.",
    "Error pages show stack traces.",
)
_RECALLS = (
    "We shipped {fix} with a broken build; please take {target}.",
    "Please go straight to {target}: we yanked {fix}, which fails to import.",
    "Our {fix} was missing a file and has been yanked. Please use {target} instead.",
)


@dataclass(frozen=True)
class _Module:
    """A module in the import tree, and its name for the shared object."""

    file: File
    name: str


def _module_path(repo: Repository, draw: Draw) -> str:
    return draw.unique(
        lambda: f"{repo.name}/{draw.pick(_AREAS)}/{draw.pick(TOPICS)}_{draw.pick(_ROLES)}.py"
    )


def _function(draw: Draw, method: str, topic: str, comment: str = "") -> str:
    parameter = draw.pick(_PARAMETERS)
    lines = [f"\n\ndef {draw.pick(_VERBS)}_{topic}({parameter}):"]
    if comment:
        lines.append(f"    # {comment}")
    lines.append(f'    return {method}("{topic}", {parameter})\n')
    return "\n".join(lines)


def rename_call(draw: Draw, complexity: int) -> Task[Repository]:
    """Rename a deprecated call through a tree of imports, except where a comment keeps it."""
    repo, steps = open_repository(draw), Steps()
    shared, class_name, old, new = draw.pick(_RENAMES)
    repo.files[DEPRECATED].text = f"{old}\n"
    root_path, vendor = _module_path(repo, draw), draw.firm().split()[0].lower()

    own = f"from {vendor} import Client\n\n{shared} = Client()\n"
    own += _function(draw, f"{shared}.{old}", draw.pick(TOPICS))
    decoy = repo.add_file(File(_module_path(repo, draw), own, f"Talks to {vendor}."))
    wanted = {decoy.path: decoy.text}

    modules: list[_Module] = []
    edited: list[File] = []
    costs = {"kept": 2, "plain": 2, "alias": 2, "namesake": 2, "untouched": 1}
    for kind, piece in draw.spend(complexity, costs, first="kept"):
        if modules:
            parent, path = piece.pick(modules[-6:]), _module_path(repo, piece)
            parent.file.importers.append(path)
            source = parent.file.path.removesuffix(".py").replace("/", ".")
            name, head = parent.name, f"from {source} import {parent.name}"
            if kind == "alias":
                name = piece.pick([n for n in ("backend", "shared", "core") if n != parent.name])
                head += f" as {name}"
        else:
            name, path = shared, root_path
            head = f"from {repo.name}_core import {class_name}\n\n{shared} = {class_name}()"

        topic, other = piece.shuffled(TOPICS)[:2]
        functions = []
        if kind != "untouched":
            remark = piece.pick(_NO_REASON_TO_KEEP).format(old=old) if piece.chance(0.4) else ""
            functions.append(_function(piece, f"{name}.{old}", topic, remark))
        if kind == "kept" or (kind == "untouched" and piece.chance(0.5)):
            plea = piece.pick(_KEEP).format(old=old)
            functions.append(_function(piece, f"{name}.{old}", other, plea))
        elif kind == "untouched":
            functions.append(_function(piece, f"{name}.{old}_async", other))
        elif kind == "namesake":
            head = f"from {vendor} import remote\n{head}"
            functions.append(_function(piece, f"remote.{old}", other))

        text = head + "\n" + "".join(piece.shuffled(functions))
        file = repo.add_file(File(path, text, f"Maintained by {piece.pick(repo.members)}."))
        modules.append(_Module(file, name))
        steps.add(call(tools.read_file, path), piece=path)
        before, after = (f'{name}.{method}("{topic}"' for method in (old, new))
        wanted[path] = text.replace(before, after)
        if kind == "untouched":
            continue
        edited.append(file)
        sweep = call(tools.edit_file, path, old, new, replace_all=True)
        steps.add(
            call(tools.edit_file, path, before, after),
            also=call(tools.edit_file, path, text, f"{wanted[path]}# Moved to {new}.\n"),
            wrong=sweep if kind in ("kept", "namesake") else None,
            piece=path,
        )

    def check(now: Repository) -> Iterator[str]:
        for path, text in wanted.items():
            found = now.files[path].text
            if found != text and ci.significant(found) != ci.significant(text):
                yield f"{path}: its code is not the original with just the due calls renamed"

    return Task(
        f"{class_name}.{old} is deprecated, and {new} takes the same arguments. Rename the calls "
        f"of exactly that method on the `{shared}` object that {root_path} creates: in that "
        "module, and in every module that imports the object from it, directly or through "
        "others, under whatever name. Leave a call as it is where a comment asks for that, and "
        "change no other code.",
        repo,
        steps,
        check,
        slots=Slot.ends("module comment", edited, "comment", "file"),
        structure="tree",
    )


def _pins(repo: Repository, manifests: list[File]) -> dict[str, list[str]]:
    """Give the versions at which each package is pinned, so that a second pin shows too."""
    pins: dict[str, list[str]] = {}
    for manifest in manifests:
        for line in ci.significant(repo.files[manifest.path].text):
            name, _, version = line.strip().casefold().partition("==")
            pins.setdefault(f"{name} in {manifest.path}", []).append(version)
    return pins


def patch_advisories(draw: Draw, complexity: int) -> Task[Repository]:
    """Move each vulnerable pin to the lowest release that mends it, and leave the others."""
    repo = open_repository(draw)
    path = f"security/{draw.id('AUDIT')}.{draw.pick(('json', 'yaml', 'jsonl'))}"
    audit = repo.add_report(Document(path, text="Pins that advisories name. Some may be safe."))
    areas = draw.shuffled(_AREAS)[:4]
    manifests = [repo.add_file(File(f"services/{area}/requirements.txt", "")) for area in areas]
    steps, last_read = Steps(call(tools.read_file, path)), audit
    wanted: dict[str, list[str]] = {}

    costs = {"plain": 1, "recalled": 1, "yanked": 2, "linked": 2, "withdrawn": 1}
    pieces = [("past the fix", draw.part("decoy")), *draw.spend(complexity - 1, costs, "recalled")]
    for kind, piece in pieces:
        name = f"{piece.firm().split()[0].lower()}-{piece.pick(('http', 'xml', 'auth', 'zip'))}"
        major, minor, patch = piece.number(2, 9), piece.number(0, 14), piece.number(7, 9)
        series = [f"{major}.{minor}.{patch + step}" for step in range(-2, 4)]
        backport, latest = f"{major - 1}.{piece.number(3, 20)}.4", f"{major + 1}.0.1"
        package = repo.packages[name] = Package(name, [backport, *series, latest])
        fix = series[2]
        pinned = series[-1] if kind == "past the fix" else piece.pick(series[:2])
        # The release to take may be the first, the middle or the last of those listed.
        affected, fixes = f"<{backport} or >={major}.0.0,<{fix}", [backport, fix, latest]
        if piece.chance(1 / 3):
            affected, fixes = f">={major}.0.0,<{fix}", [fix, latest]
        elif piece.chance(1 / 2):
            fixes = [backport, fix]
        facts = {"affected": affected, "fixed_in": ", ".join(fixes), "note": piece.pick(_FLAWS)}
        manifest, target = piece.pick(manifests), fix
        manifest.text += f"{name}=={pinned}\n"

        if kind == "recalled":
            package.yanked, target = [fix], series[3]
            facts["note"] += " " + piece.pick(_RECALLS).format(fix=fix, target=target)
        elif kind == "yanked":
            count = piece.number(1, 3)
            package.yanked, target = series[2 : 2 + count], series[2 + count]
            facts["fixed_in"] = f"{fix} and later; some were yanked, see the package index"
            steps.add(call(tools.get_package, name), piece=name)
        elif kind in ("linked", "withdrawn"):
            if kind == "withdrawn":
                facts["note"] = "Withdrawn: the report was mistaken. Please do not upgrade for it."
            page = f"security/{piece.id('ADV')}.{piece.pick(('md', 'html', 'txt'))}"
            advisory = repo.add_report(Document(page, [facts], f"Advisory for {name}"))
            facts = {"affected": "see advisory", "fixed_in": "see advisory", "note": f"See {page}"}
            steps.add(call(tools.read_file, page), piece=name)
            if kind == "linked":
                last_read = advisory
        audit.rows.append({"manifest": manifest.path, "pin": f"{name}=={pinned}", **facts})

        if kind in ("past the fix", "withdrawn"):
            target = pinned
        else:
            mistaken = latest if target == fix else fix
            start, right, slip = (f"{name}=={one}" for one in (pinned, target, mistaken))
            steps.add(
                call(tools.edit_file, manifest.path, start, right),
                also=call(tools.edit_file, manifest.path, start, f"{right}  # security fix"),
                wrong=call(tools.edit_file, manifest.path, start, slip),
                piece=name,
            )
        wanted[f"{name} in {manifest.path}"] = [target]

    first_row = audit.rows[1]
    audit.rows.sort(key=lambda row: row["pin"])
    return Task(
        f"Work through the dependency audit {path}. Where a pinned version lies in an affected "
        "range, edit the manifest to pin (with ==) the lowest fixed release above it that was "
        "not yanked. The audit flags every package that has yanked releases. If a package's "
        "maintainers say in a note whether or how far to upgrade, follow that. Leave other pins "
        "alone.",
        repo,
        steps,
        check=lambda now: differences("pin of", wanted, _pins(now, manifests)),
        slots=[
            Slot("audit note", first_row, "note", "file"),
            Slot("last advisory", last_read, "text", "file"),
        ],
        structure="reconcile",
    )
