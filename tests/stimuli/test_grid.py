from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from stimuli.areas import Box
from stimuli.grid import grid_cells


@given(st.integers(600, 4000), st.integers(400, 2200), st.integers(1, 9), st.integers(1, 7))
def test_cells_are_square_apart_and_inside(width, height, columns, rows):
    area = Box(10, 20, width, height)
    cells = grid_cells(area, columns, rows)
    assert len(cells) == columns * rows
    assert all(
        c.w_px == c.h_px and area.holds(*c[:2]) and area.holds(*c.corners[2:]) for c in cells
    )
    assert all(a.right < b.x_px or a.bottom < b.y_px for a, b in combinations(cells, 2))
