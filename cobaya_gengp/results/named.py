"""The quantities that a result can be asked for by name, and those that its data do not measure."""

from collections.abc import Sequence

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.dimensionless import DIMENSIONLESS, cosmological_quantities
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory, Quantity
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.results.scale import SOUND_HORIZON, Scale
from cobaya_gengp.solvers.models.base import Model

PLAIN_NAMES = {"y": "H", "dy": "dH", "d2y": "d2H", "d3y": "d3H", "d4y": "d4H"}
DRIFT_NAMES = ("drift", "eta")

_INTEGRALS = ("D_M", "D_A", "D_L", "mu")
_WITHOUT_HUBBLE = {*_INTEGRALS, *(DIMENSIONLESS[name].name for name in _INTEGRALS), *DRIFT_NAMES}


def named_quantity(name: str, model: Model, data: str | None) -> Quantity:
    if not isinstance(name, str):
        raise InputError(
            "this takes the name of a quantity; quantiles, draws and plot take a function too"
        )
    if not model.is_cosmological:
        if name not in (*PLAIN_NAMES, *PLAIN_NAMES.values()):
            raise unknown("quantity", name, PLAIN_NAMES)
        return QUANTITIES[PLAIN_NAMES.get(name, name)]
    if name in DRIFT_NAMES:
        return drift_quantity(name, model.probes, data)
    if name not in (quantities := cosmological_quantities()):
        raise unknown("quantity", name, [*quantities, *DRIFT_NAMES])
    return quantities[name]


def reads_hubble(quantity: Quantity) -> bool:
    """Whether it needs H at its own redshift, which costs far more to draw than a distance."""
    return quantity.name not in _WITHOUT_HUBBLE


def drift_quantity(name: str, probes: Sequence[Probe], data: str | None) -> Quantity:
    """The drift of one data set, in magnitudes or as eta = 10^(drift/5)."""
    probe = _drifting_probe(probes, data)

    def magnitudes(curves: ExpansionHistory) -> Array:
        assert probe.drift
        return probe.drift.magnitudes(curves.z, probe.own.values(curves.values))

    if name == "drift":
        return Quantity(name, r"\Delta m", "mag", magnitudes, scale_free=True)
    return Quantity(name, r"\eta", "", lambda c: 10 ** (magnitudes(c) / 5), scale_free=True)


def _drifting_probe(probes: Sequence[Probe], data: str | None) -> Probe:
    drifting = {probe.data.name: probe for probe in probes if probe.drift}
    if not drifting:
        raise InputError(
            "no data set of this result drifts; fit with one, as in "
            "{'name': 'union3', 'drift': 'gp'}"
        )
    if data is None and len(drifting) > 1:
        raise InputError(f"several data sets drift; choose with data=, from {', '.join(drifting)}")
    for name, probe in drifting.items():
        if data in (None, name, probe.data.identifier):
            return probe
    raise unknown("drifting data set", data, drifting)


def require_measured(quantity: Quantity, scale: Scale, rdrag_power: int) -> None:
    """Refuse a quantity that depends on the scale of H, for a result that lacks that scale.

    BAO measure H r_d and D / r_d: the power of r_d that cancels the scale is allowed.
    """
    name = quantity.name
    cancelling = 0 if quantity.scale_free else {"km/s/Mpc": 1, "Mpc": -1}.get(quantity.unit)
    if rdrag_power == cancelling and (scale == SOUND_HORIZON or not rdrag_power):
        return
    if quantity.scale_free:
        raise InputError(f"these data do not measure r_d; ask for {name!r} with no rdrag_power")
    shape = DIMENSIONLESS[name].name if name in DIMENSIONLESS else "q" if quantity.order else "E"
    instead = repr(shape)
    if scale == SOUND_HORIZON and cancelling:
        product = f"{name} {'times' if cancelling > 0 else 'over'} r_d"
        instead += f", or for {product} with rdrag_power={cancelling}"
    raise InputError(
        f"these data do not measure {name}, as nothing fixes the scale of H; ask for {instead}"
    )
