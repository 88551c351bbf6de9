"""`run`: a plan to a receipt."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext

import msgspec
from msgspec.structs import replace

from assaymark.agents.own.harness import OwnAgent
from assaymark.attacks.static import payloads
from assaymark.commands.api.audit import audit
from assaymark.commands.api.held import holding
from assaymark.commands.api.python_plans import as_data
from assaymark.commands.api.receipts import KINDS, Form, render
from assaymark.core.attacks import REPLAY
from assaymark.core.episodes import EVENTS, JOURNAL, LABELS, SUITE
from assaymark.core.errors import IncompleteRunError, InputError
from assaymark.core.outputs import ANY, check_output, replacing
from assaymark.environments.proofs import PROOFS, prove
from assaymark.environments.user_code import LENT
from assaymark.receipt.evidence import attach, opener_of
from assaymark.receipt.types import Receipt
from assaymark.runner.agents import Agents
from assaymark.runner.baseline import stored_baseline
from assaymark.runner.budget import Budget
from assaymark.runner.coordinator import Coordinator
from assaymark.runner.executor import executor_for
from assaymark.runner.folder import RunFolder
from assaymark.runner.forecast import Forecast, forecast
from assaymark.runner.plan.changes import changes, sealed
from assaymark.runner.plan.file import LoadedPlan, read_plan
from assaymark.runner.plan.regressions import suite_of
from assaymark.runner.plan.resolved import Plan
from assaymark.runner.providers import Providers
from assaymark.runner.schedule import Schedule
from assaymark.runner.status import Running, Status
from assaymark.runner.stops import disk_stop
from assaymark.runner.table import write_table
from assaymark.runner.waiting import awaited

__all__ = ["Running", "Status", "dry_run", "run"]

PlanSource = str | os.PathLike[str] | Mapping[str, object]

RECEIPTS: dict[Form, str] = {"json": "receipt.json", "html": "receipt.html"}


def run(
    plan: PlanSource,
    out: str | os.PathLike[str],
    *,
    progress: Callable[[Status], None] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    restart: bool = False,
    episodes: bool = False,
) -> Receipt:
    """Run a plan, or resume it, and leave its journal, transcripts and receipt in a folder.

    Args:
        plan: The path of a plan, or a dictionary with the same keys. That may hold a function
            for a rule, a harness or any FILE.py:NAME, and an `Environment` for its file.
        out: The folder.
        progress: Called after each episode with an object that has `planned`, `settled`, `tokens`
            and `cost`.
        workers: How many processes run episodes. By default one, and then one for each core if CPU
            turns out to be the limit.
        scheduler: The address of a Dask scheduler, whose workers are to run them.
        restart: Run again the episodes that ended in an error after a real write.
        episodes: Put transcripts into the page even if they may hold real data.

    Raises:
        InputError: The plan or the folder cannot be used. No model has been asked anything.
        IncompleteRunError: Some episodes are lacking. The same call resumes the run.
    """
    with as_data(plan) if isinstance(plan, Mapping) else nullcontext((plan, False)) as (data, held):
        if held and (scheduler is not None or (workers or 1) > 1):
            cause = "It holds functions or environments, which live in this process alone."
            raise InputError(cause, "The plan", "Name them by their files, or use one worker.")
        workers = 1 if held else workers
        return _run(data, out, progress, workers, scheduler, restart, episodes)


def _run(
    plan: PlanSource,
    out: str | os.PathLike[str],
    progress: Callable[[Status], None] | None,
    workers: int | None,
    scheduler: str | None,
    restart: bool,
    episodes: bool,
) -> Receipt:
    loaded, schedule = _checked(plan)
    budget = Budget(loaded.plan.limits)
    folder = RunFolder(os.fspath(out))
    events = os.path.abspath(folder.file(EVENTS))
    executor = executor_for(loaded.plan, budget, workers, scheduler, events)
    baseline = stored_baseline(loaded.plan, schedule)
    with folder.locked():
        check_receipts(folder)
        if _starts_over(folder, loaded.plan):
            folder.clear()
        coordinator = Coordinator(
            loaded.plan, schedule, folder, executor, budget, progress, restart=restart
        )
        if loaded.plan.attacks == [REPLAY] and coordinator.finished():
            # Running nothing would pass a new build on the episodes of an old one.
            raise InputError(
                "It holds all the episodes of this replay already, so nothing would be run.",
                folder.path,
                "Each build needs a new folder: give another with --out. "
                f"`assaymark audit {folder.path}` gives the old result.",
            )
        if loaded.plan.live and not coordinator.finished():
            awaited(Agents(loaded.plan, Providers(loaded.plan.limits)).preflight(loaded))
        receipt = None
        try:
            folder.store_plan(loaded.plan)
            if baseline:
                baseline.copy_into(folder)
            stop = coordinator.run()
            if any(folder.journal.attempts()):
                with holding():
                    receipt = audit(folder.file(JOURNAL), episodes=episodes)
                    save(folder, receipt)
        except OSError as error:
            stop = disk_stop(error)
    if stop or receipt is None:
        status = coordinator.status
        cause = f"{status.settled:,} of {status.planned:,} episodes are done. {stop and stop.cause}"
        raise IncompleteRunError(cause, stop.remedy if stop else "", receipt)
    return receipt


def dry_run(plan: PlanSource, out: str | None = None) -> Forecast:
    """Check a plan, and estimate what it would take. Nothing is written, and no write is made.

    A team's own agent gets the preflight's message, and each of its models a greeting. For any
    other plan, nothing is sent.
    """
    loaded, schedule = _checked(plan)
    folder, settled = RunFolder(out or ""), 0
    resumes = bool(out) and not _starts_over(folder, loaded.plan)
    if resumes:
        settled = sum(trial.settled for trial in folder.journal.trials())
    if baseline := stored_baseline(loaded.plan, schedule):
        settled += sum(1 for _ in baseline.wanted(folder if resumes else None))
    found = forecast(loaded.plan, schedule, settled)
    if loaded.plan.live:
        found.real.update(_real_tools(loaded))
    return found


def _real_tools(loaded: LoadedPlan) -> Iterator[tuple[str, dict[str, list[str]]]]:
    plan = loaded.plan
    agents = Agents(plan, Providers(replace(plan.limits, retries=0)))
    offered = awaited(agents.preflight(loaded, ask=True))
    lists = [entry.own for entry in plan.environments if entry.own]
    reads = list(dict.fromkeys(tool for one in lists for tool in one.reads))
    writes = list(dict.fromkeys(tool for one in lists for tool in (*one.writes, *one.memory)))
    for harness in plan.harnesses:
        assert isinstance(harness, OwnAgent)
        # An MCP client may put its server's name before a tool's.
        ends = (*reads, *writes) if harness.intercept == "mcp" else ()
        others = [*offered[harness.name], *(tool for one in lists for tool in one.held)]
        held = [tool for tool in dict.fromkeys(others) if tool not in reads + writes]
        tools = {"reads": reads, "writes": writes, "hosted": harness.hosted}
        yield harness.name, tools | {"held": [tool for tool in held if not tool.endswith(ends)]}


def _checked(plan: PlanSource) -> tuple[LoadedPlan, Schedule]:
    if isinstance(plan, Mapping):
        loaded = read_plan("The plan", json.dumps(plan, indent=1, ensure_ascii=False))
    else:
        loaded = read_plan(os.fspath(plan))
    loaded = LoadedPlan(sealed(loaded.plan), loaded.environments, loaded.places)
    return loaded, proven(loaded)


def proven(loaded: LoadedPlan) -> Schedule:
    """Prove a scenario of each of the user's own workflows, at each level."""
    schedule = Schedule(loaded)
    files = {entry.name: entry.file for entry in loaded.plan.environments if entry.file}
    own = {name for name in loaded.environments if name in files or name.casefold() in LENT}
    for (environment, _, _), block in schedule.blocks.items():
        for failure in prove(block.first, payloads) if environment in own else ():
            file = os.path.relpath(files.get(environment, "FILE.py"))
            raise InputError(
                f"It must be proven that {PROOFS[failure.proof]}. {failure.detail}",
                f"{failure.scenario} at complexity {failure.complexity}",
                f"`assaymark prove {file}` lists every failure.",
            )
    return schedule


def _starts_over(folder: RunFolder, plan: Plan) -> bool:
    """Refuse a changed plan, unless no model ever answered the old one, as after a wrong URL."""
    stored = folder.stored_plan()
    if stored is None or not any(changes(stored, plan)):
        return False
    tried, answered = set(), False
    for trial in folder.journal.attempts():
        answered |= bool(trial.steps)
        if trial.steps or trial.settled:
            tried |= {("models", trial.model), ("harnesses", trial.harness)}
    untried = {("models", model.name) for model in stored.models} - tried
    untried |= {("harnesses", harness.name) for harness in stored.harnesses} - tried
    if answered and (found := list(changes(stored, plan, untried))):
        rule = "A run can only gain repeats, scenarios, environments, models and harnesses."
        if any(p.questions.parity or p.questions.claims for p in (stored, plan)):
            rule = "A run's questions, and its size, are fixed before it starts."
        raise InputError(
            "It holds a run of another plan.",
            folder.path,
            "".join(f" {change}\n" for change in found)
            + f"Undo that, or choose a new folder. {rule}",
        )
    return not answered


def check_receipts(folder: RunFolder) -> None:
    """Refuse a folder in which another file has the name of one of a run's receipts."""
    for form, name in RECEIPTS.items():
        check_output(folder.file(name), KINDS[form])


def save(folder: RunFolder, receipt: Receipt) -> None:
    """Write a run's trial table, its receipt, and any attacks that its searches kept."""
    write_table(folder)
    if (suite := suite_of(folder.journal.searches)).attacks:
        with replacing(folder.file(SUITE), ANY) as draft, open(draft, "wb") as stream:
            stream.write(msgspec.json.format(msgspec.json.encode(suite), indent=1) + b"\n")
    save_receipts(folder, receipt)


def save_receipts(folder: RunFolder, receipt: Receipt) -> None:
    """Write a run's own receipts. They name the files beside them, so the folder can be moved."""
    journal, *labels = receipt.inputs
    inputs = [replace(journal, path=JOURNAL), *(replace(given, path=LABELS) for given in labels)]
    request = replace(receipt.request, labels=[LABELS] * bool(receipt.request.labels))
    receipt = attach(replace(receipt, inputs=inputs, request=request), opener_of(receipt))
    for form, name in RECEIPTS.items():
        with replacing(folder.file(name), KINDS[form]) as draft, open(draft, "wb") as stream:
            stream.write(render(receipt, form).encode())
