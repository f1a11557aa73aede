"""The options that hold a theory: `theory` of DarkEnergy, and `mean` of a GP."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from cobaya.parameterization import expand_info_param

from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.expansion import PLANCK, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import PythonFormula
from cobaya_gengp.physics.cosmology.theories import FINGERPRINT, is_definition, theory_of
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.priors import Priors


def spell_out(options: Any, key: str) -> None:
    """Replace a file, text or a Theory by all its keys, in the options that Cobaya will store.

    A chain then outlives its theory's file, and is never resumed under another formula.
    """
    run = frames.current_input()
    if not (run and is_definition(options.get(key))) or options.get("version"):
        return
    given = options.get("priors") if isinstance(options.get("priors"), Mapping) else {}
    theory = theory_of(options[key], {**_priors_in(run.get("params")), **given})
    if isinstance(theory, Theory):
        formulas = theory.definition.formulas.items()
        functions = {name: f.function for name, f in formulas if isinstance(f, PythonFormula)}
        options[key] = theory.record() | functions
        if functions:  # Cobaya stores each as `true`
            options[key][FINGERPRINT] = _fingerprint(theory)


def stored_theory(stored: Any, given: Any = None) -> ExpansionModel:
    """The theory of a stored run. Cobaya keeps no Python function, so that must be `given`."""
    if not (isinstance(stored, Mapping) and any(value is True for value in stored.values())):
        return theory_of(stored)
    if given is None:
        raise InputError(
            f"the theory {stored['name']} is a Python function, which a chain does not hold; read "
            "it with load_chain(prefix, theory=...), and save that for a report"
        )
    theory = theory_of(given)
    if theory.name != stored["name"] or {*theory.parameters[2:]} != {*stored["priors"]}:
        raise InputError(
            f"this run has the theory {stored['name']}, with {', '.join(stored['priors'])}"
        )
    if not np.allclose(_fingerprint(theory), stored[FINGERPRINT], rtol=1e-4):
        raise InputError(
            f"this run was not made with the theory {theory.name} as it is defined now"
        )
    return theory


def _fingerprint(theory: ExpansionModel) -> list[float]:
    """Some values of H(z), away from LCDM, by which a Python function is known again."""
    priors = Priors(list(theory.own_parameters))
    unit = (np.arange(1, 4)[:, None] * 0.27 + 0.13 * np.arange(len(priors.free))) % 1
    values = priors.columns(priors.from_unit(unit)) | {"omk": 0.0, **PLANCK}
    hubble = np.nan_to_num(theory.hubble(values, [0.3, 1.0, 3.0]))
    return [float(f"{x:.5g}") for x in np.ravel(hubble)]


def with_stored_mean(options: dict[str, Any], given: Any) -> dict[str, Any]:
    """A component's stored options, with a mean that is spelt out as its `stored_theory`."""
    if not is_definition(options.get("mean")):
        return options
    return options | {"mean": stored_theory(options["mean"], given)}


def _priors_in(params: Any) -> dict[str, Any]:
    found = {}
    for name, given in params.items() if isinstance(params, Mapping) else ():
        param = expand_info_param(given)
        if "prior" in param or isinstance(param.get("value"), Real):
            found[name] = param.get("prior", param.get("value"))
    return found
