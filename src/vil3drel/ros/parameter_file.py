"""ROS parameter files, read here so that wildcards and precedence are the same on every distribution."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from vil3drel.core.errors import InputError

KEY = "ros__parameters"
ALIKE = 0.85  # difflib's ratio; no two of the stack's names are this alike


def read_parameters(path: Path, namespace: str, nodes: list[str]) -> dict[str, dict[str, Any]]:
    """Each node's parameters. A section may name its node without the namespace, which ROS would silently ignore."""
    try:
        document = yaml.safe_load(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"the parameter file {path} does not exist") from None
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not YAML in UTF-8: {' '.join(str(error).split())}") from None
    found: dict[str, dict[str, Any]] = {}
    # A section that names a node overrides one for all nodes.
    for pattern, values in sorted(_sections(document, ""), key=lambda section: not section[0].endswith("*")):
        if not pattern.rpartition("/")[2].startswith(tuple(nodes)):  # `perception2` is someone else's node
            refuse_near_miss(pattern.rpartition("/")[2], nodes, "node")
        for node in nodes:
            if any(fnmatchcase(name, pattern) for name in (f"/{node}", f"{namespace.rstrip('/')}/{node}")):
                found.setdefault(node, {}).update(_flat(values, ""))
    if not found:
        raise InputError(f"{path} has no section like `/**/NODE: {KEY}: ...` for any of {', '.join(nodes)}")
    return found


def refuse_near_miss(name: str, known: Collection[str], kind: str) -> None:
    """ROS ignores a name that it does not know. One that is unlike any of `known` may be another node's."""
    if name not in known and (alike := get_close_matches(name.lower(), known, 1, ALIKE)):
        raise InputError(f"there is no {kind} {name}; did you mean {alike[0]}?")


def _sections(level: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in level.items() if isinstance(level, dict) else ():
        if key == KEY:
            yield name, value if isinstance(value, dict) else {}
        else:
            refuse_near_miss(str(key), [KEY], "section")
            yield from _sections(value, f"{name}/{str(key).strip('/')}")


def _flat(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list) and any(isinstance(item, float) for item in value):
            yield f"{prefix}{key}", [float(item) if isinstance(item, int) else item for item in value]
        elif value not in (None, []):  # ROS has no type for either
            yield f"{prefix}{key}", value
