"""Columns that change the result are used or asked about, and the advice works when followed."""

import re

import numpy as np
import pytest
import yaml

from cobaya_gengp import load_data
from cobaya_gengp.errors import InputError


def advice(read, table, **keys):
    """The keys that a refusal offers, one choice in each."""
    with pytest.raises(InputError) as refusal:
        read(table, **keys)
    return [yaml.safe_load(text) for text in re.findall(r"`(\w+: [^`]+)`", str(refusal.value))]


GROWTH = "z,fs8,fs8_err,{}\n0.2,0.45,0.05,0.26\n0.9,0.42,0.04,0.31\n"


@pytest.mark.parametrize("name", ["omega_fid", "Omega_fid", "Om_fid", "fiducial Omega_m"])
def test_a_fiducial_density_is_used(read, name):
    expected = read(GROWTH.format("fiducial_omegam"))
    assert read(GROWTH.format(name)).checksum == expected.checksum and expected.extra


@pytest.mark.parametrize("name", ["Omega_m", "Om0", r"$\Omega_m$", "Ωm"])
def test_a_density_that_may_be_fiducial_is_asked_about(read, name):
    table = GROWTH.format(name)
    used, ignored = (read(table, **keys) for keys in advice(read, table))
    assert used.checksum == read(GROWTH.format("omega_fid")).checksum
    assert not ignored.extra and ignored.errors == pytest.approx([0.05, 0.04])


@pytest.mark.parametrize(
    "table",
    [
        'z,fs8,error,Fiducial cosmology\n0.2,0.45,0.05,"(0.3, 0, 0.8)"\n',
        "z,H,error,rd_fid\n0.4,82,2,147.8\n",
        "z,quantity,value,error,rho\n0.5,DM_over_rs,13,0.2,-0.4\n0.5,DH_over_rs,22,0.4,-0.4\n",
    ],
)
def test_other_columns_that_matter_are_ignored_only_on_request(read, table):
    (keys,) = advice(read, table)
    assert len(read(table, **keys)) == table.count("\n") - 1


@pytest.mark.parametrize(
    ("table", "first", "second"),
    [
        ("z,H,H_err,fs8,fs8_err\n0.4,82,2,0.48,0.04", ("H", 82, 2), ("f_sigma8", 0.48, 0.04)),
        ("z,H,fs8\n0.4,82±2,0.48±0.04", ("H", 82, 2), ("f_sigma8", 0.48, 0.04)),
        ("z,H,e_H,H_M11,e_H_M11\n0.4,82,9,88,11", ("H", 82, 9), ("H", 88, 11)),
        ("z,H,sigma_H,D_A,sigma_DA\n0.4,82,2,1100,30", ("H", 82, 2), ("D_A", 1100, 30)),
        (
            "z_l,z_s,D_dt,D_dt_err,D_d,D_d_err\n0.5,1.7,2900,150,1250,140",
            ("D_dt", 2900, 150),
            ("D_A", 1250, 140),
        ),
    ],
)
def test_of_two_measurements_the_user_chooses(read, table, first, second):
    chosen = [read(table, **keys) for keys in advice(read, table)]
    assert [(d.quantities[0], d.values[0], d.errors[0]) for d in chosen] == [first, second]


def test_growth_rates_beside_wide_bao_are_asked_about_and_keep_their_fiducial(read):
    table = "z,DM/rd,DM_err,fs8,fs8_err,omega_fid\n0.5,13.4,0.2,0.46,0.04,0.31\n"
    both, alone = (read(table, **keys) for keys in advice(read, table))
    assert both.quantities == ("DM_over_rs", "f_sigma8") and alone.quantities == ("DM_over_rs",)
    assert list(both.extra["fiducial_H_DA"] > 0) == [False, True]
    with pytest.raises(InputError, match="'Om' may be the cosmology"):
        read(table.replace("omega_fid", "Om"), quantities="DM_over_rs,f_sigma8")


@pytest.mark.parametrize(
    "table",
    [
        "z,mu,mu_err,mB,mB_err,x1,x1_err,E_BV,E_BV_err\n0.1,38.3,0.1,19,0.05,0,0.2,0.1,0.01",
        "z,z_err,H,error,err_stat,err_sys,H_model,age,age_err\n0.4,0.01,82,5,3,4,84,8,1",
        "z,H,error,Omega_m\n0.4,82,5,0.3",
    ],
)
def test_columns_that_change_nothing_are_let_be(read, table):
    assert len(read(table)) == 1


def test_a_bare_dm_is_asked_about(read):
    table = "z,DM,e_DM\n0.04,{},{}\n0.08,{},{}\n"
    moduli, distances = table.format(36.2, 0.2, 37.8, 0.2), table.format(180, 40, 330, 50)
    as_moduli, as_distances = advice(read, distances)
    assert advice(read, moduli, kind="sn") == [as_moduli, as_distances]
    assert advice(read, distances, columns={"z": "z"}) == [as_moduli, as_distances]
    assert read(moduli, **as_moduli).kind == "sn"
    for spelt in ("D_M", "DM [Mpc]"):
        plain = read(distances.replace(",DM", f",{spelt}"))
        assert plain.checksum == read(distances, **as_distances).checksum


@pytest.mark.parametrize("header", ["#red f f_error\n", "z f err\n", "# at rate error\n", ""])
def test_the_growth_rate_f_is_not_taken_for_f_sigma8(read, header):
    with pytest.raises(InputError, match="growth rate f, which is not f sigma8"):
        read(header + "0.2 0.6 0.07\n0.6 0.76 0.08\n1.0 0.88 0.1\n", kind="growth")


def test_unnamed_published_growth_rates_pass(read):
    (gold,) = load_data("gold2018")
    rows = [f"{z} {y} {e}\n" for z, y, e in zip(gold.z, gold.values, gold.errors, strict=True)]
    assert len(read("".join(rows), kind="growth")) == 22
    assert all(len(read(row, kind="growth")) == 1 for row in rows)


def test_angles_and_residuals_are_told_how_to_be_converted(read):
    with pytest.raises(InputError, match=r"180 / \(pi theta\) in a column DM_over_rs"):
        read("z,theta_BAO,error\n0.3,7.0,0.2\n")
    assert read("z,theta_BAO,DM_over_rs,error\n0.3,7.0,8.19,0.23\n").values == [8.19]
    table = "VARNAMES: ROW zHD MUDIF MUDIFERR MUREF{}\nROW: 1 0.2 0.01 0.02 39.96{}\n"
    with pytest.raises(InputError, match=r"MUREF \+ MUDIF in a column mu"):
        read(table.format("", ""))
    assert read(table.format(" mu mu_err", " 39.97 0.02")).errors == [0.02]


def test_lower_and_upper_are_errors_unless_they_are_the_ends_of_intervals(read):
    table = "z,D_L,D_L_lower,D_L_upper\n0.1,460,{}\n0.2,990,{}\n0.3,1500,{}\n"
    data = read(table.format("-90,110", "-200,300", "-400,500"), asymmetric="mean")
    assert data.errors == pytest.approx([100, 250, 450])
    with pytest.raises(InputError, match="ends of intervals"):
        read(table.format("460,570", "790,1290", "1100,1400"), asymmetric="mean")


@pytest.mark.parametrize("mark", ["", "#", "# ", "## "])
@pytest.mark.parametrize("tag", ["SN: ", ""])
def test_snana_s_header_may_be_commented_out(read, mark, tag):
    rows = f"{tag}11 0.05 0.001 36.7 0.12\n{tag}12 0.31 0.001 41.0 0.15\n"
    data = read(f"# a fit\n{mark}VARNAMES: CID zHD zHDERR MU MUERR\n{rows}")
    assert np.array_equal([data.z, data.values], [[0.05, 0.31], [36.7, 41.0]])


def test_a_journal_s_table_is_read_with_its_units(read, tmp_path):
    from astropy import table, units

    columns = {"z": [0.2, 0.6], "DL": [1.0, 3.5] * units.Gpc, "e_DL": [40.0, 150.0] * units.Mpc}
    table.Table(columns).write(tmp_path / "made", format="ascii.mrt")
    text = (tmp_path / "made").read_text()
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n") + " \r\n\r\n"):
        data = read(saved)
        assert [*data.values, *data.errors] == pytest.approx([1000, 3500, 40, 150])
    with pytest.raises(InputError, match="no rows"):
        read(text[: text.index("Bytes")])


def test_angular_distances_can_be_chosen_by_their_own_name(read, tmp_path):
    table = "0.5 8.9 0.2 DA_over_rs\n0.5 22 0.4 DH_over_rs\n"
    assert read(table, quantities="DA_over_rs").values == pytest.approx([13.35])
    (tmp_path / "plan").write_text("0.4 2 3\n")
    entry = {"columns": "z,error_percent,skip", "quantities": "DA_over_rs"}
    (plan,) = load_data({"path": tmp_path / "plan", **entry}, forecasts=True)
    assert plan.with_truth([11.0]).errors == pytest.approx([0.22])


def test_a_forecast_may_have_decimal_commas(tmp_path):
    (tmp_path / "plan").write_text("z;D_L_error_percent\n0,2;2,5\n1;4\n")
    (plan,) = load_data(tmp_path / "plan", forecasts=True)
    assert plan.with_truth([1000, 6600]).errors == pytest.approx([25, 264])
