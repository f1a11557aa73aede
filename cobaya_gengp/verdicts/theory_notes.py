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
    result = result.with_diagnostics(theory=theory.formulas_text)
    if result.method != "marginalized" or not (shares := _rejected_shares(result)):
        return result
    late, whole = shares
    result = result.with_diagnostics(rejected_prior_share=whole)
    undefined = "no field gives today's dark energy" if theory.is_field else "it is NaN or H^2 <= 0"
    early = "it has too much early dark energy"
    early += ", or too little or too much early matter" * bool(theory.why_no_growth)
    causes = [text for text, share in ((undefined, late), (early, whole - late)) if share > 0]
    if not causes:
        return result
    return result.with_notes(
        rejected=f"{f'{whole:.0%}' if whole >= 0.01 else 'Under 1%'} of the prior of this theory "
        f"is rejected, where {', or '.join(causes)}. In the evidence that part has no likelihood."
    )


def _rejected_shares(result: Posterior) -> tuple[float, float] | None:
    """Of the prior where LCDM holds, the share where the theory fails: late, and at any time."""
    model = result.model
    if not (model.mean.theory and (priors := drawable_priors(model, result.priors))):
        return None
    points = priors.from_unit(sobol_points(len(priors.free), _DRAWS if priors.free else 1, 0))
    values = model.mean.own_values(priors.columns(points))
    if "ombh2" in priors.by_name:  # most of its prior lies outside the early universe's formulas
        values = {**values, "ombh2": np.mean(priors.by_name["ombh2"].typical)}
    z_max = max((float(data.z.max()) for data in result.datasets), default=0.0) or model.z_max
    usual, own = (_is_defined(x, values, z_max) for x in (THEORIES["lcdm"], model.mean.theory))
    if not usual[1].any():
        return None
    late, whole = 1 - own[:, usual[1]].mean(axis=1)
    return float(late), float(whole)


def _is_defined(theory: ExpansionModel, values: Values, z_max: float) -> Array:
    """Two rows: whether it holds up to `z_max`, and whether also in any early universe."""
    solved = theory.solved(values)
    late = whole = np.isfinite(solved.hubble(np.linspace(0, z_max, 32))).all(axis=-1)
    if "ombh2" in values and "omegar" in values:
        whole = late & np.isfinite(solved.early_universe()["thetastar"][:, 0])
    return np.array([late, whole])
