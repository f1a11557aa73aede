"""The numbers of one reconstruction, as summary.json holds them. None of them needs curves."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cobaya_gengp import __version__
from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.physics.curves.quintessence import QuintessenceCurve
from cobaya_gengp.results.fits import optimized_of
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.significance import LCDM, POSTERIOR, Significance
from cobaya_gengp.verdicts.significance import (
    NullFits,
    against,
    against_lcdm,
    against_no_drift,
    holds_lcdm,
)

FORMAT_VERSION = 1
VERSIONS = {"format_version": FORMAT_VERSION, "package_version": __version__}

_DISAGREEMENTS = ("tension", "misfit")  # the topics of notes that are said before any number
_LIMITED = ("mnu",)
_NO_CROSSING = QuintessenceCurve.name

Summary = dict[str, Any]


def summarise(result: Posterior, seed: int, with_optimized: bool = True) -> Summary:
    """`seed` is that of the report's own random numbers. `against_lcdm` comes from `tested`."""
    notes = result.notes
    best = optimized_beside(result, notes) if with_optimized else None
    if best:
        best = replace(best, scale=result.scale)
    if best and (held := _held(best)) and best.model.kernel.terms:
        notes.append(
            "The optimised fit is only for comparison: its errors leave out the uncertainty of "
            f"{', '.join(held)}."
        )
    notes += _how_tested(result)
    if result.model.curve.is_field:
        notes.append(
            "A field has w > -1 by construction, so its band of w never holds -1, even in ΛCDM. "
            "Only the test against ΛCDM says whether the field moves."
        )
    if result.other_likelihoods:
        notes.append(f"chi2 and the figures leave out {', '.join(result.other_likelihoods)}.")
    model, diagnostics = result.model, dict(result.diagnostics)
    crossing = result.tests.get(_NO_CROSSING)
    if not quotes_H0(result):
        diagnostics.pop("H0_monte_carlo_error", None)
    return {
        "converged": bool(diagnostics.pop("converged", True)),
        "notes": notes,
        "disagreements": [
            n for topic, n in result.notes_by_topic.items() if topic in _DISAGREEMENTS
        ],
        **VERSIONS,
        "source": result.source,
        "method": result.method,
        "label": result.label,
        "kernel": model.kernel.expression or None,
        "mean": model.mean.name,
        "curve": model.spec.curve if model.kernel.terms else None,
        "against_lcdm": _against_lcdm(result.significance) if result.significance else None,
        "against_quintessence": crossing and crossing.to_record(),
        "against_no_drift": {name: t.to_record() for name, t in result.drift_significance.items()},
        "agreement": [asdict(record) for record in result.agreement],
        "modes": _modes(result),
        **_numbers(result),
        "log_evidence": result.log_evidence,
        "log_evidence_error": result.log_evidence_error,
        "log_fit": result.log_fit,
        "occam_penalty": result.occam_penalty,
        "optimized": _numbers(best) if best else None,
        "data": [
            {key: getattr(data, key) for key in ("name", "label", "kind", "checksum")}
            | {"rows": len(data), "drift": data.drift}
            | {"drift_z": data.drift_z if data.drift == "step" else None}
            for data in result.datasets
        ],
        "other_likelihoods": list(result.other_likelihoods),
        "priors": result.priors,
        "latex": dict(result.samples.latex),
        "seed": result.seed,
        "report_seed": seed,
        "diagnostics": diagnostics,
    }


def tested(result: Posterior, seed: int) -> Posterior:
    """Add the tests against LCDM, no crossing and no drift, or notes on why there are none."""
    fits: NullFits = {}
    result = _with_crossing_test(with_lcdm_test(result, seed, fits), seed, fits)
    for data in result.datasets:
        if not data.drift or data.name in result.drift_significance:
            continue
        try:
            tests = {data.name: against_no_drift(result, seed, data.name)}
            result = replace(result, drift_significance={**result.drift_significance, **tests})
        except (InputError, AccuracyError) as error:
            note = f"The drift of {data.name} is not tested: {error}."
            result = result.with_notes(**{f"untested_drift_{data.name}": note})
    return result


def with_lcdm_test(result: Posterior, seed: int, fits: NullFits | None = None) -> Posterior:
    """Add the `significance`, where the test applies. A GP on w that has none says why."""
    if result.significance or not holds_lcdm(result.model):
        return result
    try:
        return replace(result, significance=against_lcdm(result, seed, fits=fits))
    except (InputError, AccuracyError) as error:
        if isinstance(error, InputError) and not result.model.kernel.terms:
            return result
        return result.with_notes(significance=f"There is no test against ΛCDM: {error}.")


def _with_crossing_test(result: Posterior, seed: int, fits: NullFits) -> Posterior:
    """Add the test of a GP on w against the curve that cannot cross -1, or say why it has none."""
    if result.model.curve.name != QuintessenceCurve.linear_in or _NO_CROSSING in result.tests:
        return result
    try:
        test = against(result, _NO_CROSSING, seed, fits)
    except (InputError, AccuracyError) as error:
        return result.with_notes(crossing=f"There is no test of whether w must cross -1: {error}.")
    return replace(result, tests={**result.tests, _NO_CROSSING: test})


def optimized_beside(result: Posterior, notes: list[str]) -> Posterior | None:
    """The plug-in fit to show beside a marginalised one, which does not depend on it."""
    if result.method == "optimized":
        return None
    try:
        return optimized_of(result)
    except AccuracyError as error:
        notes.append(f"No optimised fit is shown: {error}.")
        return None


def quotes_H0(result: Posterior) -> bool:
    return result.model.is_cosmological and result.measures_scale


def quoted_parameters(result: Posterior) -> list[str]:
    return [name for name in result.samples.columns if name not in result.unmeasured]


def interval(quantiles: Array) -> dict[str, float | None] | None:
    """Make a record of the three one-sigma quantiles. A single point has no bounds."""
    lower, median, upper = map(float, quantiles)
    if np.isnan(median):
        return None
    if lower == upper:
        return {"median": median, "lower": None, "upper": None}
    return {"median": median, "lower": lower, "upper": upper}


def _numbers(result: Posterior) -> Summary:
    params = {name: result.samples.interval(name) for name in quoted_parameters(result)}
    # In these two the GP's own variance counts, which one sample of hyperparameters lacks.
    if "H0" in params:
        params["H0"] = result.H0
    if "hrdrag" in params and result.method == "optimized":
        params["hrdrag"] = result.quantiles("H", 0.0, rdrag_power=1)[:, 0] / 100
    has_data = bool(result.datasets)
    return {
        "H0": interval(result.H0) if quotes_H0(result) else None,
        "H0_rdrag": interval(100 * params["hrdrag"]) if "hrdrag" in params else None,
        "params": {name: interval(quantiles) for name, quantiles in params.items()},
        "upper_limits_95": {
            name: result.samples.upper_limit(name)
            for name in _LIMITED
            if name in params and np.ptp(result.samples.columns[name])
        },
        "chi2": result.chi2 if has_data else None,
        "dof": result.dof if has_data else None,
        "chi2_per_dof": result.chi2 / result.dof if has_data and result.dof > 0 else None,
        "log_likelihood": result.log_likelihood,
    }


def _modes(result: Posterior) -> Summary | None:
    if not (modes := result.modes):
        return None
    return {
        "count": modes.count,
        "z_measured": modes.z_measured,
        "pivot_z": modes.pivot_z,
        "pivot_w": None if modes.pivot_w is None else interval(modes.pivot_w),
    }


def _held(best: Posterior) -> list[str]:
    held = (name for name in best.samples.fitted if not np.ptp(best.samples.columns[name]))
    return [name.removeprefix("log10_") for name in held]


def _how_tested(result: Posterior) -> list[str]:
    tests = [("ΛCDM", result.significance)] if result.significance else []
    tests += [(name, test) for name, test in result.tests.items() if name == _NO_CROSSING]
    tests += [("no drift", test) for test in result.drift_significance.values()]
    notes = []
    for null, test in tests:
        if test.sigma is None:
            notes.append(f"There is no significance against {null}: {test.reason.rstrip('.')}.")
        elif test.mocks:
            notes.append(
                f"The significance against {null} is two-sided, from the chance of a larger ln B "
                f"in {test.mocks:,} linearised mocks." + _of_each_truth(test)
            )
        else:
            notes.append(
                f"The significance against {null} is two-sided, from Delta chi2 by Wilks's theorem."
            )
    if tests and result.model.kernel.terms:
        notes.append("Delta chi2 is that of a GP's posterior mean, and of a theory's best fit.")
    needs = {name for probe in result.probes for name in probe.derived_needs}
    if result.significance and "thetastar" in needs and "ln_lensing" not in needs:
        notes.append(
            "This compression leaves out what the CMB knows of late times, such as lensing, which "
            "usually lowers the significance; planck_act_lensing and planck2018 have that."
        )
    return list(dict.fromkeys(notes))


def _of_each_truth(test: Significance) -> str:
    """A null with parameters of its own has a p-value for each truth of the mocks."""
    if len(test.sigma_by_truth) < 2:
        return ""
    names = {LCDM: "ΛCDM", POSTERIOR: "its posterior"}
    each = (f"{names[truth]} give {sigma:.1f}" for truth, sigma in test.sigma_by_truth.items())
    return f" Mocks of {', and those of '.join(each)} sigma; the lesser is quoted."


def _against_lcdm(test: Significance) -> Summary:
    record = test.to_record()
    if test.cpl:
        record["cpl"]["delta_chi2"] = test.cpl.chi2 - test.lcdm.chi2
        record["cpl"]["log_bayes_factor"] = test.cpl.log_evidence - test.lcdm.log_evidence
    return record
