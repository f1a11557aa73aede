import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobaya_gengp.report.table import EMPTY, Table, interval, number, words

errors = st.floats(1e-3, 1e4)


@given(st.floats(-1e4, 1e4), errors, errors)
def test_an_interval_reads_back_to_a_hundredth_of_its_error(median, up, down):
    middle, *rest = interval(np.array([median - down, median, median + up])).text.split()
    rest = [rest[1], f"-{rest[1]}"] if rest[0] == "+-" else rest
    found = [float(middle), *map(float, rest)]
    assert found == pytest.approx([median, up, -down], abs=0.01 * min(up, down))


def test_latex_has_powers_of_ten_and_no_empty_columns():
    table = Table("T", list(map(words, "abc")), [[words("x_1"), EMPTY, number(1.5e-7, ".2g")]])
    assert "a & c" in table.latex() and r"x\_1 & $1.5 \times 10^{-7}$" in table.latex()


def test_latex_gives_two_digits_of_the_error():
    cell = interval(np.array([67.068, 67.678, 68.293]))
    assert cell.text == "67.678 +0.615 -0.610"
    assert interval(np.array([67.068, 67.678, 68.291])).latex == r"$67.68 \pm 0.61$"
