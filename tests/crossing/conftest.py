import pytest

import cobaya_gengp as gengp
from cobaya_gengp.solvers import routes

DATA = ["desi_dr2", "union3", "planck_act_lensing"]


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def field():
    return gengp.fit(DATA, curve="quintessence")


@pytest.fixture(scope="session")
def free():
    return gengp.fit(DATA, curve="w")


@pytest.fixture
def fast_path_only(monkeypatch):
    """Fail at once, where a fit would otherwise pass a minute later."""
    monkeypatch.setattr(routes, "general_solution", lambda *_: pytest.fail("left the fast path"))
