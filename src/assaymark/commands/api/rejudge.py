"""`rejudge`: new verdicts on saved episodes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from assaymark.commands.api.audit import audit
from assaymark.commands.api.complexity import refuse_episode_length
from assaymark.commands.api.corpus import add_judgements, opened
from assaymark.commands.api.held import holding
from assaymark.commands.api.imported_judging import ImportedJudging
from assaymark.commands.api.pipeline import analysed, in_order, with_evidence
from assaymark.commands.api.requests import Map, Names, Where, request
from assaymark.commands.api.run import check_receipts, proven, save
from assaymark.core.episodes import JOURNAL, Trial
from assaymark.core.errors import IncompleteRunError, InputError
from assaymark.readers.judgements import FILE_NAME
from assaymark.receipt.types import Receipt
from assaymark.runner import rejudging
from assaymark.runner.folder import RunFolder
from assaymark.runner.plan.file import LoadedPlan
from assaymark.runner.plan.judges_file import read_judges_file
from assaymark.runner.plan.resolved import Limits

__all__ = ["FILE_NAME", "rejudge"]

_Path = str | os.PathLike[str]
_AGAIN = "Run the same command to resume."


def rejudge(
    *paths: _Path,
    judges: _Path | None = None,
    out: _Path | None = None,
    format: str | None = None,
    map: Map = (),
    alias: Mapping[str, str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    lower_is_better: Names = (),
    by: Names = (),
    where: Where | None = None,
    changed: Callable[[str], None] | None = None,
    episodes: bool = False,
    progress: Callable[[str, int], None] | None = None,
) -> Receipt:
    """Judge saved episodes again, without running any agent.

    Without `judges`, a run is judged by its environments' checks as they now are, and no model is
    asked. That loads the environment files that the run's plan names, which are programs.

    Args:
        *paths: A run's folder; or, with `out`, any results that hold transcripts.
        judges: A plan, or a file of just `judges` and `combine`. A run gains these model judges,
            each in the place of any that has its name.
        out: The folder for the judgements of imported results.
        format: As in `audit`, for imported results.
        map: Likewise.
        alias: Likewise.
        bounds: Likewise.
        lower_is_better: Likewise.
        by: Likewise.
        where: Likewise. Only the trials that it keeps are judged.
        changed: Called with the id of each trial of a run whose verdicts or evidence changed.
        episodes: As for `audit`.
        progress: Called with a path and the count of its files or judged trials so far.

    Raises:
        InputError: An input cannot be used, or an environment no longer shows what the agent saw.
        IncompleteRunError: Some opinions are lacking. The same call asks for just those.
    """
    reading = request(
        "audit",
        format=format,
        map=map,
        alias=alias,
        bounds=bounds,
        lower_is_better=lower_is_better,
        by=by,
        where=where,
    )
    if out is None:
        if len(paths) != 1 or reading != request("audit"):
            cause = "Without it, give one run's folder and no reading options."
            raise InputError(cause, "--out", "For imported results, add --judges FILE --out DIR.")
        tell = changed or (lambda _: None)
        run = RunFolder(os.fspath(paths[0]))
        return _of_run(run, judges, lambda trial: tell(trial.trial_id), episodes)
    if judges is None:
        raise InputError("Imported results need model judges.", "--out", "Add --judges FILE.")
    asked, folder = read_judges_file(os.fspath(judges), (), Limits()), RunFolder(os.fspath(out))
    refuse_episode_length(reading)
    kept = folder.file(FILE_NAME)
    with opened(in_order(paths), reading, progress, select=False) as corpus:
        if corpus.plans:
            cause = "A run keeps its judges' opinions in its own folder."
            raise InputError(cause, "--out", "Leave it out.")
        judging = ImportedJudging(corpus, asked, reading.where)
        with folder.locked(), _writing(folder):
            lacking = judging.run(kept, progress)
        add_judgements(corpus, kept)
        receipt = analysed(corpus.table, corpus.inputs, replace(reading, judgements=kept))
    return _whole(with_evidence(receipt, paths, episodes), lacking)


def _of_run(
    folder: RunFolder, judges: _Path | None, changed: Callable[[Trial], None], episodes: bool
) -> Receipt:
    if judges is not None and not os.path.exists(folder.file(JOURNAL)):
        remedy = "For imported results, add --out DIR, where their judgements are kept."
        raise InputError(f"There is no {JOURNAL} here, so it is no run.", folder.path, remedy)
    folder.require_run()
    check_receipts(folder)
    with folder.locked():
        plan, lacking = folder.stored_plan(), None
        assert plan is not None  # A journal without a plan is refused.
        if judges is None:
            loaded = LoadedPlan(plan, {e.name: e.load() for e in plan.environments})
            proven(loaded)
        with _writing(folder), holding():
            if judges is None:
                for trial in rejudging.rejudge(folder, loaded.environments):
                    changed(trial)
            else:
                asked = read_judges_file(os.fspath(judges), plan.models, plan.limits)
                lacking = rejudging.ask_judges(folder, plan, asked, changed)
            receipt = audit(folder.file(JOURNAL), episodes=episodes)
            save(folder, receipt)
    return _whole(receipt, lacking)


def _whole(receipt: Receipt, lacking: str | None) -> Receipt:
    if lacking:
        raise IncompleteRunError(lacking, _AGAIN, receipt)
    return receipt


@contextmanager
def _writing(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"It cannot be written ({error.strerror})."
        raise InputError(cause, folder.path, "Make room, and rejudge again.") from None
