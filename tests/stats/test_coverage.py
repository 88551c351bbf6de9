import pytest
from coverage_grid import GRIDS, coverage


@pytest.mark.parametrize("grid", GRIDS)
def test_intervals_cover_where_the_usual_choice_does_not(grid):
    ours, usual = coverage(grid, samples=800)
    # A share near 95% has a standard error of up to 1.5 points here, and this is the least of many.
    assert ours.min() >= (0.92 if grid.__name__ in ("contrasts", "judges") else 0.93)
    assert usual.min() < 0.9
    if grid.__name__ not in (
        "ranks",
        "harness_spreads",
    ):  # Joint limits are conservative by nature.
        assert ours.min() <= 0.99, "so wide that it always covers"
