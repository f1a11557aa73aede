"""The choice of a solver for a model."""

from dataclasses import replace
from typing import cast

from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.marginalise import MOST_PARAMETERS, WORST_ERROR
from cobaya_gengp.parameters import Role
from cobaya_gengp.solvers.bad_data import bad_data
from cobaya_gengp.solvers.fast.correction import resolution_error
from cobaya_gengp.solvers.fast.sampler import fast_solution, surrogate_of
from cobaya_gengp.solvers.general import general_solution
from cobaya_gengp.solvers.integration import integrated_solution
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.profile import needs_profile
from cobaya_gengp.solvers.solution import Solution
from cobaya_gengp.solvers.tuning import as_joint, tuned

SAMPLERS = ("auto", "general")
_HOPELESS_EFFORT = 0.1  # a fit to data that nothing describes is only to be looked at


def solve(model: Model, seed: int, tolerance: float, sampler: str = "auto") -> Solution:
    """Sample the posterior by the quickest route that is accurate for this model."""
    if sampler not in SAMPLERS:
        raise unknown("sampler", sampler, SAMPLERS)
    with one_thread():
        if model.is_linear:  # measurements of H alone: the GP integrates out exactly
            if sampler == "general":
                raise InputError("the GP integrates out of these data exactly; use sampler: auto")
            return integrated_solution(model, seed, tolerance)
        if isinstance(model, JointModel):  # a GP that the data see through distances
            return _solve_jointly(model, seed, tolerance, sampler == "auto")
        if sampler == "auto":  # a theory, with few parameters
            try:
                return integrated_solution(model, seed, tolerance)
            except AccuracyError:
                if found := _with_many_parameters(model, seed, tolerance):
                    return found
        return _of(model, general_solution(tuned(model), seed, tolerance))


def _of(model: Model, found: Solution) -> Solution:
    """Return the solution as that of the model which was asked for, and not of its tuned twin."""
    return replace(found, ensemble=replace(found.ensemble, model=model))


def _with_many_parameters(model: Model, seed: int, tolerance: float) -> Solution | None:
    """The fast path for a theory, where the data's own parameters are too many to integrate."""
    is_own = [p.parameter.role in (Role.NUISANCE, Role.NOISE) for p in model.priors.free]
    if needs_profile(model) or not len(is_own) - sum(is_own) <= MOST_PARAMETERS < len(is_own):
        return None
    surrogate = surrogate_of(as_joint(tuned(model)))
    found = fast_solution(surrogate, seed, tolerance) if surrogate else None
    return found and _of(model, found)


def _solve_jointly(model: JointModel, seed: int, tolerance: float, try_fast: bool) -> Solution:
    """The fast path, or else the general sampler. A failure names any data that caused it."""
    given, model = model, cast(JointModel, tuned(model))
    surrogate = surrogate_of(model)
    bad = bad_data(model, surrogate)
    is_hopeless = bool(bad and bad.is_hopeless)
    aim, effort = (WORST_ERROR, _HOPELESS_EFFORT) if is_hopeless else (tolerance, 1.0)
    try:
        found = fast_solution(surrogate, seed, aim, effort) if surrogate and try_fast else None
        if not found:
            # The GP can chase a wild row that CPL leaves standing out.
            bad = bad or bad_data(model, None)
            if bad and (bad.is_hopeless or bad.has_wild_row):
                raise AccuracyError(bad.cause)
        found = found or general_solution(model, seed, tolerance)
        resolution = resolution_error(found.ensemble, found.diagnostics["sampler"] == "fast")
    except AccuracyError as error:
        raise AccuracyError(bad.cause if bad else str(error)) from None
    diagnostics = {**found.diagnostics, "resolution_error": resolution}
    return _of(given, replace(found, diagnostics=diagnostics))
