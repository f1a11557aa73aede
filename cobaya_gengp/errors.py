"""The errors that users are meant to read: one line each, shown without a traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """An option, a name or a file cannot be used as given.

    Examples
    --------
    >>> try:
    ...     gengp.fit("cc32", theory="steady_state")
    ... except gengp.InputError as error:
    ...     print(error)
    unknown theory 'steady_state'; choose from lcdm, wcdm, cpl, pade, ...
    """


class UnknownName(InputError):
    """A name is not among those that are defined."""


class AccuracyError(RuntimeError):
    """A result cannot be computed well enough to be quoted.

    Examples
    --------
    >>> try:
    ...     gengp.fit("cc32", mean="zero", priors={"sigma_f": 1e12})
    ... except gengp.AccuracyError as error:
    ...     print("rounding" in str(error))
    True
    """


LOST_PRECISION = (
    "the prior's variance is so much larger than that of the data that rounding would swamp the "
    "result: lower sigma_f in the priors, use mean: lcdm, or check the units of the errors"
)


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    return UnknownName(f"unknown {what} {name!r}; choose from {', '.join(choices)}")
