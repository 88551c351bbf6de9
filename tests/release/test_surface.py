import runpy
from pathlib import Path

import pytest

import assaymark

surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))


@pytest.fixture(scope="module")
def present():
    return surface["present"]()


def test_nothing_public_is_removed_or_changed(present):
    gone = sorted(surface["stored"]() - present)
    assert not gone, "Users rely on these. Put them back:\n" + "\n".join(gone)


def test_nothing_becomes_public_by_accident(present):
    new = sorted(present - surface["stored"]())
    assert not new, "If these are meant to stay for good, run `make surface`:\n" + "\n".join(new)


def test_every_public_name_is_documented():
    for name in set(assaymark.__all__) - {"__version__"}:
        assert getattr(assaymark, name).__doc__
