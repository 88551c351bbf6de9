from pathlib import Path

import pytest

import assaymark
from assaymark import InputError


@pytest.fixture
def tables(cli):
    Path("a.csv").write_text("model,a\nw,1\nx,2\ny,3\nz,4\n")
    Path("b.csv").write_text("model,b,org\nw,1,p\nx,3,p\ny,2,q\nlab/z-v2,4,q\n")
    return "a.csv", "b.csv"


def test_an_alias_joins_tables_and_is_verified(cli, tables):
    assert assaymark.panel(*tables).correlations[0].n == 3
    cli("panel", *tables, "--alias", "lab/z-v2=z", "--org", "org", "--json", "r.json")
    receipt = assaymark.load("r.json")
    assert (receipt.correlations[0].n, receipt.correlations[0].value) == (4, 0.8)
    assert receipt.panel.organisations == ["p", "p", "q", "q"]
    assert assaymark.verify("r.json") == []


@pytest.mark.parametrize(
    ("alias", "message"), [({"zz": "z"}, 'no model "zz"'), ({"w": "x"}, '"x" has two scores')]
)
def test_an_alias_that_fits_nothing_or_merges_rivals_is_refused(tables, alias, message):
    with pytest.raises(InputError, match=message):
        assaymark.panel(*tables, alias=alias)


def test_an_alias_renames_the_models_of_result_files():
    rows = [
        {"model": model, "environment": place, "task": "t", "score": n / 4}
        for place, models in (("e", "abc"), ("f", "abd"))
        for n, model in enumerate(models)
    ]
    assert assaymark.panel(rows, alias={"d": "c"}).panel.models == ["a", "b", "c"]
