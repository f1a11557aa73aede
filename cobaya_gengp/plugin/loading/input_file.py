"""A Cobaya input file, read as Cobaya reads it, but with no Python object built from its text."""

from pathlib import Path
from typing import Any

import yaml
from cobaya import yaml as cobaya_yaml
from cobaya.tools import recursive_update

from cobaya_gengp.errors import InputError


class _InputLoader(yaml.SafeLoader):
    """A YAML loader with Cobaya's additions: 1e-3, ${VARIABLES}, `!defaults`, no key twice."""

    yaml_implicit_resolvers = cobaya_yaml.DefaultsLoader.yaml_implicit_resolvers

    def __init__(self, path: Path, including: tuple[Path, ...]) -> None:
        super().__init__(path.read_bytes())
        self.name, self.yaml_root_name = str(path), path.stem
        self._path, self._including = path, including

    def included(self, node: Any) -> dict[str, Any]:
        """The files of a `!defaults` tag, which lie beside this one, merged in their order."""
        is_one = isinstance(node, yaml.ScalarNode)
        merged: dict[str, Any] = {}
        for name in [self.construct_scalar(node)] if is_one else self.construct_sequence(node):
            paths = [self._path.parent / f"{name}{ending}" for ending in ("", ".yaml", ".yml")]
            path = next(filter(Path.is_file, paths), paths[0])
            merged = recursive_update(merged, read_input(path, self._including))
        return merged


_InputLoader.add_constructor("!defaults", _InputLoader.included)
_InputLoader.add_constructor("!path", cobaya_yaml.path_constructor)
_InputLoader.add_constructor(
    _InputLoader.DEFAULT_MAPPING_TAG, cobaya_yaml.no_duplicates_constructor
)


def read_input(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The blocks of the file. `including` are the files whose `!defaults` led to it."""
    if path.resolve() in including:
        raise InputError(f"{path} includes itself")
    try:
        blocks = _InputLoader(path, (*including, path.resolve())).get_single_data()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, cobaya_yaml.InputSyntaxError) as error:
        raise InputError(f"{path} is not plain YAML: {' '.join(str(error).split())}") from None
    if not isinstance(blocks, dict):
        raise InputError(f"{path} is no Cobaya input: it has no blocks such as `likelihood:`")
    return blocks
