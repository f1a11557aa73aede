"""Tables as Markdown."""

from collections.abc import Iterable, Sequence

from cobaya_gengp.arrays import Array
from cobaya_gengp.report import table as cells


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines])


def interval(quantiles: Array | None) -> str:
    return cells.interval(quantiles).text.replace("+-", "±")
