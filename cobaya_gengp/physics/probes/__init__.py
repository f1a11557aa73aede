"""What each kind of data says about an expansion history. A new kind is one subclass of Probe."""

# They register themselves.
from cobaya_gengp.physics.probes import (  # noqa: F401
    bao,
    cmb,
    derived,
    direct,
    distances,
    early,
    growth,
    measured,
    supernovae,
)
from cobaya_gengp.physics.probes.base import (
    NuisanceProcess,
    Probe,
    Reduced,
    chi2_of,
    direct_data,
    early_data,
    probe_of,
)

__all__ = [
    "NuisanceProcess",
    "Probe",
    "Reduced",
    "chi2_of",
    "direct_data",
    "early_data",
    "probe_of",
]
