"""The built-in theories that are formulas, and the ways in which a user may give a theory."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology import theory_checks as checks
from cobaya_gengp.physics.cosmology.expansion import THEORIES, W0, WA, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import TextFormula
from cobaya_gengp.physics.cosmology.scalar_field import START
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.physics.registry import register

_OF_WCDM = {"priors": {"w": W0.default}, "lcdm": {"w": -1}, "latex": {"w": W0.latex}}
_OF_CPL = {
    "priors": {"w": W0.default, "wa": WA.default},
    "lcdm": {"w": -1, "wa": 0},
    "latex": {"w": W0.latex, "wa": WA.latex},
}
# The first six are those of DESI's extended analysis (Lodha et al. 2025, arXiv:2503.14743).
BUILT_IN: dict[str, dict[str, Any]] = {
    "ba": {"label": "BA", "w": "w + wa * (1 - a) / (a**2 + (1 - a)**2)", **_OF_CPL},
    "jbp": {"label": "JBP", "w": "w + wa * a * (1 - a)", **_OF_CPL},
    "exp": {"label": "EXP", "w": "w - wa + wa * exp(1 - a)", **_OF_CPL},
    "log": {"label": "LOG", "w": "w - wa * log(a)", **_OF_CPL},
    "thawing": {"label": "Thawing", "w": "w - 1.58 * (1 + w) * (1 - a)", **_OF_WCDM},
    "mirage": {"label": "Mirage", "w": "w - 3.66 * (1 + w) * (1 - a)", **_OF_WCDM},
    "exp_potential": {
        "label": "Exponential potential",
        "potential": "exp(-slope * phi)",
        "priors": {"slope": [0, 2]},
        "lcdm": {"slope": 0},
        "latex": {"slope": r"\lambda"},
    },
    # A vacuum that gives dark matter energy at the rate xi H rho_de.
    "interacting": {
        "label": "Interacting vacuum",
        "f_de": "(1 + z)**xi",
        "matter": "1 + (1 - omegam - omk) / omegam * xi / (3 - xi) * (a**(3 - xi) - 1)",
        "priors": {"xi": [-1, 1]},
        "lcdm": {"xi": 0},
    },
}
for _name, _keys in BUILT_IN.items():
    register(THEORIES, _name, Theory._trusted(_name, **_keys))

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*[=:](?!=)(.*)", re.DOTALL)
_LONGEST_LABEL = 40


FINGERPRINT = "fingerprint"  # a key that a stored run adds to the theory of a Python function


def theory_of(given: Any, priors: Any = None) -> ExpansionModel:
    """The theory that a name, a YAML file, text such as "w = ...", or a dict of keys stands for.

    A parameter that has no prior there takes that of `priors`.
    """
    if isinstance(given, ExpansionModel):
        return given
    if isinstance(given, str) and given in THEORIES:
        return THEORIES[given]
    if not is_definition(given):
        known = [*THEORIES, "or give a Theory", "a .yaml file", "or text such as 'w = w0 + w1*z'"]
        raise unknown("theory", given, known)
    if isinstance(given, Mapping):
        keys = {key: value for key, value in given.items() if key != FINGERPRINT}
    else:
        keys = _keys_in_file(Path(given)) if _is_file_name(given) else _keys_in_text(given)
    for key in keys.keys() - {"name", *checks.FORMULA_KEYS, "priors", "lcdm", "label", "latex"}:
        raise checks.unknown_key(key)
    if isinstance(priors, Mapping) and isinstance(keys.get("priors"), Mapping | None):
        own = keys.get("priors") or {}
        keys["priors"] = {n: priors[n] for n in _own_names(keys) if n in priors} | dict(own)
    return Theory(**{"name": "custom", **keys})


def is_definition(given: Any) -> bool:
    """Whether this spells a theory out, and is not the name of something built in."""
    if isinstance(given, Mapping | ExpansionModel):
        return True
    return _is_file_name(given) or (isinstance(given, str) and "=" in given)


def as_specified(theory: ExpansionModel) -> str | ExpansionModel:
    """What stands for it in a Specification: its name if that is registered, or else itself."""
    return theory.name if THEORIES.get(theory.name) is theory else theory


def _is_file_name(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and str(given).lower().endswith((".yaml", ".yml"))


def _keys_in_text(text: str) -> dict[str, Any]:
    """Read "f_de = ...; matter = ...; lcdm: xi = 0". A short formula is its own label."""
    keys: dict[str, Any] = {}
    for part in filter(str.strip, text.split(";")):
        match = _ASSIGNMENT.fullmatch(part)
        if not match or match[1] not in (*checks.FORMULA_KEYS, "lcdm"):
            raise InputError(
                f"cannot read {part.strip()!r}: begin with w =, f_de =, potential =, matter = or "
                "lcdm:"
            )
        if match[1] in keys:
            raise InputError(f"the theory gives {match[1]} twice; keep one")
        keys[match[1]] = match[2].strip()
    label = "; ".join(f"{key} = {formula}" for key, formula in keys.items() if key != "lcdm")
    if "lcdm" in keys:
        pairs = [_ASSIGNMENT.fullmatch(pair) for pair in keys["lcdm"].split(",")]
        if not all(pairs):
            raise InputError(f"write lcdm as in lcdm: w0 = -1, w1 = 0, not as {keys['lcdm']!r}")
        keys["lcdm"] = {pair[1]: pair[2].strip() for pair in pairs if pair}
    return keys | ({"label": label} if len(label) <= _LONGEST_LABEL else {})


def _keys_in_file(path: Path) -> dict[str, Any]:
    import yaml

    try:
        keys = yaml.safe_load(path.expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not plain YAML: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise InputError(f"{path} is no theory: it needs keys such as `w:` and `priors:`")
    name = re.sub(r"\W", "_", path.stem)[:50]
    return {"name": name if checks.is_free_name(name) else f"my_{name}", **keys}


def _own_names(keys: Mapping[str, Any]) -> list[str]:
    """The names in the text of these keys that can only be the theory's own parameters."""
    names = []
    for key in checks.FORMULA_KEYS:
        if isinstance(keys.get(key), str):
            used = TextFormula(keys[key]).names
            names += [name for name in used if name not in checks.variables_of(key)]
    return names + [START] * ("potential" in keys)
