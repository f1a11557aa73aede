"""What all our likelihoods and theories do at start-up."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

from cobaya.log import LoggedError
from cobaya.theory import Provider, Theory
from cobaya.typing import empty_dict

from cobaya_gengp import __version__
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.runs import frames, threads
from cobaya_gengp.runs.checks import check_model, check_requirements, check_run
from cobaya_gengp.runs.entries import COBAYA_OPTIONS, is_ours
from cobaya_gengp.runs.overrides import check_overrides, start_inside_priors
from cobaya_gengp.runs.protection import protect_run
from cobaya_gengp.runs.upgrade import upgraded


class Component(Theory):
    """Fills in the defaults that follow from the options, and checks the run as a whole."""

    def __init__(self, info: Any = empty_dict, name: str | None = None, **kwargs: Any) -> None:
        threads.limit_blas_under_mpi()
        with logged(name or type(self).__name__):
            # `post` rebuilds a stored theory without asking for its defaults.
            check_run(frames.current_post())
            super().__init__(upgraded(type(self), info), name, **kwargs)

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Defaults that depend on `options` (`params`, `prior`, ...). May raise InputError."""
        return {}

    @classmethod
    def _datasets_for(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        """The data that enter the posterior through this component."""
        return ()

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        # Cobaya's default turns a bug into a silently rejected point. A class attribute would
        # not do: the defaults of a second base class, such as Likelihood, overwrite it.
        defaults = {**defaults, "stop_at_error": True}
        if frames.current_input():  # These options are then Cobaya's own copy.
            cast(dict[str, Any], input_options).update(upgraded(cls, input_options))
        options = {**defaults, **input_options}
        datasets = cls._datasets_for(options)
        defaults.update(cls._defaults_for(options))
        _check_option_names(defaults, input_options)

        run = frames.current_input()
        if not run.get("params"):
            run.pop("params", None)  # Cobaya would crash on an empty block.
        # Cobaya stops on a clash of names, and replaces a stored run, before any hook is called.
        check_run(frames.current_post() or run)
        if defaults.get("params") and isinstance(run.get("params"), Mapping):
            check_overrides(defaults["params"], run["params"], options)
            defaults["params"] = start_inside_priors(defaults["params"], run["params"])
        protect_run(datasets)
        return defaults

    def initialize_with_params(self) -> None:
        if model := frames.current_model():
            with logged(self.get_name()):
                check_requirements(model)

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        is_first = self is next(filter(is_ours, provider.model.components), self)
        if is_first and not frames.current_post():  # `post` builds only a part of the model
            with logged(self.get_name()):
                check_model(provider.model)

    def get_version(self) -> str:
        return __version__


@contextmanager
def logged(name: str) -> Iterator[None]:
    """Turns an InputError into the error that Cobaya logs and always stops at."""
    try:
        yield
    except InputError as error:
        raise LoggedError(name, "%s", error) from error


def _check_option_names(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    for option in given:
        if option not in defaults and option not in COBAYA_OPTIONS:
            own = [name for name in defaults if name not in {*COBAYA_OPTIONS, "data_checksums"}]
            raise unknown("option", option, [*own, "speed", "stop_at_error", "provides"])
