"""The result of a fit or of a chain: H(z), and all that follows from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import gives
from cobaya_gengp.physics.probes import Probe, chi2_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.events import (
    Crossing,
    Transition,
    crossing_of,
    event_draws,
    transition_of,
)
from cobaya_gengp.results.modes import Modes, modes_of
from cobaya_gengp.results.predictions import fitted_probes, predictions
from cobaya_gengp.results.queries import Queries
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.results.scale import ABSOLUTE, PLAIN, Scale, common_scale
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.results.stand_in import gaussian_stand_in
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.verdicts.agreement import Agreement, agreement, tension_note, worst_row
from cobaya_gengp.verdicts.normal_priors import magnitude_pull, parameter_chi2

KEPT_CURVES = "exact_curves.npz"  # the file of `kept_curves`, in a report

_FIRST_TOPICS = ("tension", "convergence", "misfit")
_BAD_FIT = 1e-3  # the chance of a larger chi2
_DEFAULT_Z_MAX = 2.0  # for a run whose data we cannot read


@dataclass(frozen=True, eq=False)
class Posterior(Queries):
    """A fit or a chain as plain data, which every floor above shares. Users get a Reconstruction.

    Its public attributes are described there. `remarks` are notes by topic. `best` is the plug-in
    fit to show beside it, or the specification to optimise for that.
    """

    ensemble: Ensemble
    samples: Samples
    method: str
    datasets: tuple[Dataset, ...]
    other_likelihoods: tuple[str, ...] = ()
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    log_likelihood: float | None = None
    scale: Scale = ABSOLUTE
    priors: Mapping[str, Any] = field(default_factory=dict)
    seed: Any = None
    source: str = "direct fit"
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    remarks: Mapping[str, str] = field(default_factory=dict)
    best: Posterior | Specification | None = None
    significance: Significance | None = None  # of a saved fit, so that it is not worked out again
    drift_significance: Mapping[str, Significance] = field(default_factory=dict)  # by data set
    tests: Mapping[str, Significance] = field(default_factory=dict)  # by the name of the null
    saved_agreement: list[Agreement] | None = None  # of a saved fit that cannot be evaluated
    kept_curves: Mapping[str, Array] = field(default_factory=dict)  # spare loading a chain again
    plug_in: list[Posterior] = field(default_factory=list)  # the fit of `best`, once it is made

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.label}; {self.method}; {self.source})"

    def with_notes(self, **remarks: str) -> Self:
        """A copy with more `remarks`, by topic."""
        return replace(self, remarks={**self.remarks, **remarks})

    def with_diagnostics(self, **diagnostics: Any) -> Self:
        """A copy with more `diagnostics`."""
        return replace(self, diagnostics={**self.diagnostics, **diagnostics})

    @property
    def notes(self) -> list[str]:
        """Sentences that belong beside any number quoted from it; a disagreement comes first.

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").notes
        []
        >>> gengp.fit("desi_dr2", theory="lcdm").notes
        ['H0 is not measured: ...']
        """
        return list(self.notes_by_topic.values())

    @property
    def notes_by_topic(self) -> dict[str, str]:
        """`remarks`, and those on a disagreement and on a bad fit; the most urgent first."""
        remarks = {**self.remarks, **self._misfit}
        if self._misfit and len(self.agreement) == 1:  # a tension would only repeat that
            if self.agreement[0].place:
                remarks["misfit"] += f" {worst_row(self.agreement[0])}"
        elif note := tension_note(self.agreement):
            remarks["tension"] = note
        return {topic: remarks[topic] for topic in sorted(remarks, key=_urgency)}

    @cached_property
    def agreement(self) -> list[Agreement]:
        """Whether each data set, and each normal prior, agrees with the rest of the fit.

        Returns
        -------
        list of Agreement
            Those of `datasets` in order, then those of the calibrators and the priors.

        Examples
        --------
        >>> shoes = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
        >>> result = gengp.fit(["desi_dr2", "planck_early"], theory="lcdm", priors=shoes)
        >>> worst = min(result.agreement, key=lambda part: part.p_value)
        >>> worst.name, worst.is_flagged, round(worst.pull, 1)
        ('H0', True, 4.3)
        """
        return agreement(self) if self.saved_agreement is None else self.saved_agreement

    @cached_property
    def _misfit(self) -> dict[str, str]:
        """A `white` term is there to explain such a chi2."""
        dof = max(self.dof + len(self.samples.fitted), 1)  # those may have fitted nothing
        if (
            not self.datasets
            or self.model.kernel.scatter_names
            or any(probe.has_own_likelihood for probe in self.probes)  # its deviance is no chi2
            or chdtrc(dof, self.chi2) > _BAD_FIT
        ):
            return {}
        return {
            "misfit": f"BAD FIT: chi2 = {self.chi2:.4g} for {dof} points. The model does not "
            "describe these data, so do not quote it. Check their units and errors, and whether "
            "they agree."
        }

    @cached_property
    def transition(self) -> Transition:
        """Where the expansion began to accelerate, as a `Transition`.

        Examples
        --------
        >>> round(gengp.fit("desi_dr2", theory="lcdm").transition.z[1], 1).item()
        0.7
        """
        return transition_of(self._z_max, self._event_draws)

    @cached_property
    def crossing(self) -> Crossing | None:
        """Where w crosses -1, as a `Crossing`; None for a constant w, a field or a GP on H.

        Nearly every curve of a GP on w crosses, even in LCDM. Whether the data need a crossing is
        the test ``against("quintessence")``.

        Examples
        --------
        >>> crossing = gengp.fit(["desi_dr2", "union3", "planck_early"], theory="cpl").crossing
        >>> round(crossing.z[1], 1).item(), crossing.is_phantom_earlier
        (0.5, True)
        """
        if not gives(self.model.curve, QUANTITIES["w"]) or self.model.curve.is_field:
            return None
        of_prior = self._prior and event_draws(self._prior.differentiable(1), self._z_max)
        return crossing_of(self._z_max, self._event_draws, of_prior or None)

    @cached_property
    def modes(self) -> Modes | None:
        """How many modes of a GP on dark energy the data measure, and where, as `Modes`.

        It is None for a GP on H, for a theory, and where a likelihood cannot be evaluated or has
        no Gaussian form.

        Examples
        --------
        >>> round(gengp.fit("desi_dr2", curve="w").modes.count)
        1
        """
        model, is_whole = self.model, len(self.model.datasets) == len(self.datasets) > 0
        if model.mean.theory and model.mean.theory.is_saved:  # it lacks its Python function
            return None
        if not (model.curve.has_matter and self.ensemble.has_curves and is_whole):
            return None
        gaussian = gaussian_stand_in(self).model
        if self.other_likelihoods or not all(probe.is_gaussian for probe in gaussian.probes):
            return None
        return modes_of(gaussian, self.ensemble)

    @cached_property
    def _event_draws(self) -> dict[str, Array]:
        if not self.model.is_cosmological:
            raise InputError("plain (x, y) data have no expansion history")
        return event_draws(self._differentiable(1, "q"), self._z_max)

    @property
    def _z_max(self) -> float:
        return max((float(data.z.max()) for data in self.datasets), default=0) or _DEFAULT_Z_MAX

    @cached_property
    def probes(self) -> list[Probe]:
        """The probe of each of `datasets`. A fitted scatter is among its errors."""
        return fitted_probes(self.datasets, self.ensemble)

    @property
    def label(self) -> str:
        """The model's name, as tables and legends give it."""
        return self.model.label

    @property
    def measures_scale(self) -> bool:
        """Whether the data and priors fix H in km/s/Mpc, and not only its shape."""
        return self.scale in (ABSOLUTE, PLAIN)

    @property
    def unmeasured(self) -> tuple[str, ...]:
        """The parameters that are not measured: without a scale, only the product H0 r_d is."""
        return () if self.measures_scale else ("H0", "rdrag")

    @property
    def data_key(self) -> tuple[str, ...]:
        """What it was fitted to. Evidences are comparable only if this is the same."""
        return tuple(sorted([*(data.checksum for data in self.datasets), *self.other_likelihoods]))

    @cached_property
    def predictions(self) -> list[Array]:
        """The posterior mean of the rows of each of `datasets`."""
        return predictions(self.ensemble, self.probes)

    @cached_property
    def chi2(self) -> float:
        """The chi2 of the posterior mean over `datasets`, with full covariances; see `prior_chi2`.

        Examples
        --------
        >>> best = gengp.fit("desi_dr2", theory="lcdm", optimize=True)
        >>> round(best.chi2, 1)
        10.3
        """
        return sum(map(chi2_of, self.probes, self.predictions, self.own_means))

    @cached_property
    def own_means(self) -> list[dict[str, Any]]:
        """The posterior means of the own parameters of each of `datasets`."""
        mean, values = (
            partial(np.average, axis=0, weights=self.ensemble.weights),
            self.ensemble.values,
        )
        return [{k: mean(x) for k, x in probe.own.values(values).items()} for probe in self.probes]

    @cached_property
    def prior_chi2(self) -> float:
        """The chi2 of the posterior mean against the normal priors, that of Mb included."""
        return parameter_chi2(self.ensemble) + sum(
            magnitude_pull(probe.data, rows) ** 2
            for probe, rows in zip(self.probes, self.predictions, strict=True)
            if "Mb" in probe.data.priors
        )

    @property
    def dof(self) -> int:
        """Points, less fitted parameters and one magnitude for each supernova sample."""
        points = sum(len(probe.data) - probe.free_offsets for probe in self.probes)
        return points - len(self.samples.fitted)

    @property
    def log_fit(self) -> float | None:
        """ln L of the posterior mean, with all constants, where there is an evidence to split."""
        if self.log_evidence is None or self.model.kernel.scatter_names:
            return None
        fitted = zip(self.probes, self.predictions, self.own_means, strict=True)
        return sum(probe.log_likelihood(rows, own).item() for probe, rows, own in fitted)

    @property
    def occam_penalty(self) -> float | None:
        """What the evidence pays for the prior's width, so that ln Z = `log_fit` - this."""
        fit = self.log_fit
        return None if fit is None or self.log_evidence is None else fit - self.log_evidence

    def to_getdist(self) -> Any:
        """The weighted samples for GetDist, with their labels and ranges.

        Returns
        -------
        getdist.MCSamples

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").to_getdist().getParamNames().list()
        ['H0', 'omegam']
        """
        return self.samples.to_getdist(self.label)


def shared_scale(results: Sequence[Posterior]) -> Scale:
    all_have_rdrag = all("rdrag" in result.ensemble.values for result in results)
    return common_scale([result.scale for result in results], all_have_rdrag)


def _urgency(topic: str) -> int:
    return _FIRST_TOPICS.index(topic) if topic in _FIRST_TOPICS else len(_FIRST_TOPICS)
