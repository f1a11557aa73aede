"""The parameters and GPs that belong to one data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.parameters import Parameter, Role


@dataclass(frozen=True, eq=False)
class NuisanceProcess:
    """A GP of zero mean. `predict` finds its values at `points` under its `name`.

    The hyperparameters of its kernel are among the probe's `parameters`.
    """

    name: str
    kernel: Kernel
    points: Array


class OwnParameters:
    """The parameters and GPs of one data set, which a fit calls NAME_name."""

    def __init__(
        self, tag: str, parameters: Sequence[Parameter], processes: Sequence[NuisanceProcess]
    ) -> None:
        self._tag, self._processes = tag, processes
        of_kernels = {name for process in processes for name in process.kernel.names}
        for param in parameters:
            if (param.name in of_kernels) != (param.role is Role.KERNEL):
                raise TypeError(
                    f"{param.name} must have Role.KERNEL if, and only if, a GP reads it"
                )
        latex = tag.replace("_", r"\_")
        self.parameters = [
            replace(p, name=self.full_name(p.name), latex=rf"{p.latex}\,(\mathrm{{{latex}}})")
            for p in parameters
        ]
        self._full_names = {own.name: self.full_name(own.name) for own in parameters}
        self._full_names |= {own.name: self.full_name(own.name) for own in processes}

    def full_name(self, name: str) -> str:
        """The name by which a fit knows one of the parameters or GPs."""
        return f"{self._tag}_{name}"

    def values(self, values: Values) -> dict[str, Any]:
        """Pick these out of a fit's `values`, under their plain names."""
        return {name: values[full] for name, full in self._full_names.items() if full in values}

    def fiducial(self) -> dict[str, Any]:
        """The values of these parameters and GPs in a mock, under their full names."""
        zeros = {self.full_name(gp.name): np.zeros(len(gp.points)) for gp in self._processes}
        return {p.name: p.in_mocks for p in self.parameters if not p.is_hyperparameter} | zeros
