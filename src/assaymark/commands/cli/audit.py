"""`assaymark audit`."""

import os
from typing import Annotated

from cyclopts import Parameter

import assaymark
from assaymark.commands.api.held import holding
from assaymark.commands.cli.options import Columns, Reading, Remarks, single
from assaymark.commands.cli.output import Output
from assaymark.commands.cli.progress import progress


def audit(
    *paths: Annotated[str, Parameter(name="PATH")],
    rules: Annotated[str | None, Parameter(metavar="FILE")] = None,
    claim: Annotated[str | None, Parameter(metavar="FILE")] = None,
    labels: Annotated[tuple[str, ...], Parameter(metavar="FILE")] = (),
    judgements: Annotated[str | None, Parameter(metavar="FILE")] = None,
    judged_by: Annotated[tuple[str, ...], Parameter(metavar="MEASURE=MODEL")] = (),
    flawed: Annotated[str | None, Parameter(metavar="FILE")] = None,
    baseline_harness: Annotated[str | None, Parameter(metavar="NAME")] = None,
    leaderboard: Annotated[str | None, Parameter(metavar="FILE")] = None,
    leaderboard_column: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    production: Annotated[str | None, Parameter(metavar="NUMBER|FILE")] = None,
    higher_is_better: Columns = (),
    reading: Reading | None = None,
    remarks: Remarks | None = None,
    output: Output | None = None,
) -> int:
    """Say what the figures in a set of results are worth.

    Args:
        paths: Files, folders or archives: runs of assaymark; the results of Inspect, AgentDojo,
            promptfoo, garak and other tools; tables with one trial to a row (CSV, TSV, xlsx, JSON
            Lines, Parquet); or a published table with one row for each model and harness.
        rules: A YAML file of rules to check on every transcript. PATH may then be traces or chat
            logs. Exit with 1 if a rule is broken or unknown.
        claim: A YAML file of claims. Exit with 1 unless all are supported.
        labels: A table of labels, or a folder that `label` wrote, to measure the judge against.
        judgements: Model judges' opinions on these results, as `rejudge` saved them.
        judged_by: Say that a model judged a measure, where the files do not.
        flawed: A reviewer's list of flawed tasks, to rescore without.
        baseline_harness: The harness against which the others' effects are given.
        leaderboard: A table of public scores or ranks, to set beside your own order.
        leaderboard_column: The column that orders it. Write not:COLUMN if lower is better.
        production: The complexity of your real work, to mark on the curves; or a file of your
            ordinary transcripts, whose tool calls are counted.
        higher_is_better: A measure for which more is better, where nothing else says so.
        reading: How to read and split the results.
        remarks: What the user adds to the receipt.
        output: What to write, and when to fail.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # More would only spin on such small sums.
    reading, remarks, output = reading or Reading(), remarks or Remarks(), output or Output()
    with holding():
        with progress() as report:
            files = (rules, claim, flawed, leaderboard, judgements, production, remarks.card)
            output.check([*paths, *labels, *files])
            receipt = assaymark.audit(
                *paths,
                rules=rules,
                claim=claim,
                labels=labels,
                judgements=judgements,
                judged_by=single(judged_by, "--judged-by", "MEASURE=MODEL"),
                flawed=flawed or (),
                baseline_harness=baseline_harness,
                leaderboard=leaderboard,
                leaderboard_column=leaderboard_column,
                production=production,
                higher_is_better=higher_is_better,
                **reading.arguments(),
                **remarks.arguments(),
                episodes=output.episodes,
                progress=report,
            )
        return output.deliver(receipt)
