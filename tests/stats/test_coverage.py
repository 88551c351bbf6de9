import pytest
from coverage_grid import GRIDS, coverage


@pytest.mark.parametrize("grid", GRIDS)
def test_intervals_cover_where_the_usual_choice_does_not(grid):
    ours, usual = coverage(grid, samples=800)
    assert ours.min() >= 0.93
    assert usual.min() < 0.9


@pytest.mark.parametrize("grid", [grid for grid in GRIDS if grid.__name__ != "ranks"])
def test_intervals_are_not_so_wide_that_they_always_cover(grid):
    ours, _ = coverage(grid, samples=800)
    assert ours.min() <= 0.99
