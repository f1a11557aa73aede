"""The physics that the compressed CMB and BBN take for granted.

Their means and errors were found with it held fixed. With N_eff free, say, the CMB's theta_* and
densities move along a direction that the compression knows nothing of, and the error of N_eff
comes out at half its true size. Late physics may be anything: dark energy, curvature, the
neutrinos' masses, reionisation.
"""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from cobaya.parameterization import expand_info_param

from cobaya_gengp.datasets import Dataset

_N_EFF, _PER_MASSIVE_NEUTRINO = 3.044, 1.0132  # the latter at CLASS's default temperature
_CLOSE_ENOUGH = 1e-3  # as a fraction, so that the older N_eff = 3.046 passes
_FREE = "free"

# By CAMB's and CLASS's names, each setting with the values that keep it standard.
_OF_NUCLEOSYNTHESIS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("nnu", "standard_neutrino_neff", "N_eff", "Neff"), (_N_EFF,)),
    **dict.fromkeys(("TCMB", "T_cmb"), (2.7255,)),
    **dict.fromkeys(("meffsterile", "ksi_ncdm", "N_idr", "xi_idr", "Omega_idr"), (0,)),
    **dict.fromkeys(("num_nu_massless", "nu_mass_degeneracies", "omega_g", "Omega_g"), ()),
    **dict.fromkeys(("omega_ur", "Omega_ur"), ()),
    "T_ncdm": (0.71611,),
    "YHe": ("BBN",),
}
_OF_RECOMBINATION: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("nrun", "nrunrun", "alpha_s", "DM_annihilation_efficiency"), (0,)),
    **dict.fromkeys(("Omega_scf", "Omega_EDE", "fEDE", "f_idm", "Omega_dcdmdr"), (0,)),
    **dict.fromkeys(("varying_me", "varying_alpha"), (1,)),
    **dict.fromkeys(("ceff2_ur", "cvis2_ur"), (1 / 3,)),
    "recombination_model": ("Recfast",),
    "recombination": ("RECFAST", "HyRec"),
    "dark_energy_model": ("fluid", "ppf", "DarkEnergyFluid", "DarkEnergyPPF"),
}
_RECOMBINATION_PREFIXES = ("recfast_", "recomb.")


def broken_assumptions(
    data: Dataset, theory: Mapping[str, Any], params: Mapping[str, Any]
) -> Iterator[str]:
    """The settings, among a theory's `extra_args` and the run's `params`, that `data` forbid."""
    settings = _settings(theory, params)
    massive = [settings.get("N_ncdm", 0), settings.get("deg_ncdm", 1)]
    is_counted = all(isinstance(number, Real) for number in massive)
    massless = (_N_EFF - _PER_MASSIVE_NEUTRINO * massive[0] * massive[1],) if is_counted else ()
    standard = _OF_NUCLEOSYNTHESIS | {"N_ur": massless}
    if "thetastar" in data.quantities or data.family == "planck":
        standard |= _OF_RECOMBINATION
        standard |= {n: () for n in settings if n.lower().startswith(_RECOMBINATION_PREFIXES)}
    for name, value in settings.items():
        if name in standard and not any(_is_same(name, value, usual) for usual in standard[name]):
            yield f"{name} free" if value is _FREE else f"{name} = {value}"


def _settings(theory: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """All that the run gives the theory, under the theory's own names."""
    settings = dict(theory.get("extra_args") or {})
    for name, given in params.items():
        param = expand_info_param(given)
        if "prior" in param or "value" in param:
            value = param.get("value")
            own_name = (theory.get("renames") or {}).get(name, name)
            settings[own_name] = value if isinstance(value, Real) else _FREE
    return {name: value for name, value in settings.items() if value is not None}


def _is_same(name: str, value: Any, usual: Any) -> bool:
    if isinstance(value, Real) and isinstance(usual, Real):
        scale = _N_EFF if name == "N_ur" else usual  # that is a part of N_eff
        return abs(float(value) - float(usual)) <= _CLOSE_ENOUGH * float(scale)
    return str(value).lower() == str(usual).lower()
