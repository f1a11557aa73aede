"""What is refused as soon as a theory is defined. Its formulas are tried on draws of its prior."""

import keyword
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.numerics.piecewise import EDGES
from cobaya_gengp.physics.cosmology.expansion import THEORIES, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import Formula
from cobaya_gengp.physics.cosmology.scalar_field import START
from cobaya_gengp.physics.cosmology.solved import Definition, SolvedTheory
from cobaya_gengp.priors import Priors

DARK_ENERGY_KEYS = ("w", "f_de", "potential")
FORMULA_KEYS = (*DARK_ENERGY_KEYS, "matter")

_COSMOLOGY = ("omegam", "omk", "H0")
# The package reads these from a fit's values, or adds them to its samples.
_RESERVED = {
    *("z", "a", "phi", *_COSMOLOGY, "omegar", "ombh2", "omch2", "ombch2", "mnu", "tau", "gamma"),
    *("rdrag", "hrdrag", "thetastar", "sigma8", "S8", "ln_amplitude", "ln_lensing", "age", "Mb"),
    *(
        "mnu_shape",
        "omk_shape",
        "H0_u",
        "H0_hyper",
        "weight",
        "chi2",
        "minuslogpost",
        "minuslogprior",
    ),
}
_OTHER_MODELS = ("H", "w", "f_de", "quintessence", "y", "zero", "cubic", "prior", "all", "table")
_NARROW = 0.05  # in ln(1+z), of the panels that a sharp feature needs
_TRIAL_Z = np.array([0.0, 0.1, 0.3, 0.6, 1.0, 1.5, 2.3, 4.0, 10.0, 100.0, 1000.0])


def variables_of(key: str) -> tuple[str, ...]:
    """What the formula of this key may use, besides the theory's own parameters."""
    return ("phi", *_COSMOLOGY) if key == "potential" else ("z", "a", *_COSMOLOGY)


def is_free_name(name: str) -> bool:
    return name.lower() not in map(str.lower, (*THEORIES, *_OTHER_MODELS))


def require_free_name(name: Any) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w .+-]{0,59}", name)):
        raise InputError(f"a theory's first argument is a short name such as 'mine', not {name!r}")
    if not is_free_name(name):
        raise InputError(f"the name {name} is built in; call your theory my_{name}")


def require_one_formula(given: Collection[str]) -> None:
    if len(found := [key for key in DARK_ENERGY_KEYS if key in given]) != 1:
        but = f"not {' and '.join(found)}" if found else "such as w = -1 + w1 * z"
        raise InputError(f"give exactly one of w, f_de and potential, {but}")
    if "potential" in given and "matter" in given:
        raise InputError("a coupling to matter would change the field's equation; use f_de")


def by_parameter(key: str, given: Any, names: Collection[str] | None = None) -> dict[str, Any]:
    """Check a key whose entries go by parameter; if `names` are given, by one of those."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{key} must go by parameter, as in {{'w0': ...}}, not {given!r}")
    for name in given or ():
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise InputError(f"{name!r} cannot name a parameter; use letters and digits, as in w0")
        if names is not None and name not in names:
            raise InputError(f"{key} names {name}, which has no prior")
    return dict(given or {})


def require_known_names(formulas: Mapping[str, Formula], own: Collection[str]) -> None:
    """Each name in a formula must have a meaning, and each parameter a use."""
    for key, formula in formulas.items():
        for name in (name for name in formula.names if name not in variables_of(key)):
            if name in ("z", "a", "phi"):
                raise InputError(f"{key} cannot use {name}; it has {', '.join(variables_of(key))}")
            if name in _RESERVED:
                raise InputError(
                    f"{name} has another meaning in a fit, and a formula cannot use it; call a "
                    f"parameter of your own {name}_de"
                )
            if name not in own:
                raise InputError(
                    f"{key} uses {name}, which has no prior and is none of "
                    f"{', '.join([*variables_of(key), *own])}; mend the name, or give it a prior, "
                    f"as in --prior {name}=-1,1 or priors={{'{name}': [-1, 1]}}"
                )
    if "potential" in formulas and "phi" not in formulas["potential"].names:
        raise InputError("a potential must use phi")
    used = {name for formula in formulas.values() for name in formula.names}
    for name in own:
        if name in _RESERVED:
            raise InputError(f"{name} is no parameter of its own; give its prior to the fit")
        if name not in used and (name != START or "potential" not in formulas):
            raise InputError(f"{name} has a prior, but no formula uses it; remove that prior")


def require_arrays(theory: ExpansionModel, formulas: Mapping[str, Formula]) -> None:
    """A formula must give for an array just what it gives for each element."""
    values = _trial_values(theory, 3)
    z = _TRIAL_Z[1:5] + np.zeros((3, 1))
    variables = {**values, "z": z, "a": 1 / (1 + z), "phi": values.get(START, 0.0) + z}
    for key, formula in formulas.items():
        try:
            with np.errstate(all="ignore"):
                whole = np.broadcast_to(formula(variables), z.shape)
                each = [np.ravel(formula(_element(variables, i)))[0] for i in np.ndindex(z.shape)]
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:150]
            raise InputError(
                f"the function {key} cannot take arrays, or has a fault ({cause}); use NumPy's "
                "functions, and np.where in place of if"
            ) from None
        if not np.allclose(whole.ravel(), each, rtol=1e-7, atol=1e-12, equal_nan=True):
            raise InputError(
                f"the function {key} cannot take arrays: it must treat each element alone, with no "
                "sum or maximum over them and no random number"
            )


def with_steps(theory: ExpansionModel, definition: Definition) -> Definition:
    """See how smooth it is. To save time, each step that no parameter moves becomes an edge."""
    solved = SolvedTheory(theory, _trial_values(theory, 32), definition)
    edges, has_jumps, is_sharp = set(EDGES), False, False
    for key, curve in solved.curves.items():
        with np.errstate(all="ignore"):
            members, steps = curve.steps(_TRIAL_Z[-2])
        pieces = curve.pieces(_TRIAL_Z[-2])
        is_sharp |= bool(steps.size or (pieces.width[pieces.start < 1.5] < _NARROW).any())
        has_jumps |= key != "w" and bool(steps.size)
        for step in steps[members == 0].tolist():
            if np.count_nonzero(np.abs(steps - step) < 1e-9) == solved.count:
                edges = {x for x in edges if abs(x - step) > 0.02 or x not in EDGES[1:]} | {step}
    return Definition(definition.formulas, tuple(sorted(edges)), has_jumps, is_sharp)


def require_a_universe(theory: ExpansionModel) -> None:
    """Some part of the prior must give an expansion rate."""
    if not np.isfinite(theory.hubble(_trial_values(theory, 64), _TRIAL_Z[:2])).all(axis=-1).any():
        raise InputError(
            f"no field that starts at {START} gives today's dark energy; V must be positive and "
            f"finite there, so give {START} a value or a prior"
            if theory.is_field
            else "it gives NaN near z = 0 all over its prior; f_de and matter must be finite and "
            "not zero today, and w finite"
        )


def require_lcdm(theory: ExpansionModel) -> None:
    """At its null values it must be LCDM, whatever its other parameters are."""
    if not theory.null:
        return
    null = {p.name: p.null for p in theory.own_parameters if p.null is not None}
    values = _trial_values(theory, 16) | {name: np.full((16, 1), x) for name, x in null.items()}
    solved = theory.solved(values)
    (density,), (matter,) = (
        solved.density_series(_TRIAL_Z, 0),
        (solved.matter_series(_TRIAL_Z, 0) or [0 * _TRIAL_Z]),
    )
    miss = np.abs(density - 1) + np.abs(matter) / (1 + _TRIAL_Z) ** 3
    if (is_wrong := ~(miss < 1e-6)).any():
        where = ", ".join(f"{name} = {x:g}" for name, x in null.items()) or "its priors"
        z = _TRIAL_Z[is_wrong.any(axis=0)][0]
        how = "is NaN" if np.isnan(miss).any() else f"differs from LCDM at z = {z:g}"
        raise InputError(f"lcdm is wrong: with {where} it {how}; mend lcdm, or leave it out")


def unknown_key(key: Any) -> InputError:
    return unknown(
        "key of a theory", key, ("name", *FORMULA_KEYS, "priors", "lcdm", "label", "latex")
    )


def _trial_values(theory: ExpansionModel, count: int) -> dict[str, Array]:
    """Draws of the theory's own prior, in ordinary universes."""
    priors, rng = Priors(theory.own_parameters), np.random.default_rng(0)
    own = priors.columns(priors.from_unit(rng.random((count, len(priors.free)))))
    H0, omegam = rng.uniform([65, 0.25], [75, 0.35], (count, 2)).T[..., None]
    return {**own, "H0": H0, "omegam": omegam, "omk": np.zeros((count, 1))}


def _element(variables: Values, index: tuple[int, ...]) -> dict[str, Array]:
    row, column = index
    return {name: x[[row], column % x.shape[1], None] for name, x in variables.items()}
