"""The receipt as one page with no scripts, which loads nothing.

The charts are HTML and SVG laid out in percentages, not pictures, so their text keeps its size on
a phone, follows the reader's colour scheme and can be searched and read aloud.
"""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assaymark.receipt.phrases import identity
from assaymark.receipt.types import Receipt
from assaymark.report import axis, panels, tables
from assaymark.report.findings import groups
from assaymark.report.heatmap import heat_map
from assaymark.report.method import command, method
from assaymark.report.scatter import scatter
from assaymark.text import printable


def to_html(receipt: Receipt) -> str:
    """Give the receipt as a self-contained page."""
    environment = Environment(
        loader=PackageLoader("assaymark.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda v: printable(v) if isinstance(v, str) and not isinstance(v, Markup) else v,
    )
    environment.globals |= {
        "axes": axis,
        "panels": panels,
        "tables": tables,
        "heat_map": heat_map,
        "scatter": scatter,
    }
    headlines = [estimate for estimate in receipt.estimates if estimate.headline]
    systems = {
        identity({k: v for k, v in e.cell.items() if k in ("model", "harness", "source_path")})
        for e in headlines
    }
    return environment.get_template("receipt.html").render(
        receipt=receipt,
        layout=panels.Layout(receipt),
        groups=groups(receipt),
        method=list(method(receipt)),
        command=command(receipt),
        systems=len(systems),
        simulated=any(estimate.simulated for estimate in headlines),
    )
