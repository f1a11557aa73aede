"""What a reader must know of a theory that is a formula: above all, where it does not hold."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.proposal import sobol_points
from cobaya_gengp.physics.cosmology.expansion import THEORIES, ExpansionModel
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.prior import drawable_priors

_DRAWS = 1024


def with_theory_notes(result: Posterior) -> Posterior:
    """Add the share of the prior that is rejected, and what an interaction means for w."""
    theory = result.model.mean.theory
    if not isinstance(theory, Theory):
        return result
    if theory.why_no_growth:
        result = result.with_notes(
            interaction="Matter and dark energy interact: omegam is today's, omch2 is that of the "
            "early universe, and w is the effective one, which says how dark energy dilutes."
        )
    if result.method != "marginalized" or (share := rejected_share(result)) is None:
        return result
    result = result.with_diagnostics(rejected_prior_share=share)
    if not share:
        return result
    cause = "the field cannot give today's dark energy" if theory.is_field else "it gives NaN"
    early = ", or too much early dark energy" * ("ombh2" in result.model.priors.by_name)
    return result.with_notes(
        rejected=f"{f'{share:.0%}' if share >= 0.01 else 'Under 1%'} of the prior of "
        f"{theory.label} is rejected: there {cause}, or it has H^2 <= 0{early}. The evidence "
        "counts that part with no likelihood."
    )


def rejected_share(result: Posterior) -> float | None:
    """The share of the prior where LCDM is defined and the theory is not; None if unknown."""
    model = result.model
    if not (model.mean.theory and (priors := drawable_priors(model, result.priors))):
        return None
    points = priors.from_unit(sobol_points(len(priors.free), _DRAWS if priors.free else 1, 0))
    values = model.mean.own_values(priors.columns(points))
    if "ombh2" in priors.by_name:  # most of its prior lies outside the early universe's formulas
        values = {**values, "ombh2": np.mean(priors.by_name["ombh2"].typical)}
    z_max = max((float(data.z.max()) for data in result.datasets), default=0.0) or model.z_max
    usual, own = (_is_defined(x, values, z_max) for x in (THEORIES["lcdm"], model.mean.theory))
    return float(1 - own[usual].mean()) if usual.any() else None


def _is_defined(theory: ExpansionModel, values: Values, z_max: float) -> Array:
    solved = theory.solved(values)
    found = np.isfinite(solved.hubble(np.linspace(0, z_max, 32))).all(axis=-1)
    if "ombh2" in values and "omegar" in values:
        found &= np.isfinite(solved.early_universe()["thetastar"][:, 0])
    return found
