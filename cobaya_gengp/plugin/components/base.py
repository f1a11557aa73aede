"""What all our likelihoods and theories do at start-up."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import getdoc
from typing import Any, cast

from cobaya.log import LoggedError
from cobaya.theory import Provider, Theory
from cobaya.typing import empty_dict

from cobaya_gengp import __version__
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.probes.bao import SOUND_HORIZON
from cobaya_gengp.plugin.runs import frames, threads
from cobaya_gengp.plugin.runs.checks import (
    check_model,
    check_requirements,
    check_run,
    takes_computed_rdrag,
)
from cobaya_gengp.plugin.runs.entries import COBAYA_OPTIONS, full_options, is_ours
from cobaya_gengp.plugin.runs.overrides import (
    check_overrides,
    move_to_run,
    start_inside_priors,
    without_users_own,
)
from cobaya_gengp.plugin.runs.pickling import make_picklable
from cobaya_gengp.plugin.runs.protection import protect_run, resumed_run
from cobaya_gengp.plugin.runs.theory_option import spell_out
from cobaya_gengp.plugin.runs.upgrade import lasting_path, our_class, upgraded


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
    def _inherited(cls) -> dict[str, Any]:
        """A theory that `post` names again keeps its options; Cobaya would reset them."""
        removed = frames.removed_theories()
        return earlier_options(cls, frames.post_parent(), removed)

    @classmethod
    def _added_priors(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The priors that the rest of the run adds to its option `priors`, and that are stored."""
        return {}

    def _needed_params(self) -> list[str]:
        """The parameters without which a run must not start."""
        return []

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        # Cobaya's default turns a bug into a silently rejected point. A class attribute would
        # not do: the defaults of a second base class, such as Likelihood, overwrite it.
        defaults = {**defaults, "stop_at_error": True}
        run, own = frames.current_input(), cast(dict[str, Any], input_options)
        is_stored = bool(input_options.get("version"))
        has_blocks = input_options.get("params") or input_options.get("prior")
        if has_blocks and not is_stored and (frames.current_post() or not run):
            raise InputError("`params` and `prior` go beside the component's block, not in it")
        if run:  # These options are then Cobaya's own copy.
            own.update(upgraded(cls, input_options))
            defaults.update(cls._inherited())
            if not is_stored:
                move_to_run(own, run)
            elif own.get("external"):
                own["version"] = None  # as in the options that a resumed run is compared with
        spell_out(own, "theory")
        spell_out(own, "mean")
        options = {**defaults, **input_options}
        is_by_name = isinstance(options.get("priors"), Mapping | None)  # else the model refuses it
        if run and not is_stored and is_by_name and (added := cls._added_priors(options)):
            own["priors"] = options["priors"] = added | dict(options["priors"] or {})
        datasets = cls._datasets_for(options)
        defaults.update(cls._defaults_for(options))
        check_option_names(defaults, input_options)
        if frames.current_input() and input_options.get("mean", "") is None:
            cast(dict[str, Any], input_options).pop("mean")  # so that the one used is stored

        if not run.get("params"):
            run.pop("params", None)  # Cobaya would crash on an empty block.
        # Cobaya stops on a clash of names, and replaces a stored run, before any hook is called.
        check_run(frames.current_post() or run)
        has_rdrag = "rdrag" in {**defaults.get("params", {}), **(run.get("params") or {})}
        if hasattr(cls, "get_Hubble") and not has_rdrag and _must_save_rdrag(run):
            run.setdefault("params", {})["rdrag"] = {"derived": True, "latex": SOUND_HORIZON.latex}
        if defaults.get("params") and isinstance(run.get("params"), Mapping):
            params = without_users_own(defaults["params"], run["params"])
            check_overrides(params, run["params"], options)
            defaults["params"] = start_inside_priors(params, run["params"])
        protect_run(datasets)
        return defaults

    def initialize_with_params(self) -> None:
        if model := frames.current_model():
            with logged(self.get_name()):
                if post := frames.current_post():  # with what it adds, now that those are built
                    check_run(post | {"likelihood": post["likelihood"] | dict(model.likelihood)})
                self._store_as_class(model)
                check_requirements(model)
                given = {*model.input_params}
                if missing := [name for name in self._needed_params() if name not in given]:
                    raise InputError(
                        f"the run lacks the parameters {', '.join(missing)}; "
                        "an instance's are declared by passing its `params` as the run's"
                    )

    def _store_as_class(self, model: Any) -> None:
        """Store an instance by its class, where Cobaya would store only `external: true`."""
        kind = self.get_kind()
        for name, entry in (frames.filled_in_run().get(kind) or {}).items():
            if entry.get("external") is self:
                self._name = name
                own = full_options(type(self), self)
                own |= {key: vars(self)[key] for key in ("params", "prior") if key in vars(self)}
                own.pop("type", None)  # Cobaya has made no column for it
                own["class"] = lasting_path(f"{type(self).__module__}.{type(self).__qualname__}")
                for stored in (entry, model._updated_info[kind][name]):
                    stored.pop("external", None)
                    stored.update(own)
                protect_run(getattr(self, "datasets", ()), is_instance=True)

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        model = provider.model
        own, final = getattr(self, "prior", None) or {}, model.info().get("prior") or {}
        make_picklable(model.prior, {k: v for k, v in own.items() if final.get(k) == v})
        is_first = self is next(filter(is_ours, model.components), self)
        if is_first and not frames.current_post():  # `post` builds only a part of the model
            with logged(self.get_name()):
                check_model(model)

    @classmethod
    def _get_desc(cls, info: Mapping[str, Any] | None = None) -> str:
        """A short description for `cobaya-bib`, which would otherwise print the whole docstring."""
        return (getdoc(cls) or "").split("\n\n")[0]

    def get_version(self) -> str:
        return __version__


def earlier_options(cls: Any, stored: Mapping[str, Any], but: Sequence[str] = ()) -> dict[str, Any]:
    """The own options of the theory of this class in a stored run; empty if it has none."""
    for name, options in (stored.get("theory") or {}).items():
        if name not in but and our_class(name, options, "theory") is cls:
            options = full_options(cls, upgraded(cls, options))
            own = cls.get_defaults().keys() - COBAYA_OPTIONS
            return {name: options[name] for name in own}
    return {}


def _must_save_rdrag(run: Mapping[str, Any]) -> bool:
    """Whether BAO take it from a Boltzmann code, without which a report cannot repeat that."""
    if "rdrag" not in resumed_run().get("params", ["rdrag"]) or frames.current_post():
        return False
    return takes_computed_rdrag(run)


@contextmanager
def logged(name: str) -> Iterator[None]:
    """Turns an InputError into the error that Cobaya logs and always stops at."""
    try:
        yield
    except InputError as error:
        raise LoggedError(name, "%s", error) from error


def check_option_names(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    for option in given:
        if option not in defaults and option not in COBAYA_OPTIONS:
            own = [name for name in defaults if name not in {*COBAYA_OPTIONS, "data_checksums"}]
            raise unknown("option", option, [*own, "speed", "stop_at_error", "provides"])
