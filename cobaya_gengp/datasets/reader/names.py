"""The usual names of columns and of BAO quantities."""

import re

from .numerals import HUBBLE_UNIT

_ERROR = "(?:1?sigma|sig|err|errors?|unc|uncert|uncertainty|std|stddev|sd|standarddeviation)"
_PREFIX = f"(?:{_ERROR}|delta|d|e|s)"
_HUBBLE = "(?:h|hz|hofz|hubble|hubblerate|hubbleparameter|hz?obs)"
_MODULUS = "(?:mu|muobs|distmod|distancemodulus|mush0es)"
_MAGNITUDE = "(?:mb|mag|magnitude)"

# For each role, patterns of plain names, best first: Pantheon+ has both zHD and zCMB.
_PATTERNS = {
    "z": ("zhd", "z|zcmb|redshiftz?|zeff|effectiveredshift"),
    "z_helio": ("zhel|zhelio",),
    "x": ("x",),
    "quantity": ("quantity|observable",),
    "H": (_HUBBLE,),
    "mu": ("mbcorr", _MODULUS, _MAGNITUDE),
    "y": ("y",),
    "value": ("value|valueatz|measurement",),
}
_SUFFIXES = {
    "error": "(?:tot|total|diag|final)?",
    "error_plus": "(?:plus|up|upper|hi|high)",
    "error_minus": "(?:minus|down|lower|lo|low)",
    "error_stat": "(?:stat|statistical)",
    "error_sys": "(?:sys|syst|systematic)",
}
VALUE_ROLES = ("H", "mu", "y", "value")
ERROR_ROLES = tuple(_SUFFIXES)
ROLES = (*_PATTERNS, *ERROR_ROLES)


def plain(name: str) -> str:
    """A name without its case, units, punctuation and LaTeX: `$\\sigma_{H(z)}$` is `sigmahz`."""
    name = re.sub(r"\\(?:math|text)[a-z]*|\\(?:rm|bf|it)(?![a-z])", "", name.lower())
    name = re.sub(rf"(?:\bin )?{HUBBLE_UNIT}|[(\[]mag[)\]]|\(68 *\\?%\)", "", name, flags=re.I)
    name = re.sub(r"(?<=.)[(\[]1 *(?:σ|\\?sigma)[)\]]", "", name)
    spelt = {"σ": "sigma", "μ": "mu", "µ": "mu", "δ": "delta", "±": "err", "+": "plus", "%": "pct"}
    name = re.sub(r"(?<=\w)-$", "minus", name.strip()).translate(str.maketrans(spelt))
    return re.sub(r"[\W_]", "", name)


def find(role: str, header: list[str]) -> list[int]:
    """The columns that have the best name for `role`."""
    for pattern in _PATTERNS[role]:
        if found := _matching(pattern, header):
            return found
    return []


def find_error(role: str, header: list[str], value_name: str) -> list[int]:
    """The columns named as an error of the column `value_name`, else as just an error."""
    value = re.escape(plain(value_name))
    for group in (_HUBBLE, "(?:mu|muobs|distmod|distancemodulus)", _MAGNITUDE):
        if re.fullmatch(group, plain(value_name)):
            value = group
    suffix = _SUFFIXES[role]
    own = f"(?:{_PREFIX}(?:on|of|in)?{value}|{value}(?:{_ERROR}|e)){suffix}|{_ERROR}{suffix}{value}"
    bare = f"{_ERROR}{suffix}|{suffix}{_ERROR}"
    if role in ("error_stat", "error_sys"):
        bare += f"|{value}?{suffix}"
    return _matching(f"{own}|{bare}", header)


def known(name: str) -> bool:
    return any(find(role, [name]) for role in _PATTERNS) or any(
        find_error("error", [name], value) for value in ("H", "mu", "mb", "y")
    )


def is_abscissa(name: str) -> bool:
    return bool(find("z", [name]) or find("x", [name]))


def bao_quantity(label: str) -> str | None:
    """Cobaya's spelling of a distance ratio such as `D_M/r_d`."""
    match = re.fullmatch(r"d([mhva])z?(?:over)?r(?:s|d|drag)", plain(label))
    return f"D{match[1].upper()}_over_rs" if match else None


def _matching(pattern: str, header: list[str]) -> list[int]:
    return [index for index, name in enumerate(header) if re.fullmatch(pattern, plain(name))]
