"""`assaymark rejudge`."""

import sys

import assaymark
from assaymark.cli.output import Output
from assaymark.cli.run_plan import run_files
from assaymark.text import counted


def rejudge(folder: str, /, *, output: Output | None = None) -> int:
    """Judge a saved run again with the present checks, without asking a model.

    Args:
        folder: The run's folder. The environment files that its plan names are loaded.
        output: What to write, and when to fail.
    """
    output = output or Output()
    output.check(run_files(folder))
    changed: list[object] = []
    status = output.deliver(assaymark.rejudge(folder, changed=changed.append))
    print(f"Judged again: {counted(len(changed), 'verdict')} changed.", file=sys.stderr)
    return status
