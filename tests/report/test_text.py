import pytest

from cobaya_gengp.report.table import interval


@pytest.mark.parametrize(
    ("lower", "median", "upper", "expected"),
    [
        (62.15, 67.76, 74.15, "67.76 +6.39 -5.61"),
        (107.4, 234.6, 869.2, "235 +635 -127"),
        (0.2892, 0.2978, 0.3064, "0.29780 +- 0.00860"),
        (None, 137.171, None, "137.17"),
        (69.42808, 69.42809, 69.4281, "6.94280900e+01 +- 1.00e-05"),
        (1 - 1e-16, 1.0, 1 + 3e-16, "1"),
    ],
)
def test_intervals_are_rounded_to_their_errors(lower, median, upper, expected):
    assert interval({"lower": lower, "median": median, "upper": upper}).text == expected
