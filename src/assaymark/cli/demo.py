"""`assaymark demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from assaymark.cli.output import Output


def demo(
    *,
    out: Annotated[Path, Parameter(metavar="FOLDER")] = Path("assaymark-demo"),
    output: Output | None = None,
) -> int:
    """Audit a small simulated evaluation, offline and with no key.

    Args:
        out: The folder for its trials and receipts. By default, assaymark-demo.
        output: What to write, and when to fail.
    """
    from assaymark.api.demo import demo

    output = output or Output()
    output = replace(
        output,
        json=output.json or str(out / "receipt.json"),
        html=output.html or str(out / "receipt.html"),
    )
    output.check()
    return output.deliver(demo(out))
