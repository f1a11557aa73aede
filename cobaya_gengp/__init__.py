"""Gaussian-process reconstruction of H(z) and of dark energy, as a Cobaya plugin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Editors and type checkers read these imports; at run time `__getattr__` makes them.
if TYPE_CHECKING:
    from cobaya_gengp.api.comparison import compare as compare
    from cobaya_gengp.api.direct import fit as fit
    from cobaya_gengp.api.reconstruction import Reconstruction as Reconstruction
    from cobaya_gengp.api.stored import load_chain as load_chain
    from cobaya_gengp.api.stored import load_fit as load_fit
    from cobaya_gengp.datasets import Dataset as Dataset
    from cobaya_gengp.datasets import load_data as load_data
    from cobaya_gengp.errors import AccuracyError as AccuracyError
    from cobaya_gengp.errors import InputError as InputError
    from cobaya_gengp.gp.kernels import Kernel as Kernel
    from cobaya_gengp.physics.cosmology.theory import Theory as Theory
    from cobaya_gengp.physics.measurement import Measurement as Measurement
    from cobaya_gengp.plugin.components.camb import CAMB as CAMB
    from cobaya_gengp.plugin.components.gaussian import CC as CC
    from cobaya_gengp.plugin.components.gaussian import CMB as CMB
    from cobaya_gengp.plugin.components.gaussian import DESI as DESI
    from cobaya_gengp.plugin.components.gaussian import Table as Table
    from cobaya_gengp.plugin.components.gp import GP as GP
    from cobaya_gengp.plugin.components.gp_background import GPBackground as GPBackground
    from cobaya_gengp.plugin.components.gp_background import GPPrior as GPPrior
    from cobaya_gengp.plugin.components.nautilus import Nautilus as Nautilus
    from cobaya_gengp.plugin.components.parametric import CPL as CPL
    from cobaya_gengp.plugin.components.parametric import LCDM as LCDM
    from cobaya_gengp.plugin.components.parametric import WCDM as WCDM
    from cobaya_gengp.plugin.components.parametric import DarkEnergy as DarkEnergy
    from cobaya_gengp.plugin.components.parametric import Pade as Pade
    from cobaya_gengp.studies.calibration import calibrate as calibrate
    from cobaya_gengp.studies.mocks import mock as mock

__version__ = "0.4.0"

# Resolved on first use: a sampler must not pay for matplotlib, nor `gengp --help` for Cobaya.
_HOMES = {
    "GP": "plugin.components.gp",
    "GPBackground": "plugin.components.gp_background",
    "GPPrior": "plugin.components.gp_background",
    "CAMB": "plugin.components.camb",
    "CC": "plugin.components.gaussian",
    "DESI": "plugin.components.gaussian",
    "CMB": "plugin.components.gaussian",
    "Table": "plugin.components.gaussian",
    "LCDM": "plugin.components.parametric",
    "WCDM": "plugin.components.parametric",
    "CPL": "plugin.components.parametric",
    "Pade": "plugin.components.parametric",
    "DarkEnergy": "plugin.components.parametric",
    "Nautilus": "plugin.components.nautilus",
    "Dataset": "datasets",
    "load_data": "datasets",
    "Measurement": "physics.measurement",
    "Kernel": "gp.kernels",
    "Theory": "physics.cosmology.theories",
    "InputError": "errors",
    "AccuracyError": "errors",
    "Reconstruction": "api.reconstruction",
    "fit": "api.direct",
    "load_chain": "api.stored",
    "load_fit": "api.stored",
    "compare": "api.comparison",
    "calibrate": "studies.calibration",
    "mock": "studies.mocks",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"cobaya_gengp has no {name!r}; it has {', '.join(_HOMES)}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
