import re
import shlex
from pathlib import Path

import pytest

import assaymark

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["commands.md", "running.md", "environments.md"])
def test_the_examples_in_the_manual_run(cli, page):
    blocks = re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert len(blocks) > 1
    for language, code in blocks:
        if language == "yaml":
            Path("example.yaml").write_text(code)
            code = "assaymark run example.yaml --dry-run"
        if language == "python":
            exec(code, {"__name__": __name__})
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line)
            outcome = cli(*arguments)
            assert (program, outcome.status) == ("assaymark", 0), outcome.err


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
            assert anchor in ("", *(heading.lower().replace(" ", "-") for heading in headings))


def test_every_public_name_loads_and_is_documented():
    for name in set(assaymark.__all__) - {"__version__"}:
        assert getattr(assaymark, name).__doc__
