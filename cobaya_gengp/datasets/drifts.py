"""The key `drift` of a data entry, as it is written in Python, YAML or on the command line."""

import re
from collections.abc import Mapping

from ..errors import InputError

STEP_REDSHIFT = 0.1  # below it lie the nearby supernova surveys
_DRIFT = re.compile(r"(power|gp)|(step)(?:\s*[:=]\s*(\d*\.?\d+(?:e[+-]?\d+)?))?")


def parse_drift(drift: str | Mapping[str, float] | None, name: str) -> tuple[str | None, float]:
    """Return the form of a drift, or None for no drift; and the redshift of a step."""
    if isinstance(drift, Mapping):
        drift = ",".join(f"{key}:{value}" for key, value in drift.items())
    text = str(drift).strip("{} ").lower()
    if text in ("none", "false"):
        return None, STEP_REDSHIFT
    match = _DRIFT.fullmatch(text)
    if not match or (step := float(match[3] or STEP_REDSHIFT)) <= 0:
        raise InputError(
            f"{name}: `drift` must be step, power, gp, or a step at a redshift above zero, as in "
            f"step:0.05; not {drift!r}"
        )
    return match[1] or match[2], step
