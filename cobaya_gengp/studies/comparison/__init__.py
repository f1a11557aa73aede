"""Kernels, mean functions and theories side by side."""

from cobaya_gengp.studies.comparison.records import Average, Comparison, CrossingRow, Row, TheoryRow
from cobaya_gengp.studies.comparison.run import KERNELS, METHODS, compare

__all__ = [
    "KERNELS",
    "METHODS",
    "Average",
    "Comparison",
    "CrossingRow",
    "Row",
    "TheoryRow",
    "compare",
]
