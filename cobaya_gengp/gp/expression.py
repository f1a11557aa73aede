"""Reads a kernel expression such as `se + periodic * (rq + linear)`. Nothing is evaluated."""

import re
from dataclasses import dataclass, field

from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.gp.shapes import SHAPES

KERNEL_NAMES = [*SHAPES, "dse"]
MOST_TERMS = 8
_LONGEST = 200  # characters

Products = list[list[int]]


@dataclass
class Expression:
    """A sum of `products`, each a list of indices into `names`, which are in the order written."""

    names: list[str] = field(default_factory=list)
    products: Products = field(default_factory=list)
    unit_amplitude: set[int] = field(default_factory=set)  # another factor carries the amplitude
    ordered: list[tuple[int, int]] = field(default_factory=list)  # the first has the longer l_f


def parse(text: str) -> Expression:
    if not isinstance(text, str):
        raise unknown("kernel", text, KERNEL_NAMES)
    if len(text) > _LONGEST:
        raise InputError(f"a kernel expression may have at most {_LONGEST} characters")
    result = _Parser(text).read()
    for product in result.products:
        if len(product) > 1 and "white" in (result.names[i] for i in product):
            raise InputError("white is scatter of the data: add it to a kernel, do not multiply")
    return result


class _Parser:
    """A recursive-descent parser of sums, products and brackets."""

    def __init__(self, text: str) -> None:
        self._tokens = re.findall(r"[^\s+*()]+|\S", text.lower())[::-1]
        self._result = Expression()
        self._malformed = InputError(
            f"cannot read the kernel {text!r}; join names with +, * and brackets, from "
            + ", ".join(KERNEL_NAMES)
        )

    def read(self) -> Expression:
        self._result.products = self._sum()
        if self._tokens:
            raise self._malformed
        return self._result

    def _takes(self, symbol: str) -> bool:
        return bool(self._tokens and self._tokens[-1] == symbol and self._tokens.pop())

    def _sum(self) -> Products:
        products = self._product()
        while self._takes("+"):
            products = products + self._product()
        return products

    def _product(self) -> Products:
        left = self._factor()
        while self._takes("*"):
            right = self._factor()
            simpler = left if len(left) < len(right) else right
            self._result.unit_amplitude.update(simpler[0])
            left = [a + b for a in left for b in right]
        return left

    def _factor(self) -> Products:
        if self._takes("("):
            inner = self._sum()
            if not self._takes(")"):
                raise self._malformed
            return inner
        if not self._tokens or self._tokens[-1] in "+*)":
            raise self._malformed
        names = self._result.names
        name, index = self._tokens.pop(), len(names)
        if name not in KERNEL_NAMES:
            raise unknown("kernel", name, KERNEL_NAMES)
        names += ["se", "se"] if name == "dse" else [name]
        if len(names) > MOST_TERMS:
            raise InputError(f"a kernel may have at most {MOST_TERMS} terms")
        if name == "dse":
            self._result.ordered.append((index, index + 1))
        return [[i] for i in range(index, len(names))]
