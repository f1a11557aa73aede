"""The exact curves of a chain, which its report keeps so that they need not be made again.

They lie in the report's usual folder, under a checksum of all that they were made from. So a
chain that has grown, another burn-in or seed, or another release makes them afresh.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from zipfile import BadZipFile

import numpy as np

from cobaya_gengp import __version__
from cobaya_gengp.arrays import Array
from cobaya_gengp.results.posterior import KEPT_CURVES
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.fast.correction import Correction, correct
from cobaya_gengp.solvers.models.base import Model

Arrays = dict[str, Array]

_CHECKSUM, _VALUE = "checksum", "value_"
_NUMBERS = [field.name for field in fields(Correction) if field.name != "ensemble"]


class KeptCurves:
    """The curves of the run at `prefix`. `arrays` are those that its next report is to keep."""

    def __init__(self, prefix: str) -> None:
        self._path = f"{prefix}_report/{KEPT_CURVES}"
        self.arrays: Arrays = {}

    def recalled(
        self, model: Model, sources: Iterable[Array], make: Callable[[], Arrays]
    ) -> Arrays:
        """Return what `make` gives for this model and these `sources`, from the file if it can."""
        data = [(d.checksum, d.drift, d.drift_z, d.scatter) for d in model.datasets]
        digest = hashlib.sha256(json.dumps([__version__, model.spec.options(), data]).encode())
        for source in sources:
            digest.update(np.asarray(source).tobytes())
        checksum = np.array(digest.hexdigest())
        with (
            suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
            np.load(self._path) as file,
        ):
            if file[_CHECKSUM] == checksum:
                self.arrays = dict(file)
                return self.arrays
        made = make()
        self.arrays = made and {**made, _CHECKSUM: checksum}
        return made

    def corrected(self, chain: Ensemble, seed: int) -> Correction | None:
        """`correct`, unless a report has kept its result."""
        known = [] if chain.known is None else [chain.known]
        sources = [
            np.array(seed),
            chain.weights,
            *known,
            *(chain.values[n] for n in sorted(chain.values)),
        ]
        if not (kept := self.recalled(chain.model, sources, lambda: _packed(correct(chain, seed)))):
            return None
        values = {key.removeprefix(_VALUE): x for key, x in kept.items() if key.startswith(_VALUE)}
        exact = Ensemble(chain.model, values, kept["weights"], kept.get("known"))
        return Correction(exact, **{name: kept[name].item() for name in _NUMBERS})


def _packed(correction: Correction | None) -> Arrays:
    if correction is None:
        return {}
    exact = correction.ensemble
    arrays = {name: np.array(getattr(correction, name)) for name in _NUMBERS}
    arrays |= {_VALUE + name: column for name, column in exact.values.items()}
    return (
        arrays
        | {"weights": exact.weights}
        | ({} if exact.known is None else {"known": exact.known})
    )
