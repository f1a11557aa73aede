"""Expansion histories drawn from an ensemble."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.numerics.mixture import resample
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Evaluator, Realisation
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import batches, rows_of

MOST_JOINT_VALUES = 4000  # points times derivative orders, in one covariance matrix

# Draws share this many hyperparameter samples, unless each sample already fixes part of its curve.
_SHARED_SAMPLES = 2000
_FEWEST_NODES = 64
_PILOT_CURVES = 32
_INTERPOLATION_ERROR = 0.03  # in standard deviations of the posterior: 0.1% of its variance


@dataclass(frozen=True)
class Drawing:
    """Drawn parameters and GPs, from which histories follow up to the derivative `order` of H."""

    evaluator: Evaluator
    values: Values
    realisation: Realisation
    order: int

    def histories(self, rows: Any = slice(None)) -> ExpansionHistory:
        realisation = self.realisation
        drawn = [derivative[rows] for derivative in realisation.drawn]
        part = Realisation(
            realisation.origin[rows],
            realisation.averages[rows],
            drawn,
            realisation.unresolved[rows],
        )
        return self.evaluator.histories(rows_of(self.values, rows), part, self.order)


def draw(
    ensemble: Ensemble,
    z: Array,
    order: int,
    distances: bool,
    n: int,
    rng: np.random.Generator,
    whole: bool = True,
) -> ExpansionHistory:
    """All the histories of `drawing` at once."""
    return drawing(ensemble, z, order, distances, n, rng, whole).histories()


def drawing(
    ensemble: Ensemble,
    z: Array,
    order: int,
    distances: bool,
    n: int,
    rng: np.random.Generator,
    whole: bool = True,
    with_hubble: bool = True,
) -> Drawing:
    """`n` curves up to this derivative of H. Neighbours may share their hyperparameters.

    Unless they are to be `whole` curves, each redshift is drawn on its own, from the same random
    numbers. That is far cheaper, and no value then depends on the other redshifts.
    Without `with_hubble`, only their distances and values may be read: the GP is not drawn at `z`.
    """
    model, curve = ensemble.model, ensemble.model.curve
    chosen, evaluator = _chosen(ensemble, n, rng), curve.evaluator(z, distances)
    evaluator.trusts_values = ensemble.has_curves
    orders = range(order - curve.smoother_by + 1)
    drawn = [chosen.mean_function(z, m) for m in orders]
    if not curve.has_process:
        nothing = np.empty((n, 0))
        return Drawing(
            evaluator, chosen.values, Realisation(nothing, nothing, drawn, nothing), order
        )

    # What every redshift depends on, H(0) and the cells, is known or else drawn first.
    known, frame = _frame(chosen, evaluator.frame)
    in_frame = (
        model.mean.at_sites(chosen.values, frame) + np.zeros((n, 1)) if frame else known[:, :0]
    )
    frame_normals = rng.standard_normal(in_frame.shape)
    x = nodes = curve.coordinate(z)
    if whole and with_hubble and orders:
        nodes = _resolving_nodes(ensemble, x, orders, rng)
    sites = Sites(nodes)
    blocks = [(sites, m) for m in orders] if with_hubble else []
    normals = rng.standard_normal((n, len(blocks) * (len(nodes) if whole else 1)))
    unresolved = np.zeros((n, 0 if evaluator.edges is None else len(evaluator.edges) - 1))
    at_nodes = np.empty((len(blocks), n, len(nodes)))
    predictor = chosen.predictor(blocks)
    size = len(blocks) * len(nodes) + in_frame.shape[1]
    for rows, given in chosen.conditioned(size, "curves", whole) if orders or size else ():
        if distances:
            unresolved[rows] = given.spread(curve.unresolved(given.values, evaluator))
        shift, parts = predictor.draw(given, normals[rows], whole, frame, frame_normals[rows])
        in_frame[rows] += shift
        for block, part in zip(at_nodes, parts, strict=True):
            block[rows] = part
    at_frame = np.hstack([known, in_frame])
    if with_hubble:
        for derivative, block in zip(drawn, at_nodes, strict=True):
            derivative += block if nodes is x else _interpolated(block, nodes, x)
    else:  # the GP near z = 0 stands in
        drawn = [at_frame[:, :1] + 0 * z for _ in orders]
    return Drawing(
        evaluator, chosen.values, evaluator.realisation(at_frame, drawn, unresolved), order
    )


def _chosen(ensemble: Ensemble, n: int, rng: np.random.Generator) -> Ensemble:
    """`n` equally weighted samples, with the copies of each side by side."""
    is_shared = ensemble.known is None and len(ensemble.model.sites)
    distinct = min(n, _SHARED_SAMPLES) if is_shared else n
    picks = rng.permutation(resample(ensemble.weights, distinct, 1 - rng.random()))
    return ensemble.take(np.sort(np.resize(picks, n)))


def _resolving_nodes(
    ensemble: Ensemble, x: Array, orders: range, rng: np.random.Generator
) -> Array:
    """Where to draw the GP: at `x`, or on a coarser grid from which it can be interpolated.

    A joint draw costs up to the cube of its points. So the grid is doubled until a few curves,
    drawn on it and halfway between, show that nothing is lost. Rough curves may never pass.
    """
    count = _FEWEST_NODES
    while 2 * count <= len(x) and 2 * count * len(orders) <= MOST_JOINT_VALUES and np.ptp(x):
        fine = np.linspace(x.min(), x.max(), 2 * count - 1)
        curves = _pilot_curves(ensemble, fine, orders, rng.spawn(1)[0])
        nodes, between = fine[::2], curves[..., 1::2]
        missed = _interpolated(curves[..., ::2], nodes, fine[1::2]) - between
        if ((missed**2).mean(axis=1) <= _INTERPOLATION_ERROR**2 * between.var(axis=1)).all():
            return nodes
        count *= 2
    if len(x) * len(orders) > MOST_JOINT_VALUES:
        raise InputError(
            f"these curves are too rough to interpolate, and can be drawn at no more than "
            f"{MOST_JOINT_VALUES // len(orders):,} points at once"
        )
    return x


def _pilot_curves(ensemble: Ensemble, x: Array, orders: range, rng: np.random.Generator) -> Array:
    """A few draws of the GP, less its mean function: (orders, curves, x)."""
    some, sites = _chosen(ensemble, _PILOT_CURVES, rng), Sites(x)
    predictor, size = some.predictor([(sites, m) for m in orders]), len(orders) * len(x)
    normals, curves = rng.standard_normal((len(some), size)), []
    for rows, given in some.conditioned(size, "resolution", is_joint=True):
        curves.append(predictor.draw(given, normals[rows], True, None, np.empty(0))[1])
    return np.concatenate(curves, axis=1)


def _interpolated(at_nodes: Array, nodes: Array, x: Array) -> Array:
    parts = batches(len(x), len(nodes))
    return np.concatenate([at_nodes @ interpolation_matrix(nodes, x[at]).T for at in parts], -1)


def _frame(ensemble: Ensemble, whole: Sites) -> tuple[Array, Sites | None]:
    """The leading sites that the samples fix, as columns; and the others, if there are any."""
    sites, known, edges = ensemble.model.sites, ensemble.known, whole.edges
    if known is None:
        return np.empty((len(ensemble), 0)), whole
    fixed = known[:, : len(whole.points)]
    if edges is not None and ensemble.has_curves:  # an evaluator's cells begin with the model's
        averages = known[:, len(sites.points) :]
        fixed, edges = np.hstack([fixed, averages]), edges[averages.shape[1] :]
    return fixed, None if edges is None or len(edges) < 2 else Sites(np.empty(0), edges)
