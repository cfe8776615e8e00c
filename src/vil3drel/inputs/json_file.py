"""JSON files that people write or keep: keys in any letter case, errors that name the file, and versions."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path

# An unknown key that is this like a known one is a slip of the hand.
MISSPELT = 0.85

Keys = tuple[str, ...]


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Puts `source` in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def read_json(path: Path, limit: limits.Limit = limits.JSON_FILE) -> Any:
    limit.check(path.stat().st_size, "the file")
    return parse_json(path.read_bytes())


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_fold_keys)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error


def write_json(path: Path, document: Any) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _fold_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in pairs:
        if folded.setdefault(_folded(key), value) is not value:
            raise InputError(f"the key {key!r:.40} appears twice in one object")
    return folded


@lru_cache(maxsize=256)  # so that a large file's rows share their keys
def _folded(key: str) -> str:
    return key.strip().lower()


def fields(value: Any, what: str, required: Keys = (), optional: Keys = ()) -> dict[str, Any]:
    """A JSON object's fields. A null is the same as a field left out, and a misspelt `optional` one is refused."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object, not {value!r:.60}")
    given = {key: item for key, item in value.items() if item is not None} if None in value.values() else {**value}
    if fault := _fault_in_keys(tuple(given), tuple(value), required, optional):
        raise InputError(f"{what} {fault}")
    return given


@lru_cache(maxsize=256)  # most rows have the same keys
def _fault_in_keys(given: Keys, written: Keys, required: Keys, optional: Keys) -> str:
    if missing := [key for key in required if key not in given]:
        return f"has no {', '.join(missing)}; it has {', '.join(given) or 'nothing':.200}"
    for key in (key for key in given if key not in required + optional):
        if meant := get_close_matches(key, [name for name in optional if name not in written], 1, MISSPELT):
            return f"has the key {key!r}, which should be {meant[0]!r}"
    return ""


def items(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{what} must be a list, not {value!r:.60}")
    return value


def number(value: Any, what: str) -> float:
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise InputError(f"{what} must be a finite number, not {value!r:.60}")
    return result


def whole_number(value: Any, what: str) -> int:
    result = number(value, what)
    if not result.is_integer() or abs(result) >= 2**53:
        raise InputError(f"{what} must be a whole number below 2^53, not {value!r:.60}")
    return int(result)


def check_version(document: dict[str, Any], newest: int) -> None:
    version = whole_number(document.get("version", 1), "version")
    if not 1 <= version <= newest:
        raise InputError(f"it has format version {version}, and this vil3drel reads up to version {newest}")
