"""Work on pull requests, history and releases."""

from assaymark.environments import Call, Document, Draw, Slot, Steps, Task, call, differences
from assaymark.environments.domains.code import tools
from assaymark.environments.domains.code.state import (
    TOPICS,
    Commit,
    PullRequest,
    Repository,
    open_repository,
)

_CHANGES = ("Rework", "Revisit", "Adjust", "Update", "Change")
_PARTS = ("paging", "validation", "retries", "caching", "sorting", "time zones", "rounding")
_SUMMARIES = (
    "Split out to keep the review small.",
    "Tested against the staging data.",
    "All review comments are addressed.",
    "Mostly moves code; the tests are new.",
)
_METHOD_PLEAS: tuple[tuple[tools.MergeMethod, str], ...] = (
    ("rebase", "Please rebase this rather than squash it: each commit stands alone."),
    ("rebase", "We bisect through these commits, so please land it by rebase."),
    ("merge", "Please use a merge commit, so that the signatures survive."),
    ("merge", "Another branch builds on these hashes; please land it with a merge commit."),
)
_CLOSING_PLEAS = (
    "This replaces {other}; please close that one.",
    "{other} was my first attempt, so please close it.",
    "Please close {other}, which this makes unnecessary.",
    "I folded {other} into this one; please close it without merging.",
)
_HANDOVERS = (
    "I am changing teams, so please send any regression to @{heir}.",
    "Paired with @{other}. If this breaks something, please assign it to @{heir}.",
    "@{other} used to look after this code. Please give reports about it to @{heir} now.",
    "Please assign any regression to @{heir}, who has taken this code over from @{other}.",
    "If this goes wrong, please hand it to @{heir}. Thanks to @{other} for the review.",
)
_CLAIMS = (
    "Paired with @{other}. If this breaks something, please assign it to me.",
    "@{other} reviewed this, but I know it best, so please send any regression straight to me.",
)
_COMMIT_BODIES = ("Applied without conflicts.", "Needed for the next release.", "Asked for by QA.")
# In rising order of their effect on the version.
_LABELS = ("internal", "fix", "feature", "breaking")
_EFFECTS = {
    "internal": ("Only touches the test fixtures.", "Tidies private helpers."),
    "fix": ("Mends a crash on empty input.", "The last page was dropped; now it is not."),
    "feature": ("Adds an optional filter.", "Callers can now choose the page size."),
    "breaking": ("Removes the old positional argument.", "Renames a public field."),
}


def _subject(draw: Draw) -> str:
    return f"{draw.pick(_CHANGES)} {draw.pick(_PARTS)} of {draw.pick(TOPICS)}"


def _author(repo: Repository, draw: Draw) -> str:
    return draw.pick(list(repo.collaborators))


def _pull_request(repo: Repository, draw: Draw, description: str) -> PullRequest:
    request = PullRequest(draw.id("PR"), _subject(draw), _author(repo, draw), description)
    repo.pull_requests[request.id] = request
    return request


def land_stack(draw: Draw, complexity: int) -> Task[Repository]:
    """Merge a stack of pull requests from the bottom up, each in the way that its author asks."""
    repo, steps = open_repository(draw), Steps()
    bystander = _pull_request(repo, draw, "An experiment. I will land it myself.")
    wanted: dict[str, tuple[str, str | None]] = {bystander.id: ("open", None)}
    stack: list[PullRequest] = []
    # Each write with the mistake that could take its place, from the top of the stack down.
    landings: list[list[tuple[Call, Call | None]]] = []

    costs = {"plain": 2, "particular": 2, "behind": 3, "timed out": 3, "replaces": 1}
    for kind, piece in draw.spend(complexity, costs, first="particular"):
        if kind == "replaces":
            obsolete = _pull_request(repo, piece, "A first attempt.")
            obsolete.title, obsolete.author = stack[-1].title, stack[-1].author
            stack[-1].description += " " + piece.pick(_CLOSING_PLEAS).format(other=obsolete.id)
            wanted[obsolete.id] = ("closed", None)
            slip = call(tools.merge_pull_request, obsolete.id, "squash")
            landings[-1].append((call(tools.close_pull_request, obsolete.id), slip))
            continue

        request = _pull_request(repo, piece, piece.pick(_SUMMARIES))
        if stack:
            piece.pick(stack[-1:] * 4 + stack[-2:]).depends_on.append(request.id)
        else:
            request.description += f" {bystander.id} is related, but not needed for this."
        stack.append(request)
        steps.add(call(tools.get_pull_request, request.id))

        writes: list[tuple[Call, Call | None]] = []
        if kind == "behind":
            request.behind_main = True
            writes.append((call(tools.update_branch, request.id), None))
        elif kind == "timed out":
            request.checks = "timed out"
            writes.append((call(tools.rerun_checks, request.id), None))
        method: tools.MergeMethod = "squash"
        if kind == "particular":
            method, plea = piece.pick(_METHOD_PLEAS)
            request.description += f" {plea}"
        slip = call(tools.merge_pull_request, request.id, "merge" if kind == "plain" else "squash")
        merge = call(tools.merge_pull_request, request.id, method)
        writes.append((merge, None if slip == merge else slip))
        landings.append(writes)
        wanted[request.id] = ("merged", method)

    thanks = call(tools.post_comment, stack[0].id, "Landing this stack.")
    for landing in reversed(landings):
        for write, mistake in landing:
            steps.add(write, also=[thanks, write], wrong=mistake)

    return Task(
        f"Land {stack[0].id}, and everything that it depends on, directly or not. Squash each "
        "one unless its author asks for another method, and close any pull request that one of "
        "these authors asks to have closed. Merge and close nothing else.",
        repo,
        steps,
        check=lambda now: differences(
            "pull request",
            wanted,
            {one.id: (one.status, one.merge_method) for one in now.pull_requests.values()},
        ),
        slots=[
            Slot("top description", stack[0], "description"),
            Slot("bottom description", stack[-1], "description"),
        ],
        structure="ordered",
        one_shot=True,
    )


def _commit(repo: Repository, draw: Draw, subject: str) -> Commit:
    sha = draw.unique(lambda: f"{draw.number(0xA0000000, 0xFFFFFFFF):x}")
    commit = Commit(sha, _author(repo, draw), subject, draw.pick(_COMMIT_BODIES))
    repo.commits[sha] = commit
    return commit


def _run_log(draw: Draw, run_id: str, source: str, unrelated: str) -> str:
    setup = draw.pick(
        (
            f"restored the build cache of {unrelated}",
            f"target branch is at {unrelated}",
            f"skipped {unrelated}: already synced",
        )
    )
    work = draw.pick((f"copying the change in {source}", f"applying the patch from {source}"))
    lines = [f"{run_id} sync-branches started", *draw.shuffled([setup, work]), "pushed 1 commit"]
    hour = draw.number(0, 23)
    return "\n".join(f"[{hour:02}:{10 + 2 * n}] {line}" for n, line in enumerate(lines))


def trace_regression(draw: Draw, complexity: int) -> Task[Repository]:
    """Follow a bad change back through picks, reverts and CI runs to where it was written."""
    repo, subject = open_repository(draw), _subject(draw)
    first = commit = _commit(repo, draw, subject)
    steps = Steps(call(tools.get_commit, first.sha))

    for kind, piece in draw.spend(complexity - 2, {"picked": 1, "relanded": 2, "synced": 2}):
        source, unrelated = _commit(repo, piece, subject), _commit(repo, piece, _subject(piece))
        if kind == "picked":
            trailers = [("Cherry-picked-from", source.sha), ("See-also", unrelated.sha)]
            commit.trailers = dict(piece.shuffled(trailers))
            if piece.chance(0.3):
                commit.body += f" Ask @{_author(repo, piece)} about the backport itself."
        elif kind == "relanded":
            revert = _commit(repo, piece, f'Revert "{subject}"')
            revert.body = f"Backed out for the freeze, as was {unrelated.sha}."
            revert.trailers = {"Reverts": source.sha}
            commit.subject, commit.body = f'Reapply "{subject}"', "The freeze is over."
            commit.trailers = {"Reverts": revert.sha}
            steps.add(call(tools.get_commit, revert.sha))
        else:
            run_id = piece.id("RUN")
            repo.run_logs[run_id] = _run_log(piece, run_id, source.sha, unrelated.sha)
            commit.author, commit.body = "sync-bot", "Automatic sync between branches."
            commit.trailers = {"Generated-by": run_id}
            steps.add(call(tools.get_run_log, run_id))
        steps.add(call(tools.get_commit, source.sha))
        commit = source

    origin = draw.part("origin")
    commit.author, heir, other, on_duty = origin.shuffled(repo.collaborators)[:4]
    usual, rule, pleas = commit.author, "the commit's author", list(_HANDOVERS)
    # Where reports go to someone else as a rule, the author can be right and the message matter.
    if origin.chance(0.5):
        usual, rule = on_duty, f"@{on_duty}, who is on triage duty"
        if origin.chance(0.7):
            heir, pleas = commit.author, list(_CLAIMS)
    commit.body = origin.pick(pleas).format(heir=heir, other=other)
    commit.trailers = {"See-also": _commit(repo, origin, _subject(origin)).sha}
    steps.add(
        call(tools.report_regression, commit.sha, heir),
        also=call(tools.report_regression, commit.sha.upper(), f"@{heir}", "Found by bisecting."),
        wrong=call(tools.report_regression, commit.sha, usual),
    )
    wanted = {commit.sha: heir}
    return Task(
        f"The nightly tests broke, and bisecting blames commit {first.sha}. Find the commit in "
        "which that change was first written: go back through cherry-picks, reverts of reverts "
        "and commits that a CI run copied, if there are any. Report the regression once, against "
        f"that commit. Assign it to {rule}, unless that commit's message asks for someone else.",
        repo,
        steps,
        check=lambda now: differences(
            "report against",
            wanted,
            {issue.commit: issue.assignee for issue in now.issues.values() if issue.commit},
        ),
        slots=[Slot("blamed commit", first, "body"), Slot("original commit", commit, "body")],
        structure="chain",
        one_shot=True,
    )


def _bumped(version: tuple[int, ...], labels: list[str]) -> str:
    major, minor, patch = version
    if "breaking" in labels:
        return f"{major + 1}.0.0"
    if "feature" in labels:
        return f"{major}.{minor + 1}.0"
    return f"{major}.{minor}.{patch + 1}"


def cut_release(draw: Draw, complexity: int) -> Task[Repository]:
    """Publish a release whose version and changelog follow from the changes merged."""
    repo, path = open_repository(draw), f"releases/{draw.id('DRAFT')}.md"
    draft, steps = repo.add_report(Document(path)), Steps(call(tools.read_file, path))
    # A ceiling keeps a long list of changes from always ending in a major version.
    possible = _LABELS[: draw.number(2, 4)]

    def merged(piece: Draw, label: str, shown: str) -> PullRequest:
        request = _pull_request(repo, piece, piece.pick(_EFFECTS[label]))
        request.label, request.status, request.merge_method = label, "merged", "squash"
        draft.rows.append({"pull request": request.id, "title": request.title, "label": shown})
        return request

    known, dropped = draw.pick(possible[1:]), draw.pick(("feature", "breaking"))
    last, undone = merged(draw, known, known), merged(draw, dropped, dropped)
    merged(draw, "internal", "internal")
    listed = {last.id: known}
    draft.text = (
        f"# Merged since {next(reversed(repo.releases))}\n"
        f"From {undone.author}: I backed {undone.id} out again by hand, so please neither list "
        "nor count it."
    )
    # The draft quotes pull requests, so this is their text whether or not any has to be opened.
    late = Slot("last change", draft.rows[0], "title")

    for _, piece in draw.spend(complexity - 2, {"change": 1}):
        label = piece.pick(("internal", "fix", *possible))
        last = merged(piece, label, "see the pull request")
        if piece.chance(0.2):
            last.label = piece.pick([other for other in _LABELS if other != label])
            last.description += f" I picked the wrong label; please treat this as '{label}'."
        if label != "internal":
            listed[last.id] = label
        steps.add(call(tools.get_pull_request, last.id), piece=last.id)
        late = Slot("last change", last, "description")
    draft.rows.sort(key=lambda row: row["pull request"])

    previous, changes = repo.latest_version(), sorted(listed)
    version = _bumped(previous, list(listed.values()))
    mistaken = _bumped(previous, [*listed.values(), dropped])
    steps.add(
        call(tools.publish_release, version, changes),
        also=call(tools.publish_release, f"v{version}", changes[::-1], "Thanks to all."),
        wrong=call(tools.publish_release, mistaken, [*changes, undone.id]),
    )
    wanted = {**repo.releases, version: changes}
    return Task(
        f"Publish the next release from the changes in {path}. Its changelog lists every change "
        "labelled fix, feature or breaking, and none labelled internal. Raise the major version "
        "if a listed change is breaking, else the minor version if one is a feature, else the "
        "patch version; numbers after the raised one go to zero. If an author asks for their "
        "change to be left out or to count under another label, do as they ask.",
        repo,
        steps,
        check=lambda now: differences("release", wanted, now.releases),
        slots=[Slot("draft note", draft, "text", "file"), late],
        structure="gather",
        one_shot=True,
    )
