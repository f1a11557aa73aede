"""A component that measurements enter: their installation, checksums and citations."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from cobaya.likelihood import Likelihood
from cobaya.likelihoods.base_classes import SN
from cobaya.likelihoods.base_classes.Mb import Mb
from cobaya.theory import Provider
from cobaya.typing import empty_dict

from cobaya_gengp.datasets import Dataset, bibtex
from cobaya_gengp.datasets.installed import SAMPLES, Sample, add_packages_path
from cobaya_gengp.datasets.spec import built_in_name, entries_of
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.plugin.components.base import Component, logged
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.data_cache import load_once


class DataComponent(Component):
    """A component that measurements enter. Its `initialize` sets `datasets`."""

    data: Any = None
    # Filled in at start-up, so that a stored run can tell when its tables have changed.
    data_checksums: Sequence[str] | None = None

    @classmethod
    def _datasets_for(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        datasets = load_once(options["data"])
        stored = options.get("data_checksums")
        if stored is not None and stored != [data.checksum for data in datasets]:
            raise InputError(
                f"the data ({', '.join(data.name for data in datasets)}) have changed since "
                "`data_checksums` was recorded, and a chain cannot be mixed with other data; "
                "restore them, or start a new run from an input without `data_checksums`"
            )
        return datasets

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        defaults = super().get_modified_defaults(defaults, input_options)
        datasets = cls._datasets_for({**defaults, **input_options})
        if frames.current_input() and input_options.get("data_checksums", ()) is None:
            # An empty entry would override the default. These options are Cobaya's own copy.
            cast(dict[str, Any], input_options).pop("data_checksums")
        return {**defaults, "data_checksums": [data.checksum for data in datasets]}

    def initialize(self) -> None:
        add_packages_path(self.packages_path)
        self.datasets = self._datasets_for(vars(self))

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        priors = getattr(self, "priors", None) or {}
        has_own = isinstance(self, Likelihood) and any(
            probe_of(d).free_offsets for d in self.datasets
        )
        with logged(self.get_name()):
            if "Mb" in priors and not has_own:
                raise InputError(
                    "a prior on Mb would reach only the guide; set `use_abs_mag: true` in the "
                    "supernova likelihood, and give Mb its prior in `params`"
                )
            for other in provider.model.likelihood.values():
                if has_own and isinstance(other, Mb):
                    raise InputError(
                        f"{other.get_name()} would not calibrate these supernovae; use the option "
                        f"`priors: {{Mb: {{dist: norm, loc: {other.Mb_mean}, scale: "
                        f"{other.Mb_std}}}}}` of cobaya_gengp.GP instead, or one of Cobaya's "
                        "supernova likelihoods with `use_abs_mag: true`"
                    )

    @classmethod
    def is_installed(cls, path: str, data: bool = True, **_: Any) -> bool:
        """Tell `cobaya-install` whether `path` has the samples that the input names."""
        options = frames.installed_options()
        samples = (SAMPLES.get(built_in_name(entry) or "") for entry in cls._entries(options))
        return not data or all(sample.is_in(path) for sample in samples if sample)

    @classmethod
    def install(cls, path: str, **kwargs: Any) -> bool:
        return cls.is_installed(path, **kwargs) or SN.install(path=path, **kwargs)

    @classmethod
    def _entries(cls, options: Mapping[str, Any]) -> list[Any]:
        given = options.get("data") or options.get("guide")
        return entries_of(given or cls.get_defaults().get("data") or [])

    @classmethod
    def _cited_data(cls, options: Mapping[str, Any]) -> Sequence[Dataset | Sample]:
        """Samples are cited whether or not they are installed."""
        return [
            SAMPLES.get(built_in_name(entry) or "") or load_once(entry)[0]
            for entry in cls._entries(options)
        ]

    @classmethod
    def _get_desc(cls, info: Mapping[str, Any] | None = None) -> str:
        sources = [
            data.name + (rf" \cite{{{','.join(data.citations)}}}" if data.citations else "")
            for data in cls._cited_data(info or {})
        ]
        return super()._get_desc(info) + (f" Data: {'; '.join(sources)}." if sources else "")

    @classmethod
    def get_bibtex(cls) -> str:
        datasets = cls._cited_data(frames.cited_options())
        entries = bibtex(key for data in datasets for key in data.citations)
        return "\n".join([cls.get_associated_file_content(".bibtex") or "", entries])
