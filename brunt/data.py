"""Finds and reads the data that ships with brunt: `vectors/` and `canaries/`."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
# The C loader is ten times faster, but PyYAML can be built without it.
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def data_folder(name: str) -> Path:
    """A wheel holds the folder inside the package; a checkout holds it beside the package."""
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parent / name


def load_data(path: Path) -> Any:
    return yaml.load(path.read_bytes(), YAML_LOADER)
