"""The keys `unit` and `velocity`, for files and for arrays."""

import numpy as np
import pytest
from astropy import table, units
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import cobaya_gengp as gengp
from cobaya_gengp.errors import InputError

C = 299792.458
IN_GPC = "z,D_L,error\n0.2,1.0,0.04\n0.6,3.5,0.15\n"
LENGTHS = st.sampled_from([units.Mpc, units.Gpc, units.lyr, units.cm])


def sirens(values, *args, **keys):
    keys |= {"kind": "distance", "quantities": "D_L"}
    return gengp.Dataset.from_arrays([0.2, 0.6], values, *args, **keys)


def test_the_advised_unit_converts_values_errors_matrix_and_scatter(read):
    with pytest.raises(InputError, match="`unit: Gpc`"):
        read(IN_GPC)
    for matrix in (None, "0.0016 0\n0 0.0225\n"):
        data = read(IN_GPC, matrix, unit="Gpc", scatter=0.03)
        assert [*data.values, data.errors[0]] == pytest.approx([1000, 3500, 50])
    assert read(IN_GPC, unit="Gpc", scatter=[0, 0.2]).scatter == {"min": 0, "max": 200}
    assert sirens([1.0, 3.5], 0.04, unit="Gpc", scatter=0.03).errors == pytest.approx([50, 50])


def test_a_unit_leaves_errors_in_per_cent_as_they_are(read):
    data = read("0.2,1.0,4\n", columns="z,D_L,error_percent", unit="Gpc")
    assert data.errors == pytest.approx([40])


def test_a_rate_may_be_an_inverse_time(read):
    data = read("z,H,error\n0.1,0.0767,0.01\n", unit="1/Gyr")
    assert data.values == pytest.approx([0.0767 * 977.792])
    assert read("z,H,error\n0.1,75,9\n", unit="km/s/Mpc").values == [75]


@pytest.mark.parametrize(
    ("header", "unit", "message"),
    [
        ("D_L", "gigs", "as astropy does"),
        ("D_L", "kg", "cannot be converted to Mpc"),
        ("D_L [Gpc]", "Mpc", "marked as Gpc"),
    ],
)
def test_a_wrong_unit_is_named(read, header, unit, message):
    with pytest.raises(InputError, match=message):
        read(IN_GPC.replace("D_L", header), unit=unit)


@given(LENGTHS, LENGTHS)
def test_arrays_are_the_same_in_any_units(of_values, of_errors):
    values, errors = [1000, 3500] * units.Mpc, ([40, 150] * units.Mpc).to(of_errors)
    for data in (
        sirens(values.to(of_values), errors),
        sirens(values.value, table.Column(errors)),
        sirens(values.to(of_errors), errors.value),
        sirens(values.to(of_values), cov=np.diag(errors**2)),
        sirens([900, 3000], errors).with_values(values.to(of_values)),
    ):
        assert [*data.values, *data.errors] == pytest.approx([1000, 3500, 40, 150])


def test_arrays_in_a_unit_of_another_quantity_are_refused():
    with pytest.raises(InputError, match="unit of error, %, cannot be converted to Mpc"):
        sirens([1000, 3500], [4, 5] * units.percent)
    with pytest.raises(InputError, match="unit of z, km / s"):
        gengp.Dataset.from_arrays([3000] * units.km / units.s, [70], [3])


def test_astropy_s_own_results_go_straight_in():
    universe, z = FlatLambdaCDM(70, 0.3), np.array([0.1, 0.5])
    data = gengp.Dataset.from_arrays(z, universe.distmod(z), 100 * units.mmag, kind="sn")
    assert [*data.values, *data.errors] == pytest.approx([*universe.distmod(z).value, 0.1, 0.1])


# Made up: an anchor as near and as precise as NGC 4258, which recedes 170 km/s too fast.
Z, D_A, ERRORS = [0.0023, 0.011, 0.024, 0.028], [7.3, 47.0, 93.0, 113.0], [0.1, 4.0, 7.0, 6.0]
MASERS = "z,D_A,error\n" + "".join(f"{z},{d},{e}\n" for z, d, e in zip(Z, D_A, ERRORS, strict=True))


@pytest.mark.parametrize("keys", [{}, {"z_min": 0.001}])
def test_a_nearby_distance_needs_a_velocity_or_a_cut(read, keys):
    with pytest.raises(InputError, match=r"row 1.*z = 0.0023.*`velocity: 300`.*`z_min: 0.01`"):
        read(MASERS, **keys)
    with pytest.raises(InputError, match="peculiar velocities"):
        gengp.Dataset.from_arrays(Z, D_A, ERRORS, kind="distance", quantities="D_A")
    assert len(read(MASERS, z_min=0.01)) == 3
    assert read(MASERS, velocity=0).errors == pytest.approx(ERRORS)


def test_the_advised_cut_clears_a_precise_distance_past_the_usual_one(read):
    precise = MASERS.replace("93.0,7.0", "93.0,1.0")
    with pytest.raises(InputError, match="`z_min: 0.03`"):
        read(precise + "0.04,160,9\n")
    assert len(read(precise + "0.04,160,9\n", z_min=0.03)) == 1


def test_masers_give_the_h0_of_a_fit_in_which_each_has_a_velocity(read):
    def chi2(H0):
        """Pesce et al. 2020's model, in which each galaxy's true redshift is a parameter."""
        true = np.linspace(1e-4, 0.05, 20000)[:, None]
        distance = C * true / H0 * (1 - 0.225 * true) / (1 + true)
        moved = C * (Z - true) / (1 + true)
        return (((distance - D_A) / ERRORS) ** 2 + (moved / 250) ** 2).min(axis=0).sum()

    best = minimize_scalar(chi2, bounds=(60, 90)).x
    error = 2 / np.sqrt((chi2(best + 2) + chi2(best - 2)) / 2 - chi2(best))
    data = read(MASERS, velocity=250)
    low, middle, high = gengp.fit(data, theory="lcdm", priors={"omegam": 0.3}).H0
    assert middle == pytest.approx(best, abs=0.2 * error)
    assert (high - low) / 2 == pytest.approx(error, rel=0.07)


def test_a_supernova_s_error_grows_by_the_usual_5_v_over_c_z_ln_10(read):
    rows = "z,mu,error\n0.002,29.7,0.1\n0.005,31.7,0.1\n"
    with pytest.raises(InputError, match="peculiar velocities"):
        read(rows)
    data = read(rows, velocity="300")
    assert data.errors == pytest.approx(np.hypot(0.1, 1500 / (C * data.z * np.log(10))), rel=3e-3)


@pytest.mark.parametrize("velocity", [-1, "fast", True, 3e5, [1, 2]])
def test_a_bad_velocity_is_named(read, velocity):
    with pytest.raises(InputError, match="`velocity` must be a speed"):
        read(MASERS, velocity=velocity)
    with pytest.raises(InputError, match="only distances and supernovae"):
        gengp.load_data({"name": "cc32", "velocity": 300})
