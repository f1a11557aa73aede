"""Growth rates, distances, E(z), forecasts and tables in memory. The numbers are made up."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest
from astropy import table, units
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given, settings
from hypothesis import strategies as st

from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.errors import InputError

GROWTH, SIRENS = "0.2 0.45 0.05\n0.8 0.43 0.04\n", "0.2 980 50\n0.8 5000 400\n"
RATIOS, ANGULAR = "0.2 1.1 0.02\n0.8 1.55 0.1\n", "0.2 680 50\n0.8 1550 200\n"


@pytest.mark.parametrize(
    ("header", "rows", "keys", "kind", "quantity"),
    [
        ("z fs8 e_fs8\n", GROWTH, {}, "growth", "f_sigma8"),
        ("# z fσ₈ σ\n", GROWTH, {}, "growth", "f_sigma8"),
        ("z $f\\sigma_8(z)$ sigma_fsigma8\n", GROWTH, {}, "growth", "f_sigma8"),
        ("", GROWTH, {"kind": "growth"}, "growth", "f_sigma8"),
        ("z D_L[Mpc] err[Mpc]\n", SIRENS, {}, "distance", "D_L"),
        ("redshift luminosity_distance sigma_dL\n", SIRENS, {}, "distance", "D_L"),
        ("", SIRENS, {"columns": "z,D_L,error"}, "distance", "D_L"),
        ("z a b\n", ANGULAR, {"columns": {"D_A": "a", "error": "b"}}, "distance", "D_A"),
        ("z H/H0 error\n", RATIOS, {}, "expansion", "E"),
        ("# z E(z) dE\n", RATIOS, {}, "expansion", "E"),
    ],
)
def test_columns_are_known_by_their_names(read, header, rows, keys, kind, quantity):
    data = read(header + rows, **keys)
    assert (data.kind, data.quantities) == (kind, (quantity,) * 2)
    np.testing.assert_allclose(
        np.c_[data.z, data.values, data.errors], np.loadtxt(rows.split("\n"))
    )


def test_gigaparsecs_are_converted_with_the_matrix(read):
    data = read("z,D_L (Gpc)\n0.2,0.98\n0.8,5\n", "0.0025 0.01\n0.01 0.16\n")
    np.testing.assert_allclose(data.values, [980, 5000])
    np.testing.assert_allclose(data.cov, [[2500, 1e4], [1e4, 16e4]])
    assert read("z,D_L [Gpc],err [Mpc]\n0.2,0.98,50\n").errors == pytest.approx(50)


def test_sources_follow_their_rows(read):
    data = read("z,z_s,type,value,err\n0.6,1.4,D_dt,4600,200\n0.3,,D_A,920,90\n0.3,1,Ddt,1900,99\n")
    assert data.quantities == ("D_A", "D_dt", "D_dt")
    assert data.extra["z_source"].tolist() == [0, 1, 1.4]


def test_a_fiducial_omegam_gives_astropys_product(read):
    data = read("z,fs8,err,Om_fid\n1.2,0.4,0.05,0.25\n0.05,0.4,0.05,\n")
    fiducial = FlatLambdaCDM(67, 0.25)
    expected = (fiducial.H(1.2) * fiducial.angular_diameter_distance(1.2)).to_value("km/s")
    np.testing.assert_allclose(data.extra["fiducial_H_DA"], [0, expected], rtol=1e-7)


def test_growth_rates_stay_in_a_bao_table_or_stand_alone(read):
    rows, cov = "0.7 17.9 DM_over_rs\n0.7 0.47 fs8\n", "0.09 0.006\n0.006 0.0016\n"
    both, growth = read(rows, cov), read(rows, cov, quantities="f_sigma8")
    assert (both.kind, both.quantities, both.cov[0, 1]) == (
        "bao",
        ("DM_over_rs", "f_sigma8"),
        0.006,
    )
    assert (growth.kind, growth.errors[0]) == ("growth", pytest.approx(0.04))


def test_rho_joins_the_two_distances_of_a_row(read):
    data = read("z,DV/rd,err,DM/rd,err,DH/rd,err,r_MH\n0.3,8,0.1,,,,,\n0.6,,,15,0.2,21,0.5,-0.4\n")
    np.testing.assert_allclose(data.cov, [[0.01, 0, 0], [0, 0.25, -0.04], [0, -0.04, 0.04]])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("z D_dt err\n0.5 3000 200\n", {}, "needs the redshift of each source"),
        ("z z_source D_dt err\n0.5 0.4 3000 200\n", {}, "row 1.*behind its lens"),
        ("z D_L err\n0.2 0.98 0.05\n", {}, "D_L in Mpc is needed"),
        ("z D_M err\n0.5 13.6 0.1\n", {}, "D_M in Mpc is needed"),
        ("z DM err\n0.01 33.2 0.1\n0.015 34.1 0.1\n", {}, "mu: DM.*distance modulus"),
        ("z,D_L [Mpc/h],err\n0.1,322,20\n", {"columns": "z,D_L,error"}, "units of 1/h"),
        ("z,D_A (h^-1 Mpc),err\n0.1,266,20\n", {"columns": "z,D_A,error"}, "units of 1/h"),
        ("z,sigma_DA/DA,sigma_H/H\n0.7,0.01,0.02\n", {}, "a table each; or set `kind: bao`"),
        ("z H a b\n0.5 90 3 4\n", {"columns": "z,H,error,error_percent"}, "both `error` and"),
        ("z E err\n0.2 77 25\n", {}, "E = H/H0 is needed"),
        ("z fs8 err\n" + GROWTH + "1 -99 0.1\n", {}, "row 3.*f sigma8 is needed"),
        ("z fs8 err HdA_fid\n0.5 0.45 0.1 0.38\n", {}, "in km/s"),
        (SIRENS, {"kind": "distance"}, "needs a quantity"),
        ("z,DM/rd,err,DH/rd,err,rho\n0.6,15,0.2,21,0.5,-1.4\n", {}, "between -1 and 1"),
        ("z mu err\n0.002 29.7 0.1\n0.1 38.3 0.1\n", {}, "1 of the rows below z = 0.01.*z_min"),
        ("z,sigma_H\n0.5,3\n", {}, "no column of measured values.*gengp mock"),
        ("z,error\n0.5,3\n", {}, "no values; for a forecast, name the quantity"),
        ("z,D_L_err_pct,other\n0.5,3,2\n", {}, "but for column 'other'"),
        ("z,sigma_H/H\n0.5,3\n", {}, "3 is no fraction"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


ROWS = "0.2 77 4 9\n0.9 118 8 7\n"
LATEX = "\\tablehead{Redshift & H & err \\\\ $z$ & (km/s/Mpc) & (km/s/Mpc)}\\startdata\n"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("#CC z H err n\n" + ROWS, {}),
        ("z H +/- n\n" + ROWS, {}),
        ("z H +/- n\n" + ROWS, {"columns": "H=H,error=+/-"}),
        ("z H(z) and its error, in a year\n" + ROWS, {"columns": "z,H,error"}),
        ("1:z 2:H 3:err 4:n\n" + ROWS, {"columns": "z,H,error"}),
        ("2024 compilation of H\n" + ROWS, {"columns": "z,H,error"}),
        ("z H\n" + ROWS, {"columns": "z,H,error"}),
        (LATEX + "0.2 & 77 & 4 \\\\\n0.9 & 118 & 8 \\\\\n", {}),
        ("z H err n\n-9 -9 -9 -9\n0.01 n/a 0 1\n0.02 70\n" + ROWS, {"z_min": 0.1}),
        ("z H err n\n" + ROWS + "1089 nan inf 1\n", {"z_max": "3"}),
        ("z H err n\n" + ROWS + "0.5 ? ? 1\n", {"drop": "0.5"}),
    ],
)
def test_headers_and_cut_rows_never_stand_in_the_way(read, text, keys):
    data = read(text, **keys)
    assert np.c_[data.z, data.values, data.errors].tolist() == [[0.2, 77, 4], [0.9, 118, 8]]


WORDS = [
    "z",
    "redshift",
    "H",
    "mu",
    "err",
    "+/-",
    "sigma",
    "(68%)",
    "[km/s/Mpc]",
    "OHD",
    "DM/rd",
    "rho",
    "fs8",
    "quantity",
    "name",
    "and",
]
JUNK = ["nan", "n/a", "-9", "0", "--", "inf", "?"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "#", "# "]),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6),
    st.lists(st.sampled_from(JUNK), min_size=1, max_size=5),
    st.sampled_from(" ,\t"),
)
def test_roles_and_a_cut_outrank_any_header_and_row(tmp_path_factory, tag, header, junk, separator):
    rows = [["0.2", "77", "4"], ["0.01", *junk], ["0.5", "90", "5"], ["0.9", "118", "8"]]
    path = tmp_path_factory.getbasetemp() / "any_header.txt"
    path.write_text(tag + "\n".join(map(separator.join, [header, *rows])))
    (data,) = load_data({"path": path, "columns": "z,H,error", "z_min": 0.1})
    assert (data.values.tolist(), data.errors.tolist()) == ([77, 90, 118], [4, 5, 8])


def test_a_compressed_table_of_snana(tmp_path):
    text = "VARNAMES: CID zHD MU MUERR\nSN: x1 0.03 35.6 0.12\nSN: x2 0.4 41.7 0.15\n"
    (tmp_path / "sn.FITRES.gz").write_bytes(gzip.compress(text.encode()))
    (data,) = load_data(tmp_path / "sn.FITRES.gz")
    assert (data.kind, data.z.tolist(), data.errors.tolist()) == ("sn", [0.03, 0.4], [0.12, 0.15])


def test_a_short_row_is_not_cut_by_a_number_that_has_slipped(read):
    with pytest.raises(InputError, match="row 2 .* 3 cells"):
        read("name z mu err\na 0.1 38.3 0.1\n0.2 40 0.1\nc 0.3 41 0.1\n", z_max=1)


def test_an_inverse_is_inverted_before_it_is_cut(read):
    cov = np.array([[16.0, 8], [8, 64]])
    inverse = "\n".join(" ".join(map(str, row)) for row in np.linalg.inv(cov))
    assert read("0.2 77\n0.9 118\n", inverse, inverse=True, z_min=0.5).errors == pytest.approx(8)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2)])
def test_compressed_files(tmp_path, suffix, module):
    entry = {key: tmp_path / f"{key}.{suffix}" for key in ("path", "cov")}
    entry["path"].write_bytes(packed := module.compress(b"z H\n0.2 77\n"))
    entry["cov"].write_bytes(module.compress(b"16\n"))
    (data,) = load_data(entry)
    assert (data.values[0], data.errors[0]) == (77, 4)
    entry["path"].write_bytes(packed[:-9])
    with pytest.raises(InputError, match="cannot read"):
        load_data(entry)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.05, 2), min_size=1, max_size=6, unique=True))
def test_tables_in_memory_keep_every_digit(redshifts):
    z = np.array(redshifts)
    columns = {"z": z, "D_L": 5000 * z, "error": 333 * z}
    expected = Dataset.from_arrays(*columns.values(), kind="distance", quantities="D_L")
    frame = pd.DataFrame(columns | {"event": "a"})
    for source in (frame, frame.set_index("z"), table.Table(columns)):
        (data,) = load_data(source)
        assert (data.checksum, data.values.tolist()) == (expected.checksum, sorted(5000 * z))


def test_tables_in_memory_take_units_keys_and_arrays():
    source = table.QTable({"z": [0.2, 0.8, 1.0], "d": [0.98, 5, np.nan] * units.Gpc})
    keys = {"columns": {"D_L": "d"}, "cov": np.diag([0.01, 0.04, 1]), "z_max": 0.9}
    (data,) = load_data({"data": source, "name": "sirens", "drift": "power", **keys})
    assert (data.name, data.label, data.drift) == ("sirens", "sirens", "power")
    np.testing.assert_allclose([data.values, data.errors], [[980, 5000], [100, 200]])
    with pytest.raises(InputError, match="row 2, column 'H'"):
        load_data(pd.DataFrame({"z": [0.1, 0.2], "H": [70, None], "err": 5}))


@pytest.mark.parametrize(
    ("text", "keys", "quantities", "errors"),
    [
        ("z,sigma_H\n0.5,3\n", {}, "H", [3]),
        ("z,H_err (%)\n0.5,3\n", {}, "H", [6]),
        ("z,sigma_H/H\n0.5,0.03\n", {}, "H", [6]),
        ("z,fs8_err\n0.5,3%\n", {}, "f_sigma8", [6]),
        ("z,sigma_DL [Gpc]\n0.5,0.1\n", {}, "D_L", [100]),
        ("z,z_source,D_dt_err_pct\n0.5,2,3\n", {}, "D_dt", [6]),
        ("z,mu_err_percent\n0.5,1\n", {}, "mu", [0.0217147]),  # 5 / ln 10 times 1%
        ("0.5 3\n", {"columns": "z,error_percent", "kind": "expansion"}, "E", [6]),
        ("z error\n0.5 30\n", {"quantities": "D_A"}, "D_A", [30]),
        ("z,quantity,error\n0.5,DM/rd,1%\n0.5,DH/rd,0.3\n", {}, "DH_over_rs DM_over_rs", [0.3, 2]),
        (
            "z,sigma_DA/DA,sigma_H/H\n0.5,0.01,0.02\n",
            {"kind": "bao"},
            "DH_over_rs DM_over_rs",
            [4, 2],
        ),
        ("z,DA_rd_err\n0.5,0.1\n", {}, "DM_over_rs", [0.15]),
        ("z,DM_err_pct,DH_rd_err\n0.5,1,0.3\n", {}, "DH_over_rs DM_over_rs", [0.3, 2]),
    ],
)
def test_a_forecast_takes_its_errors_from_the_truth(tmp_path, text, keys, quantities, errors):
    (tmp_path / "survey").write_text(text)
    (planned,) = load_data({"path": tmp_path / "survey", **keys}, forecasts=True)
    data = planned.with_truth(np.full(len(planned), 200.0))
    assert (planned.is_forecast, data.is_forecast) == (True, False)
    assert data.quantities == tuple(quantities.split())
    np.testing.assert_allclose(data.errors, errors, rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "columns", "error"),
    [
        ("z,D_L,err (%)\n0.1,460,5\n", "z,D_L,error", 23),
        ("z,D_L,sigma_DL/DL\n0.1,460,0.05\n", "error=sigma_DL/DL", 23),
        ("z,D_L [Gpc],rel_err\n0.1,0.46,0.05\n", "error=rel_err", 23),
        ("z,D_L,a\n0.1,460,5\n", "error_percent=a", 23),
        ("0.1 460 5\n", "z,D_L,error_percent", 23),
        ("z,D_L,err_uncorrelated\n0.1,460,5\n", "z,D_L,error", 5),
        ("z,D_L,err 68% CL\n0.1,460,5\n", "z,D_L,error", 5),
    ],
)
def test_relative_errors_of_measured_values(read, text, columns, error):
    assert read(text, columns=columns).errors == pytest.approx(error)


def test_the_advice_for_rows_that_we_cannot_fit_works(read):
    """The layout of SDSS DR12, whose D_M is in Mpc although its label says otherwise."""
    rows = "0.4 1550 DM_over_rs\n0.4 82 bao_Hz_rs\n0.4 0.49 f_sigma8\n"
    cov = "500 0 0\n0 4 0\n0 0 0.0025\n"
    with pytest.raises(InputError, match=r"`quantities: \[f_sigma8\]`"):
        read(rows, cov)
    assert read(rows, cov, quantities="[f_sigma8]").errors == pytest.approx(0.05)


def test_tables_in_memory_get_a_name_each():
    frames = [pd.DataFrame({"z": [z], "H": [70 + 40 * z], "error": [5]}) for z in (0.1, 0.5, 0.9)]
    datasets = load_data([*frames[:2], {"data": frames[2], "label": "Mine"}])
    assert [data.name for data in datasets] == ["table", "table_2", "table_3"]
    assert [data.label for data in datasets] == ["table", "table_2", "Mine"]
