"""A whole result in one file: NumPy arrays, and one JSON record that names them.

Every later release must read what this one writes: add to the record, and never change a meaning.
"""

import io
import json
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from cobaya_gengp import __version__
from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.matrices import unpacked
from cobaya_gengp.datasets.storage import from_record, record_of
from cobaya_gengp.errors import InputError, UnknownName
from cobaya_gengp.physics.cosmology.expansion import ExpansionModel
from cobaya_gengp.physics.cosmology.saved_theory import OtherTheory, saved_theory, theory_record
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.physics.probes.definition import Definition
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.agreement import Agreement
from cobaya_gengp.results.definitions import definition_records
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.results.scale import ABSOLUTE, PLAIN, RELATIVE, SOUND_HORIZON
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.guided.hubble import GuidedHubble
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.compressed import CompressedModel

FILE_NAME = "fit.npz"
# Format 2 adds drifts, the new kinds of data, and their `extra` columns.
# Format 3 adds theories that are formulas, and tests against other models.
FORMAT_VERSION = 3

_PLAIN_FIELDS = (
    *("method", "log_evidence", "log_evidence_error", "log_likelihood"),
    *("priors", "seed", "diagnostics"),
)
_TESTS_BY_NAME = ("drift_significance", "tests")
_SCALES = {scale.key: scale for scale in (ABSOLUTE, SOUND_HORIZON, RELATIVE, PLAIN)}
# What zipfile and NumPy raise on broken bytes, and we on a record that lacks something.
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError)

Record = dict[str, Any]


def packed(result: Posterior) -> bytes:
    """The file's bytes. `best` and `significance` are stored as they stand."""
    arrays: dict[str, Any] = {}
    datasets: list[Dataset] = []
    theories: list[Theory] = []

    def encode(value: Any) -> Any:
        if isinstance(value, Dataset):
            datasets.extend([] if value in datasets else [value])
            return {"$data": datasets.index(value)}
        if isinstance(value, Theory):
            theories.extend([] if value in theories else [value])
            return {"$theory": theories.index(value)}
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        return "a Python object"  # such as a function that ties two parameters of a chain

    arrays["result"] = json.dumps(_result_record(result), default=encode)
    definitions = definition_records(result)
    arrays["data"] = json.dumps([_data_record(d, definitions) for d in datasets], default=encode)
    samples = [fit.model.mean.own_values(fit.ensemble.values) for fit in _fits(result) if theories]
    records = [theory_record(theory, samples) for theory in theories]
    arrays["theories"] = json.dumps(records, default=encode)
    content = io.BytesIO()
    save = np.savez_compressed if any(record["curves"] for record in records) else np.savez
    save(content, format_version=FORMAT_VERSION, package_version=__version__, **arrays)
    return content.getvalue()


def _fits(result: Posterior) -> list[Posterior]:
    return [result, *(_fits(result.best) if isinstance(result.best, Posterior) else ())]


def saved_file(path: str | os.PathLike[str]) -> Path | None:
    """The file that `path` stands for, if it is a saved fit's folder or an .npz file."""
    given = Path(path).expanduser()
    file = given if given.suffix == ".npz" and given.is_file() else given / FILE_NAME
    return file if file.is_file() else None


def source_of(file: Path) -> str:
    """A fit goes by its folder, unless its file was renamed."""
    named = file.parent if file.name == FILE_NAME else file
    return str(named.resolve() if named.name in ("", "..") else named)


def load_fit(path: str | os.PathLike[str], theory: ExpansionModel | None = None) -> Posterior:
    """What `gengp fit --out` or `Reconstruction.save` wrote to this folder, with no new fit.

    `theory` gives back the Python function of a theory that was one.
    """
    if (file := saved_file(path)) is None:
        raise InputError(
            f"{os.fspath(path)} holds no saved fit ({FILE_NAME}); for a Cobaya run, use load_chain"
        )
    content = io.BytesIO(file.read_bytes())
    try:
        with ZipFile(content) as archive:
            if (version := int(_array(archive, "format_version"))) <= FORMAT_VERSION:
                return _result(_record(archive, theory), source_of(file))
    except OtherTheory as error:
        raise InputError(f"{file}: {error}") from None
    except UnknownName as error:
        raise InputError(f"{file} needs a model that is not defined here: {error}") from None
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{file} is damaged, or is no saved fit ({cause})") from None
    raise InputError(
        f"{file} is in format {version}, and this release reads up to {FORMAT_VERSION}; "
        "update cobaya_gengp"
    )


def _array(archive: ZipFile, name: str) -> Array:
    """`read` checks the checksum, which NumPy's own reading of an archive may skip."""
    return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)


def _record(archive: ZipFile, theory: ExpansionModel | None) -> Record:
    def decode(found: Record) -> Any:
        if found.keys() == {"$array"}:
            return _array(archive, found["$array"])
        if found.keys() == {"$theory"}:
            return theories[found["$theory"]]
        return datasets[found["$data"]] if found.keys() == {"$data"} else found

    def part(name: str) -> Any:
        return json.loads(str(_array(archive, name)), object_hook=decode)

    datasets = [_data(record) for record in part("data")]
    has_theories = "theories.npy" in archive.namelist()
    theories = [saved_theory(record, theory) for record in has_theories and part("theories") or ()]
    return part("result")


def _result_record(result: Posterior) -> Record:
    ensemble, best = result.ensemble, result.best
    return {name: getattr(result, name) for name in _PLAIN_FIELDS} | {
        "model": _model_record(ensemble.model),
        "ensemble": {name: getattr(ensemble, name) for name in ("values", "weights", "known")},
        "samples": asdict(result.samples),
        "datasets": result.datasets,
        "other_likelihoods": result.other_likelihoods,
        "scale": result.scale.key,
        # That one is about a chain's files, and names their paths.
        "remarks": {topic: text for topic, text in result.remarks.items() if topic != "post"},
        "optimized": _result_record(best) if isinstance(best, Posterior) else None,
        "to_optimize": _spec_record(best) if isinstance(best, Specification) else None,
        "agreement": [asdict(part) for part in result.agreement] if _has_function(result) else None,
        "significance": result.significance and result.significance.to_record(),
        **{
            field: {name: test.to_record() for name, test in getattr(result, field).items()}
            for field in _TESTS_BY_NAME
        },
    }


def _has_function(result: Posterior) -> bool:
    """Whether its theory has a Python function, without which no verdict can be made again."""
    return bool((theory := result.model.mean.theory) and theory.has_function)


def _result(record: Record, source: str) -> Posterior:
    samples, best, spec = record["samples"], record["optimized"], record["to_optimize"]
    ranges = {name: tuple(ends) for name, ends in samples["ranges"].items()}
    return Posterior(
        Ensemble(_model(record["model"]), **record["ensemble"]),
        Samples(**samples | {"ranges": ranges}),
        datasets=tuple(record["datasets"]),
        other_likelihoods=tuple(record["other_likelihoods"]),
        scale=_SCALES[record["scale"]],
        source=source,
        remarks=record["remarks"],
        saved_agreement=record.get("agreement") and [Agreement(**x) for x in record["agreement"]],
        best=_result(best, source) if best else spec and Specification(**spec),
        significance=record["significance"] and Significance.from_record(record["significance"]),
        drift_significance=_tests(record.get("drift_significance", {})),
        tests=_tests(record.get("tests", {})),
        **{name: record[name] for name in _PLAIN_FIELDS},
    )


def _tests(records: Record) -> dict[str, Significance]:
    return {name: Significance.from_record(record) for name, record in records.items()}


def _spec_record(spec: Specification) -> Record:
    return {"datasets": spec.datasets, **spec.options(), "curve": spec.curve, "mean": spec.mean}


def _model_record(model: Model) -> Record:
    """Two solvers do not follow from the specification."""
    return {
        "specification": _spec_record(model.spec),
        "nodes": len(model.sites) - 1 if isinstance(model, CompressedModel) else None,
        "modes": len(model.mode_names) if isinstance(model, GuidedHubble) else None,
    }


def _model(record: Record) -> Model:
    spec = Specification(**record["specification"])
    if record["modes"]:
        return GuidedHubble(spec, record["modes"])
    model = build_model(spec)
    return CompressedModel(model, record["nodes"]) if record["nodes"] else model


def _data_record(data: Dataset, definitions: Record) -> Record:
    """Record a data set, with its covariance's diagonal if that is all, or its upper triangle."""
    is_diagonal = np.count_nonzero(data.cov) == len(data)
    parts = [row[i : i + 1] if is_diagonal else row[i:] for i, row in enumerate(data.cov)]
    own = {"definition": definitions[data.name]} if data.definition else {}
    return record_of(data) | {"cov": np.concatenate(parts)} | own


def _data(record: Record) -> Dataset:
    rows, stored = len(record["z"]), record.pop("cov")
    cov = (
        np.diag(stored) if len(stored) == rows else unpacked({"nsn": np.array(rows), "cov": stored})
    )
    if "definition" in record:
        record["definition"] = Definition.from_record(record["definition"])
    return from_record(record, cov)
