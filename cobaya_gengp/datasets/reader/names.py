"""The usual names of columns and of quantities."""

import re

from ..checks import ROW_LABELS
from .numerals import HUBBLE_UNIT

_ERROR = "(?:1?sigma|sig|err|errors?|unc|uncert|uncertainty|std|stddev|sd|standarddeviation)"
_PREFIX = f"(?:{_ERROR}|delta|d|e|s)"
_HUBBLE = "(?:h|hz|hofz|hubble|hubblerate|hubbleparameter|hz?obs)"
_MODULUS = "(?:mu|muobs|distmod|distancemodulus|mush0es)"
_MAGNITUDE = "(?:mb|mag|magnitude)"
_FIDUCIAL = "(?:fid|fiducial|ref)"
_OMEGAM, _PRODUCT = "(?:omegam?|om|ωm?)0?", "hz?daz?"
# The quantities of the kinds growth, distance and expansion.
_MEASURED = {
    "f_sigma8": "(?:fs(?:ig(?:ma)?)?8(?:z|obs)?)",
    "D_L": "(?:dlz?|dlum|lum(?:inosity)?dist(?:ance)?)",
    "D_A": "(?:daz?|dd|angular(?:diameter)?distance)",
    "D_M": "(?:dmz?|transversecomovingdistance)",
    "D_dt": "(?:dd(?:elta)?t|timedelaydistance)",
    "E": "(?:e|ez|eofz|hz?(?:over)?h0)",
}

# For each role, patterns of plain names, best first: Pantheon+ has both zHD and zCMB.
_PATTERNS = {
    "z": ("zhd", "z|zcmb|red(?:shiftz?)?|zeff|effectiveredshift", "z(?:l|d|lens)|lensredshift"),
    "z_source": ("z(?:s|src|source)|sourceredshift",),
    "fiducial_omegam": (f"{_FIDUCIAL}{_OMEGAM}|{_OMEGAM}{_FIDUCIAL}",),
    "fiducial_H_DA": (f"{_FIDUCIAL}{_PRODUCT}|{_PRODUCT}{_FIDUCIAL}",),
    "z_helio": ("zhel|zhelio",),
    "x": ("x",),
    "quantity": ("quantity|observable",),
    "H": (_HUBBLE,),
    "mu": ("mbcorr", _MODULUS, _MAGNITUDE),
    "y": ("y",),
    "value": ("value|valueatz|measurement",),
    **{name: (pattern,) for name, pattern in _MEASURED.items()},
}
_SUFFIXES = {
    "error": "(?:tot|total|diag|final)?",
    "error_plus": "(?:plus|up|upper|hi|high)",
    "error_minus": "(?:minus|down|lower|lo|low)",
    "error_stat": "(?:stat|statistical)",
    "error_sys": "(?:sys|syst|systematic)",
}
# A header's values are those of the first group that it has: "e" may also name an error.
VALUE_GROUPS = (("H", "mu"), ("value", "y"), ("f_sigma8", "D_L", "D_A", "D_M", "D_dt"), ("E",))
VALUE_ROLES = tuple(role for group in VALUE_GROUPS for role in group)
ERROR_ROLES = tuple(_SUFFIXES)
SIDES = ("error_plus", "error_minus")
BAO_ROLES = ("DM_over_rs", "DH_over_rs", "DV_over_rs", "DA_over_rs", "F_AP")
ROLES = (*_PATTERNS, *ERROR_ROLES, "error_percent")


def plain(name: str) -> str:
    """A name without its case, units, punctuation and LaTeX: `$\\sigma_{H(z)}$` is `sigmahz`."""
    name = re.sub(r"\\(?:math|text)[a-z]*|\\(?:rm|bf|it)(?![a-z])", "", name.lower())
    name = re.sub(rf"(?:\bin )?{HUBBLE_UNIT}|[(\[]mag[)\]]|\(68 *\\?%\)", "", name, flags=re.I)
    name = re.sub(r"(?<=.)[(\[]1 *(?:σ|\\?sigma)[)\]]", "", name)
    name = re.sub(r"[(\[]\W*[mg]pc\W*[)\]]|(?: in |[_ /])[mg]pc$", "", name)
    spelt = {"σ": "sigma", "μ": "mu", "µ": "mu", "δ": "delta", "±": "err", "+": "plus", "%": "pct"}
    spelt |= {"₀": "0", "₈": "8"}
    name = re.sub(r"(?<=\w)-$", "minus", name.strip()).translate(str.maketrans(spelt))
    return re.sub(r"[\W_]", "", name)


def find(role: str, header: list[str]) -> list[int]:
    """The columns that have the best name for `role`."""
    for pattern in _PATTERNS[role]:
        if found := matching(pattern, header):
            return found
    return []


def find_error(role: str, header: list[str], value_name: str) -> list[int]:
    """The columns named as an error of the column `value_name`, else as just an error."""
    value = re.escape(plain(value_name))
    for group in (_HUBBLE, "(?:mu|muobs|distmod|distancemodulus)", _MAGNITUDE, *_MEASURED.values()):
        if re.fullmatch(group, plain(value_name)):
            value = group
    if ratio := bao_quantity(value_name):
        value = f"(?:{value}|{plain(ratio).removesuffix('overrs')}(?:(?:over)?r[sd])?)"
    suffix = _SUFFIXES[role]
    own = f"(?:{_PREFIX}(?:on|of|in)?{value}|{value}(?:{_ERROR}|e)){suffix}|{_ERROR}{suffix}{value}"
    bare = f"{_ERROR}{suffix}|{suffix}{_ERROR}"
    if role in ("error_stat", "error_sys"):
        bare += f"|{value}?{suffix}"
    return matching(f"{own}|{bare}", header)


def find_side(role: str, header: list[str], value_name: str) -> list[int]:
    """The columns named as one side of `value_name` with no word for an error, as D_L_upper."""
    return matching(re.escape(plain(value_name)) + _SUFFIXES[role], header)


def possible_errors(header: list[str], value: int, has_error: bool) -> list[int]:
    """The columns named as some error, but for those of other columns."""
    plains, found = list(map(plain, header)), []
    # With no error of its own, a magnitude may share that of a distance modulus.
    twins = matching(f"mbcorr|{_MODULUS}", header) if not has_error else []
    for index, name in enumerate(plains):
        rest, count = re.subn("sigma(?!s?8)|err(?:ors?)?|uncert(?:ainty)?", "", name, count=1)
        owners = [i for i, other in enumerate(plains) if other and rest.startswith(other)]
        owner = max(owners, key=lambda i: len(plains[i]), default=value)
        if count and index != value and owner in (value, *twins) and not rest.startswith("z"):
            found.append(index)
    return found


def is_wide(header: list[str]) -> bool:
    """Whether BAO quantities, and no other values, head its columns."""
    rivals = (*VALUE_GROUPS[0], *VALUE_GROUPS[1])
    return any(map(bao_quantity, header)) and not any(find(role, header) for role in rivals)


def is_value(name: str) -> bool:
    """Whether a column of this name holds measured values."""
    return bool(quantity(name) or find("value", [name]))


def quantity(label: str) -> str | None:
    """Our spelling of any quantity that we fit."""
    roles = (role for role in VALUE_ROLES if role != "value" and find(role, [label]))
    return bao_quantity(label) or next(roles, None)


def are_labels(cells: set[str]) -> bool:
    """Whether a column says which quantity each row holds."""
    are_distances = all(quantity(cell) in ROW_LABELS["distance"] for cell in cells)
    may_be_initials = cells <= {"DA", "DM"}
    return any(map(is_quantity, cells)) or (are_distances and not may_be_initials)


def is_quantity(label: str) -> bool:
    """Whether a cell names a quantity of galaxy surveys, one that we can fit or not."""
    pattern = r"(?:bao)?(?:d[mhval]z?|hz?|r[sd]|rdrag|over|times|fid|mpc){2,}|fs(?:igma)?s?8|fap"
    return bool(re.fullmatch(pattern, plain(label)))


def are_plain(labels: list[str]) -> bool:
    """Whether all rows are labelled as H, or all as distance moduli."""
    return len(labels) in (len(matching(_HUBBLE, labels)), len(matching(_MODULUS, labels)))


def known(name: str) -> bool:
    return (
        bool(bao_quantity(name))
        or any(find(role, [name]) for role in _PATTERNS)
        or any(find_error("error", [name], value) for value in ("H", "mu", "mb", "y", *_MEASURED))
    )


def is_abscissa(name: str) -> bool:
    return bool(find("z", [name]) or find("x", [name]))


def bao_quantity(label: str) -> str | None:
    """Cobaya's spelling of a distance ratio such as `D_M/r_d`."""
    if re.fullmatch("fap|dm(?:over)?dh", plain(label)):
        return "F_AP"
    match = re.fullmatch(r"d([mhva])z?(?:over)?r(?:s|d|drag)", plain(label))
    return f"D{match[1].upper()}_over_rs" if match else None


def matching(pattern: str, header: list[str]) -> list[int]:
    return [index for index, name in enumerate(header) if re.fullmatch(pattern, plain(name))]
