import pytest

from cobaya_gengp import fit
from cobaya_gengp.report.summary import tested as with_significance

HELD = {"sigma_f": 0.3, "l_f": 0.4}


@pytest.fixture(scope="session")
def w_fit():
    data = ["desi_dr2", "union3", "planck_early"]
    return with_significance(fit(data, "se", priors=HELD, curve="w"), 0)
