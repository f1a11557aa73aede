import numpy as np
import pytest
from cobaya import get_model
from cobaya.component import get_component_class

from cobaya_gengp import CC
from cobaya_gengp.datasets import check_independent
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.checks import check_run
from cobaya_gengp.plugin.runs.stock_data import counted_data, overlapping_data, stock_data


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("bao.desi_dr2", None, ["desi_dr2"]),
        ("bao.desi_dr2.desi_bao_all", {"speed": 1}, ["desi_dr2"]),
        ("mine", {"class": "bao.desi_2024_bao_all"}, ["desi_dr1"]),
        ("sn.union3", {"dataset_params": {}}, ["union3"]),
        ("sn.union3", {"use_abs_mag": True}, []),
        ("bao.desi_dr2", {"rs_fid": 147}, []),
        ("bao.desi_dr2.desi_bao_lya", None, []),
        ("sn.pantheon", None, []),
        ("no.such_likelihood", None, []),
        ("function", "lambda x: x", []),
    ],
)
def test_equivalents(name, options, expected):
    assert [data.name for data in stock_data(name, options)] == expected


@pytest.mark.parametrize(
    ("stock", "ours"),
    [
        ("pantheonplus",) * 2,
        ("pantheonplusshoes", "pantheonplus_shoes"),
        ("desdovekie", "des_dovekie"),
    ],
)
def test_installed_equivalents(stock, ours, packages_path):
    assert [data.name for data in stock_data(f"sn.{stock}", None)] == [ours]


@pytest.mark.parametrize("riess", ["H0.riess2018a", "H0.riess2020", "H0.riess2020Mb"])
def test_shoes_holds_the_measurements_of_riess(riess, packages_path):
    def check(*entries):
        check_independent(data for entry in entries for data in counted_data(*entry))

    for shoes in (
        ("sn.pantheonplusshoes", None),
        ("cobaya_gengp.GP", {"data": "pantheonplus_shoes"}),
    ):
        with pytest.raises(InputError, match="SH0ES.*twice"):
            check(shoes, (riess, None))
        check(shoes, ("H0.freedman2020", None))
    check(("cobaya_gengp.GP", {"data": "pantheonplus"}), (riess, None))


def test_the_compressed_cmb_holds_plancks_likelihoods():
    planck = ["planck_2018_highl_plik.TTTEEE_lite_native", "planck_2018_lowl.TT"]
    planck += ["planck_2018_lensing.native", "planck_NPIPE_highl_CamSpec.TT"]
    check_run({"likelihood": dict.fromkeys(planck[:3]) | {"cobaya_gengp.CMB": {"data": "bbn"}}})
    for name in planck:
        with pytest.raises(InputError, match=f"{name} .*twice"):
            check_run(
                {"likelihood": {name: None, "cobaya_gengp.CMB": {"data": "planck_early_desi"}}}
            )


def test_stored_options_are_still_recognised(packages_path):
    info = {"theory": {"cobaya_gengp.LCDM": None}, "params": {"rdrag": 147}}
    info["likelihood"] = {"bao.desi_dr2": None, "sn.union3": None, "cobaya_gengp.CC": None}
    stored = get_model(info, packages_path=packages_path).info()["likelihood"]
    names = [(stock_data(*entry) or overlapping_data(*entry))[0].name for entry in stored.items()]
    assert names == ["desi_dr2", "union3", "cc32"]


@pytest.mark.parametrize("options", [CC, {"external": CC}, {"class": "cobaya_gengp.CC"}])
def test_ours_under_another_name(options):
    assert [data.name for data in overlapping_data("mine", options)] == ["cc32"]


@pytest.mark.parametrize(
    "name",
    [
        f"desi_dr2.desi_bao_{x}"
        for x in ("bgs", "lrg1", "lrg2", "lrg3pluselg1", "elg2", "qso", "lya")
    ]
    + [f"desi_2024_bao_{x}_z1" for x in ("bgs", "lrg", "lrgpluselg", "qso")]
    + [f"desi_2024_bao_{x}" for x in ("lrg_z2", "elg_z2", "lya")],
)
def test_each_desi_tracer_overlaps_its_own_rows(name, packages_path):
    stock = get_component_class(f"bao.{name}", "likelihood")(packages_path=packages_path)
    (rows,) = overlapping_data(f"bao.{name}", None)
    np.testing.assert_allclose(np.sort(rows.values), np.sort(stock.data["value"]), rtol=1e-3)
