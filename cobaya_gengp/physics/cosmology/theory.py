"""A theory of dark energy from a user's formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Normal, Parameter, Role
from cobaya_gengp.physics.cosmology import theory_checks as checks
from cobaya_gengp.physics.cosmology.expansion import SEARCH_GRID, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import SavedFormula, TextFormula, formula_of
from cobaya_gengp.physics.cosmology.solved import Definition, SolvedTheory
from cobaya_gengp.priors import Priors

GivenFormula = str | float | Callable[..., Any] | None

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Sigma Phi Omega"
)


class Theory(ExpansionModel):
    """Your own theory of dark energy, from its equation of state, its density or its potential.

    It goes wherever the name of a built-in theory does. Give one of `w`, `f_de` and `potential`.
    A formula is text, or a Python function of arrays that takes by name what it needs: ``z``,
    ``a``, ``omegam``, ``omk``, ``H0`` and its own parameters. A potential takes ``phi`` in place of
    ``z`` and ``a``. Text has arithmetic, comparisons and the usual functions, by NumPy's names.

    Parameters
    ----------
    name : str
        For tables and files.
    w : str or function, optional
        The equation of state. It may have steps.
    f_de : str or function, optional
        The density, which may be negative or have steps. It is divided by its value today.
    potential : str or function, optional
        V(phi) of a canonical field, with phi in reduced Planck masses. The field starts early, at
        rest at ``phi_i``, which is 0 unless it has a prior. V is scaled to give today's ``omegam``.
    matter : str or function, optional
        For an interacting dark sector: the density of baryons and dark matter over (1+z)^3. It is
        divided by its value today. Beside it, `w` is the effective one, which says how the density
        of dark energy dilutes.
    priors : dict, optional
        Of each of its own parameters, in the forms that `fit` takes. Those of `fit` override them.
    lcdm : dict, optional
        The values at which it is LCDM, which is checked. Leave out a parameter that has no effect
        there. A significance against LCDM needs this.
    label : str, optional
        For figures and tables; by default the name.
    latex : dict, optional
        By parameter, with no dollar signs.

    Raises
    ------
    InputError
        At once, if a formula cannot be read or worked out, if a parameter has no prior or no use,
        or if `lcdm` is wrong.

    Examples
    --------
    >>> priors, null = {"w0": [-3, 1], "w1": [-3, 2]}, {"w0": -1, "w1": 0}
    >>> mine = gengp.Theory("mine", w="w0 + w1 * a * (1 - a)", priors=priors, lcdm=null)
    >>> gengp.fit(["desi_dr2", "union3"], theory=mine).samples.fitted
    ['H0', 'omegam', 'w0', 'w1', 'rdrag']
    """

    definition: Definition

    def __init__(
        self,
        name: str,
        w: GivenFormula = None,
        *,
        f_de: GivenFormula = None,
        potential: GivenFormula = None,
        matter: GivenFormula = None,
        priors: Mapping[str, Any] | None = None,
        lcdm: Mapping[str, float] | None = None,
        label: str | None = None,
        latex: Mapping[str, str] | None = None,
    ) -> None:
        checks.require_free_name(name)
        given = {"w": w, "f_de": f_de, "potential": potential, "matter": matter}
        try:
            self._define(name, priors=priors, lcdm=lcdm, label=label, latex=latex, **given)
            checks.require_arrays(self, self.definition.formulas)
            self.definition = checks.with_steps(self, self.definition)
            checks.require_a_universe(self)
            checks.require_lcdm(self)
        except InputError as error:
            raise InputError(f"the theory {name}: {error}") from None

    @classmethod
    def _trusted(cls, name: str, steps: Mapping[str, Any] | None = None, **keys: Any) -> Theory:
        """Make one whose formulas were tried before: a built-in one, or that of a stored result."""
        theory = cls.__new__(cls)
        theory._define(name, **keys)
        if steps:
            edges = tuple(map(float, steps["edges"]))
            flags = bool(steps["has_jumps"]), bool(steps["is_sharp"])
            theory.definition = Definition(theory.definition.formulas, edges, *flags)
        return theory

    def _define(
        self,
        name: str,
        priors: Any = None,
        lcdm: Any = None,
        label: Any = None,
        latex: Any = None,
        **given: Any,
    ) -> None:
        given = {key: formula for key, formula in given.items() if formula is not None}
        checks.require_one_formula(given)
        priors = checks.by_parameter("priors", priors)
        null, latex = (checks.by_parameter(*p, priors) for p in (("lcdm", lcdm), ("latex", latex)))
        known = {key: (*checks.variables_of(key), *priors) for key in given}
        self.definition = Definition({key: formula_of(x, known[key]) for key, x in given.items()})
        checks.require_known_names(self.definition.formulas, priors)
        self.name, self.label = name, str(label or name)
        self.null = None if lcdm is None else "lcdm"
        self.own_parameters = tuple(
            _parameter(own, prior, null.get(own), latex.get(own)) for own, prior in priors.items()
        )
        self.is_field, formulas = "potential" in given, self.definition.formulas.values()
        self.has_function = not all(isinstance(formula, TextFormula) for formula in formulas)
        self.is_saved = any(isinstance(formula, SavedFormula) for formula in formulas)
        if "matter" in given:
            self.why_no_growth = (
                f"the interaction of {self.label} changes growth and lensing, which its background "
                "does not give"
            )

    def __repr__(self) -> str:
        return f"Theory({self.name!r}, {self.formulas_text})"

    @property
    def formulas_text(self) -> str:
        """Its formulas, as one line."""
        return "; ".join(f"{key} = {formula}" for key, formula in self.definition.formulas.items())

    @property
    def has_jumps(self) -> bool:  # type: ignore[override]
        """Whether H(z) has steps."""
        return self.definition.has_jumps

    @property
    def is_sharp(self) -> bool:  # type: ignore[override]
        """Whether a formula has steps, or other narrow features, at the redshifts of data."""
        return self.definition.is_sharp

    def record(self) -> dict[str, Any]:
        """Its keys as plain values. A Python function is only named."""
        own = self.own_parameters
        null = {param.name: param.null for param in own if param.null is not None}
        return {
            "name": self.name,
            **{key: formula.record for key, formula in self.definition.formulas.items()},
            "priors": Priors(own).describe(),
            "lcdm": null if self.null else None,
            "label": self.label,
            "latex": {param.name: param.latex for param in own},
        }

    def solved(self, values: Values) -> SolvedTheory:
        return SolvedTheory(self, values, self.definition)

    def hubble(self, values: Values, z: Any, order: int = 0) -> Array:
        return self.solved(values).hubble(z, order)

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        return self.solved(values).density_series(z, order)

    def _has_positive_density(self, values: Values, z_max: float) -> Any:
        """Where w or a field is undefined, the NaN reaches all that is predicted from there on."""
        return self.definition.formulas.keys().isdisjoint({"f_de", "matter"})

    def _search(self, columns: Values, z_max: float) -> Array:
        """A grid is enough: the integral of a distance finds whatever lies between its nodes."""
        if not len(columns["omegam"]):
            return np.empty(0, dtype=bool)
        z = np.expm1(np.log1p(z_max) * SEARCH_GRID)
        return np.asarray(np.isfinite(self.hubble(columns, z)).all(axis=-1))


def _parameter(name: str, given: Any, null: Any, latex: Any) -> Parameter:
    """Declare a parameter. Searches start about its value in LCDM, if its prior holds that."""
    if null is not None and (isinstance(null, bool) or not _is_number(null)):
        raise InputError(f"lcdm must give {name} a number, not {null!r}")
    null = None if null is None else float(null)
    param = Parameter(
        name, str(latex or _latex(name)), 0.0, (0, 1), role=Role.DARK_ENERGY, null=null
    )
    (prior,) = Priors([param], {name: given}).all
    low, median, high = prior.from_unit(np.array([0.01, 0.5, 0.99])).tolist()
    centre = null if null is not None and prior.low <= null <= prior.high else median
    reach = (high - low or max(abs(median), 1.0)) / 16
    default: Any = prior.low if prior.is_fixed else (prior.low, prior.high)
    if prior.distribution:
        default = prior.describe()
        if default["dist"] == "norm":
            default = Normal(prior.distribution.mean().item(), prior.distribution.std().item())
    return replace(
        param, default=default, typical=(centre - reach, centre + reach), fiducial=centre
    )


def _is_number(given: Any) -> bool:
    try:
        return math.isfinite(float(given))
    except (TypeError, ValueError):
        return False


def _latex(name: str) -> str:
    """The usual way to print a name: w0 as w_0, and phi_i with its Greek letter."""
    stem, _, index = name.partition("_")
    if not index:
        stem = name.rstrip("0123456789") or name
        index = name.removeprefix(stem)
    if stem in _GREEK.split():
        stem = "\\" + stem
    elif len(stem) > 1:
        stem = rf"\mathrm{{{stem}}}"
    return stem + (r"_\mathrm{" + index.replace("_", ",") + "}" if index else "")
