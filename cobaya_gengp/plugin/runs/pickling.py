"""Lets a model be pickled, as process pools need: Cobaya makes closures of our priors."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from cobaya.tools import _fast_norm_logpdf, get_external_function


class _Remade(partial[Any]):
    """A function that is pickled as the call that made it."""

    recipe: tuple[Any, Any]

    def __reduce__(self) -> Any:
        return _remade, self.recipe


def _remade(make: Callable[[Any], Any], source: Any) -> _Remade:
    function = _Remade(make(source))
    function.recipe = make, source
    return function


def make_picklable(prior: Any, own: Mapping[str, str]) -> None:
    """Mends the normal priors of a `cobaya.prior.Prior`, and the external ones in `own`."""
    for place, index in enumerate(prior._non_uniform_indices):
        if prior.pdf[index].dist.name == "norm":
            prior._non_uniform_logpdf[place] = _remade(_fast_norm_logpdf, prior.pdf[index])
    for name in own.keys() & prior.external.keys():
        logp = _remade(get_external_function, own[name])
        prior.external[name] = prior.external[name]._replace(logp=logp)
