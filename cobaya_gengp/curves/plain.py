"""Any y(x): a GP with no cosmology."""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.curves.hubble import HubbleCurve
from cobaya_gengp.errors import InputError
from cobaya_gengp.probes import Probe
from cobaya_gengp.specification import Specification


class PlainCurve(HubbleCurve):
    name = "y"
    is_cosmological = False

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        super().__init__(spec, probes)
        if self.mean.expansion:
            raise InputError("plain (x, y) data take the zero mean, and no cosmological one")
        # x = 0 is arbitrary, and may be far away.
        self.origin = min((float(probe.data.z.min()) for probe in probes), default=0.0)

    def _sizes(self) -> tuple[float, float, float]:
        signal, noise, usual = super()._sizes()
        return (
            signal,
            noise,
            float(np.ptp(np.concatenate([p.data.z for p in self.probes]))) or usual,
        )
