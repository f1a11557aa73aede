"""A user's formula, as text or as a Python function, and its derivatives by redshift.

Text is read by Python's parser, and then worked out by this module alone: it is never run.
"""

import ast
import inspect
import re
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.piecewise import Pieces

_LONGEST = 2000  # characters
_CONSTANTS = {"pi": np.pi, "e": np.e}
_UFUNCS = (
    "exp expm1 log log10 log2 log1p sqrt cbrt square power abs sign heaviside floor ceil minimum "
    "maximum hypot sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh"
)
# Each function with the number of its arguments.
_FUNCTIONS: dict[str, tuple[Any, int]] = {
    **{name: (getattr(np, name), getattr(np, name).nin) for name in _UFUNCS.split()},
    **{"ln": (np.log, 1), "sinc": (np.sinc, 1), "where": (np.where, 3), "clip": (np.clip, 3)},
}
_OPERATORS: dict[type, Any] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
    **dict.fromkeys((ast.And, ast.BitAnd), np.logical_and),
    **dict.fromkeys((ast.Or, ast.BitOr), np.logical_or),
    **dict.fromkeys((ast.Not, ast.Invert), np.logical_not),
}
# Of the differences for each order of derivative, over 1 + z: rounding then matches truncation.
_DIFFERENCE_STEPS = {1: 5e-5, 2: 4e-4, 3: 1.5e-3, 4: 4e-3}

# A number, a name, or a function followed by the trees of its arguments.
Tree = Any


class Formula:
    """A function of the variables `names`. `record` stands for it in a stored file."""

    names: tuple[str, ...]
    record: Any

    def __call__(self, variables: Values) -> Array:
        raise NotImplementedError

    def __str__(self) -> str:
        if isinstance(self.record, str):
            return self.record
        return f"the Python function {self.record['function']}({', '.join(self.names)})"

    def at(self, values: Values, z: Array) -> Array:
        """Its values at z, for columns of parameters: (len(columns), n)."""
        found = self({"omk": 0.0, **values, "z": z, "a": 1 / (1 + z)})
        return np.broadcast_to(found, (len(values["omegam"]), z.shape[-1]))


class TextFormula(Formula):
    """Arithmetic, comparisons and NumPy's usual functions. `known` names are never constants."""

    def __init__(self, text: str, known: Collection[str] = ()) -> None:
        self.record, self._known, self.names = text.strip(), tuple(known), ()
        if len(text) > _LONGEST:
            raise InputError(f"a formula may have at most {_LONGEST} characters")
        plain = re.sub(r"\b(np|numpy)\.", "", " ".join(text.split())).replace("^", "**")
        try:
            self._tree = self._read(ast.parse(plain, mode="eval").body)
        except InputError:
            raise
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            advice = "check its brackets, and write each product with *"
            if re.search(r"\blambda\b", text):
                advice = "lambda is a word of Python, so call that parameter lam"
            raise InputError(f"cannot read {self.record!r}: {advice}") from None

    def __call__(self, variables: Values) -> Array:
        return _worked_out(self._tree, variables)

    def _read(self, node: ast.expr) -> Tree:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name):
                return self._variable(name)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return (_function(name, len(arguments)), *map(self._read, arguments))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return (np.where, *map(self._read, (test, body, otherwise)))
        return self._operation(node)

    def _operation(self, node: ast.expr) -> Tree:
        match node:
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)], self._read(left), self._read(right)
            case ast.UnaryOp(op=op, operand=operand):
                return _OPERATORS[type(op)], self._read(operand)
            case ast.BoolOp(op=op, values=terms):
                return reduce(lambda x, y: (_OPERATORS[type(op)], x, y), map(self._read, terms))
            case ast.Compare(left=left, ops=ops) if all(type(op) in _OPERATORS for op in ops):
                _require_brackets(node)
                sides = [self._read(side) for side in (left, *node.comparators)]
                tests = [(_OPERATORS[type(op)], *sides[i : i + 2]) for i, op in enumerate(ops)]
                return reduce(lambda x, y: (np.logical_and, x, y), tests)
        raise InputError(
            f"cannot use {ast.unparse(node)!r}: text has only numbers, names, arithmetic, "
            "comparisons and functions such as exp"
        )

    def _variable(self, name: str) -> Tree:
        if name in _CONSTANTS and name not in self._known:
            return _CONSTANTS[name]
        self.names += (name,) * (name not in self.names)
        return name


def _require_brackets(comparison: ast.Compare) -> None:
    """Refuse z > 0.5 & z < 1, which Python reads as z > (0.5 & z) < 1."""
    for side in (comparison.left, *comparison.comparators):
        if isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr):
            raise InputError("put each comparison in brackets, or join them by `and` and `or`")


class PythonFormula(Formula):
    """A function that takes arrays by name. An argument that is not `known` keeps any default."""

    def __init__(self, function: Callable[..., Any], known: Collection[str] = ()) -> None:
        try:
            arguments = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            arguments = None
        if arguments is None or any(
            p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in arguments
        ):
            raise InputError("a function must name each of its arguments, as in lambda z, w0: ...")
        self.function = function
        self.names = tuple(p.name for p in arguments if p.default is p.empty or p.name in known)
        # Two functions of one name may differ, so each has an identity of its own.
        name = getattr(function, "__name__", type(function).__name__)
        self.record = {"function": name, "takes": list(self.names), "id": uuid.uuid4().hex}

    def __call__(self, variables: Values) -> Array:
        # Arrays of one shape let it index one by a mask of another.
        arrays = np.broadcast_arrays(*(variables[name] for name in self.names))
        found = self.function(**{n: x.copy() for n, x in zip(self.names, arrays, strict=True)})
        if np.iscomplexobj(found):
            found = np.where(np.imag(found) == 0, np.real(found), np.nan)
        if found is None:
            raise TypeError("it returns nothing")
        return np.broadcast_to(np.asarray(found, dtype=float), arrays[0].shape if arrays else ())


class SavedFormula(Formula):
    """A Python function, known only by the curves that it gave for the `rows` of a saved fit.

    For a potential those are ln f.
    """

    def __init__(
        self, record: Mapping[str, Any], theory: str, rows: Mapping[str, Array], pieces: Pieces
    ) -> None:
        self.record, self.names, self._theory = dict(record), tuple(record["takes"]), theory
        self.rows, self.pieces = dict(rows), pieces
        self._keys = row_keys({"omegam": np.zeros((pieces.owner[-1] + 1, 1)), **rows}, rows)

    def at(self, values: Values, z: Array) -> Array:
        return self.pieces.at(self.members(values), z)

    def members(self, values: Values) -> Array:
        """Which of its rows these columns are."""
        wanted = row_keys({"omk": 0 * values["omegam"], **values}, self.rows)
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        if (self._keys[found] != wanted).any():
            raise InputError(
                f"this needs the Python function of the theory {self._theory}, which a saved fit "
                "does not hold; define it again, and use load_fit(path, theory=...)"
            )
        return found


def row_keys(columns: Values, names: Iterable[str]) -> Array:
    """Each row of the named columns as one value, which can be sorted and looked up."""
    rows = np.hstack([np.zeros((len(columns["omegam"]), 1)), *(columns[n] for n in names)]) + 0.0
    return np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}")[:, 0]


def formula_of(given: Any, known: Collection[str]) -> Formula:
    """Read text, a number or a function. `known` are the variables that it may use."""
    if isinstance(given, Formula):
        return given
    if callable(given):
        return PythonFormula(given, known)
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise InputError(f"a formula is text or a Python function, not {given!r}")
    return TextFormula(str(given), known)


def taylor_series(function: Callable[[Array], Array], z: Array, order: int) -> list[Array]:
    """The Taylor coefficients about z, from one-sided differences.

    They look to higher z, or to lower z where that is smoother, so that they never span a step
    (the ENO rule of Harten et al. 1987, J. Comput. Phys. 71, 231).
    """
    value = function(z)
    if not order:
        return [value]

    def one_sided(step: Array) -> tuple[list[Array], Array]:
        changes = np.array([function(z + k * step) - value for k in range(1, order + 3)])
        terms = np.tensordot(_difference_weights(order + 2), changes, 1)
        roughness = np.where(np.isnan(terms[-1]), np.inf, np.abs(terms[-1]))
        return [terms[k - 1] / step**k for k in range(1, order + 1)], roughness

    step = _DIFFERENCE_STEPS[order] * (1 + z)
    terms, roughness = one_sided(step)
    if (is_rough := roughness > 1e-11 * np.abs(value) + 1e-13).any():
        others, other_roughness = one_sided(-step)
        is_better = is_rough & (10 * other_roughness < roughness)
        terms = [np.where(is_better, *pair) for pair in zip(others, terms, strict=True)]
    return [value, *terms]


@cache
def _difference_weights(count: int) -> Array:
    """The matrix from f(k) - f(0) to the coefficients of x^k, both for k = 1, ..., count."""
    steps = np.arange(1.0, count + 1)
    return np.linalg.inv(steps[:, None] ** steps)


def _function(name: str, arguments: int) -> Any:
    if name not in _FUNCTIONS:
        raise InputError(
            f"unknown function {name!r}; for a product write {name}*(...), or choose from "
            + ", ".join(_FUNCTIONS)
        )
    function, wanted = _FUNCTIONS[name]
    if arguments != wanted:
        raise InputError(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {arguments}")
    return function


def _worked_out(tree: Tree, variables: Values) -> Any:
    if isinstance(tree, tuple):
        function, *arguments = tree
        # A comparison counts as 0 or 1.
        return np.asarray(function(*[_worked_out(part, variables) for part in arguments]), float)
    return variables[tree] if isinstance(tree, str) else tree
