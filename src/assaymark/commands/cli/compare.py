"""`assaymark compare`."""

from typing import Annotated

from cyclopts import Group, Parameter

import assaymark
from assaymark.commands.api.held import holding
from assaymark.commands.cli.options import READING, Columns, Reading, Remarks, share, single
from assaymark.commands.cli.output import Output
from assaymark.commands.cli.progress import progress

_COMPARING = Group("Comparing", sort_key=1)
_Selector = Annotated[list[str], Parameter(metavar="KEY=VALUE", group=_COMPARING)]


def compare(
    *paths: Annotated[str, Parameter(name="PATH")],
    baseline: _Selector,
    candidate: _Selector,
    measure: Annotated[list[str] | None, Parameter(metavar="NAME", group=_COMPARING)] = None,
    margin: Annotated[
        str | None, Parameter(metavar="SHARE", allow_leading_hyphen=True, group=_COMPARING)
    ] = None,
    labels: Annotated[tuple[str, ...], Parameter(metavar="FILE", group=_COMPARING)] = (),
    judged_by: Annotated[tuple[str, ...], Parameter(metavar="MEASURE=MODEL", group=READING)] = (),
    rules: Annotated[str | None, Parameter(metavar="FILE")] = None,
    higher_is_better: Columns = (),
    reading: Reading | None = None,
    remarks: Remarks | None = None,
    output: Output | None = None,
) -> int:
    """Compare two systems on the cases that both ran.

    Args:
        paths: Results, as for audit.
        baseline: What picks the baseline, such as model=pinned. May repeat.
        candidate: What picks the candidate. May repeat.
        measure: Compare only this measure. May repeat.
        margin: Exit with 1 unless the candidate is shown to be worse by less than this, on every
            measure. 0.05 or 5% is five points. Missing trials count against the candidate.
        labels: A table of labels, or a folder that `label` wrote, to correct the judge by.
        judged_by: Say that a model judged a measure, where the files do not.
        rules: A YAML file of rules. Each is checked on every transcript, and becomes a measure.
        higher_is_better: A measure for which more is better, where nothing else says so.
        reading: How to read and split the results.
        remarks: What the user adds to the receipt.
        output: What to write, and when to fail.
    """
    reading, remarks, output = reading or Reading(), remarks or Remarks(), output or Output()
    with holding():
        with progress() as report:
            output.check([*paths, *labels, rules, remarks.card])
            receipt = assaymark.compare(
                *paths,
                baseline=single(baseline, "--baseline", "KEY=VALUE"),
                candidate=single(candidate, "--candidate", "KEY=VALUE"),
                measure=measure or (),
                margin=None if margin is None else share("margin", margin),
                labels=labels,
                judged_by=single(judged_by, "--judged-by", "MEASURE=MODEL"),
                rules=rules,
                higher_is_better=higher_is_better,
                **reading.arguments(),
                **remarks.arguments(),
                episodes=output.episodes,
                progress=report,
            )
        return output.deliver(receipt)
