"""Kernels against their textbook formulas, differentiated numerically by mpmath."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobaya_gengp import InputError, Kernel
from cobaya_gengp.gp.expression import KERNEL_NAMES
from cobaya_gengp.gp.sites import PointPairs, SamePoints


def matern(nu, length):
    def k(x, y):
        u = mp.sqrt(2 * mp.mpf(nu)) * abs(x - y) / length
        return 2 ** (1 - mp.mpf(nu)) / mp.gamma(nu) * u**nu * mp.besselk(nu, u) if u else mp.mpf(1)

    return k


def se(length):
    return lambda x, y: mp.exp(-((x - y) ** 2) / (2 * mp.mpf(length) ** 2))


def rq(x, y):
    return (1 + (x - y) ** 2 / (2 * 0.6 * 1.3**2)) ** -0.6


def periodic(x, y):
    return mp.exp(-2 * mp.sin(mp.pi * (x - y) / 0.9) ** 2 / 1.3**2)


def line(x, y):
    return 1 + x * y / 1.3**2


ONE = {"sigma_f": 1, "l_f": 1.3}
TWO = {"sigma_f_1": 1, "l_f_1": 1.3, "l_f_2": 0.7}
# The expression, its hyperparameters, its formula, and its highest derivative.
CASES = [
    *[
        ("matern", {**ONE, "nu": nu}, matern(nu, 1.3), min(int(nu), 4))
        for nu in (1.05, 2.3, 4.5, 9.7)
    ],
    *[(f"matern{2 * p + 1}2", ONE, matern(p + 0.5, 1.3), p) for p in range(5)],
    ("se", {**ONE, "sigma_f": 3}, lambda x, y: 9 * se(1.3)(x, y), 4),
    ("rq", {**ONE, "alpha": 0.6}, rq, 4),
    ("cauchy", ONE, lambda x, y: 1 / (1 + (x - y) ** 2 / 1.3**2), 4),
    ("periodic", {**ONE, "period": 0.9}, periodic, 4),
    ("linear", ONE, line, 2),
    ("dse", {**TWO, "sigma_f_2": 0.5}, lambda x, y: se(1.3)(x, y) + se(0.7)(x, y) / 4, 4),
    ("matern * se", {**TWO, "nu_1": 2.3}, lambda x, y: matern(2.3, 1.3)(x, y) * se(0.7)(x, y), 2),
    ("periodic * se", {**TWO, "period_1": 0.9}, lambda x, y: periodic(x, y) * se(0.7)(x, y), 4),
    ("linear * linear", {**TWO, "l_f_2": 1.3}, lambda x, y: line(x, y) ** 2, 3),
    (
        "(rq + linear) * se + white",
        {"sigma_f_1": 2, "l_f_1": 1.3, "alpha_1": 0.6, "sigma_f_2": 3, "l_f_2": 1.3}
        | {"l_f_3": 0.7, "sigma_f_4": 5},
        lambda x, y: (4 * rq(x, y) + 9 * line(x, y)) * se(0.7)(x, y),
        3,
    ),
]


@pytest.mark.parametrize(("name", "values", "formula", "top"), CASES, ids=[c[0] for c in CASES])
def test_derivatives_match_mpmath(name, values, formula, top):
    """At zero lag a difference errs by step^(2 nu - order), so the step is tiny there."""
    kernel, x = Kernel(name), 0.4783
    for orders in sorted(
        {(0, 0), (top, top), (top, max(top - 1, 0)), *((0, m) for m in range(top + 1))}
    ):
        found = kernel(x, [0.0, x, 1.965], orders, **values)[0]
        for y, ours in zip([0.0, x, 1.965], found, strict=True):
            digits = 12 if x != y else 100 if top == 1 else 18
            with mp.workdps(digits * sum(orders) + 25):
                step = mp.mpf(10) ** -digits
                expected = sum(
                    (-1) ** (i + j)
                    * mp.binomial(orders[0], i)
                    * mp.binomial(orders[1], j)
                    * formula(x + (orders[0] / 2 - i) * step, y + (orders[1] / 2 - j) * step)
                    for i in range(orders[0] + 1)
                    for j in range(orders[1] + 1)
                ) / step ** sum(orders)
            assert ours == pytest.approx(float(expected), rel=1e-8, abs=1e-9), (orders, y)


@pytest.mark.parametrize(("name", "values", "_", "top"), CASES, ids=[c[0] for c in CASES])
def test_batches_and_variances_agree_with_single_matrices(name, values, _, top):
    kernel, x = Kernel(name), np.array([0.3, 0.0, 1.1, 0.3])
    values = {param.name: values.get(param.name, 1.0) for param in kernel.hyperparameters()}
    columns = {key: value * np.array([[1.0], [1.2]]) for key, value in values.items()}
    second = {key: 1.2 * value for key, value in values.items()}
    for orders in ((0, top), (top, top)):
        expected = np.array([kernel(x, x, orders, **each) for each in (values, second)])
        assert kernel.matrix(PointPairs(x, x), columns, orders) == pytest.approx(expected, abs=1e-9)
    variances = kernel.matrix(SamePoints(x), columns, (top, top))[..., 0]
    assert variances == pytest.approx(expected.diagonal(0, 1, 2))


def test_every_name_has_a_case():
    assert {*KERNEL_NAMES} - {case[0] for case in CASES} == {"white"}


@given(
    st.lists(st.sampled_from([n for n in KERNEL_NAMES if n != "white"]), min_size=1, max_size=3),
    st.sampled_from([" + ", " * "]),
    st.integers(0, 1000),
)
def test_any_combination_is_a_covariance(names, operator, seed):
    rng, kernel = np.random.default_rng(seed), Kernel(operator.join(names))
    values = {param.name: 10 ** rng.uniform(-1, 1) for param in kernel.hyperparameters()}
    x = rng.uniform(-2, 2, 12)
    matrix = kernel(x, x, **values)
    assert matrix == pytest.approx(matrix.T)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12 * matrix.max()


def test_white_is_scatter_and_no_part_of_the_curve():
    kernel, values = Kernel("se + white"), {"sigma_f_1": 2, "l_f_1": 1, "sigma_f_2": 3}
    assert kernel(0, 0, **values) == 4
    assert kernel.scatter(values) == 9


def test_operators_keep_their_precedence():
    assert ((Kernel("se") + "rq") * "periodic").expression == "(se + rq) * periodic"
    assert (Kernel("se") + Kernel("rq") * "periodic").expression == "se + rq * periodic"
    assert Kernel("  SE\t+ Periodic ").expression == "se + periodic"


@pytest.mark.parametrize(
    ("expression", "free"),
    [
        ("se + rq", [1, 2]),
        ("se * rq * cauchy", [1]),
        ("se * (rq + cauchy)", [2, 3]),
        ("(se + rq) * (cauchy + linear)", [1, 2, 4]),
    ],
)
def test_a_product_has_no_redundant_amplitude(expression, free):
    names = [h.name for h in Kernel(expression).hyperparameters() if isinstance(h.default, tuple)]
    assert [name for name in names if "sigma" in name] == [f"sigma_f_{i}" for i in free]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        *[
            (text, "cannot read")
            for text in ("", "se +", "* se", "(se", "se)", "()", "se rq", "se ** rq")
        ],
        ("matren", "unknown kernel 'matren'; choose from matern, matern12"),
        ("2 * se", "unknown kernel '2'"),
        ("print('x')", "unknown kernel"),
        (None, "unknown kernel"),
        (["se"], "unknown kernel"),
        ("se * (rq + white)", "do not multiply"),
        ("+".join(["se"] * 9), "at most 8 terms"),
        ("(" * 300 + "se" + ")" * 300, "at most 200 characters"),
    ],
)
def test_bad_expressions(expression, message):
    with pytest.raises(InputError, match=message):
        Kernel(expression)


@pytest.mark.parametrize(
    ("name", "orders", "values", "message"),
    [
        ("se", (0, 0), {"sigma_f": 1}, "also needs l_f"),
        ("se", (0, 0), {**ONE, "nu": 2}, "unknown hyperparameter 'nu'"),
        ("se", (0, 0), {**ONE, "l_f": -1}, "l_f must lie in"),
        ("matern", (0, 0), {**ONE, "nu": 1e9}, "nu must lie in"),
        ("matern", (0, 2), {**ONE, "nu": 2}, "needs nu > 2"),
        ("matern52", (3, 0), ONE, r"these have: matern \(where nu > 3\), matern72, matern92, se"),
        ("se * matern12", (0, 1), TWO, "kernel matern12 have no derivative"),
    ],
)
def test_bad_calls(name, orders, values, message):
    with pytest.raises(InputError, match=message):
        Kernel(name)(0, 1, orders, **values)
