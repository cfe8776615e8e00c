"""PCD and PLY files as records with named fields. Both are a text header and a table of points."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path
from vil3drel.core.geometry import Array

MAX_HEADER_LINES = 1_000
MAX_HEADER_LINE_BYTES = 10_000
MAX_UNPACKED_BYTES = 2**30
PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


def read_records(path: Path) -> tuple[Array, int]:
    """A structured array of shape (height, width), and the number of faces that join its points."""
    with path.open("rb") as file:
        try:
            return (_pcd(file), 0) if path.suffix.lower() == ".pcd" else _ply(file)
        except InputError:
            raise
        except (KeyError, IndexError, ValueError, TypeError, struct.error) as error:
            cause = f"its header lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(f"not a valid {path.suffix[1:].upper()} file: {cause:.200}") from error


def write_ply(path: Path, points: Array, colours: Array | None = None) -> None:
    columns = {name: points[:, axis].astype("<f8") for axis, name in enumerate("xyz")}
    if colours is not None:
        columns |= {name: colours[:, axis].astype("u1") for axis, name in enumerate(("red", "green", "blue"))}
    properties = "".join(f"property {'double' if name in 'xyz' else 'uchar'} {name}\n" for name in columns)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    with atomic_path(path) as partial:
        partial.write_bytes(header.encode() + np.rec.fromarrays(list(columns.values())).tobytes())


def _header(file: BinaryIO, last: str) -> list[list[str]]:
    lines = []
    for _ in range(MAX_HEADER_LINES):
        if words := file.readline(MAX_HEADER_LINE_BYTES).decode("utf-8-sig", "replace").lower().split():
            lines.append(words)
            if words[0] == last:
                return lines
    raise ValueError(f"its header has no {last} line")


def _table(file: BinaryIO, dtype: np.dtype[Any], count: int, is_text: bool) -> Array:
    if not count:
        return np.zeros(0, dtype)
    rows = (line for line in file if line.strip())
    records = np.loadtxt(rows, dtype, max_rows=count, ndmin=1) if is_text else np.fromfile(file, dtype, count)
    if len(records) != count:
        raise InputError(f"the file is cut short: it has {len(records):,} of its {count:,} points")
    return records


def _pcd(file: BinaryIO) -> Array:
    header = {words[0]: words[1:] for words in _header(file, "data")}
    names = header["fields"]
    width, height = int((header.get("width") or header["points"])[0]), int(header.get("height", "1")[0])
    limits.POINTS.check(width * height, "the cloud")
    columns = zip(names, header["type"], header["size"], header.get("count", "1" * len(names)), strict=True)
    dtype = np.dtype(
        [
            (f"_{index}" if name == "_" else name, f"<{kind}{size}", (int(count),) if int(count) > 1 else ())
            for index, (name, kind, size, count) in enumerate(columns)
        ]
    )
    if header["data"] == ["binary_compressed"]:
        return _unpack_columns(file, dtype, width * height).reshape(height, width)
    records = _table(file, dtype, width * height, header["data"] == ["ascii"])
    if header["data"] == ["ascii"] and "rgb" in names and dtype["rgb"].kind == "f":
        # Some writers print the packed number where the header promises its bits as a float.
        whole = records["rgb"]
        if ((whole >= 0) & (whole < 2**24) & (whole == np.floor(whole))).all():
            records["rgb"] = whole.astype(np.uint32).view(np.float32)
    return records.reshape(height, width)


def _unpack_columns(file: BinaryIO, dtype: np.dtype[Any], count: int) -> Array:
    import lzf

    packed_size, size = struct.unpack("<II", file.read(8))
    if size != count * dtype.itemsize or size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to {size:,} bytes, which is not {count:,} points or is over the limit")
    packed = file.read(min(packed_size, 2 * size))
    data = lzf.decompress(packed, size) if size and len(packed) == packed_size else b""
    if data is None or len(data) != size:
        raise InputError("the file is cut short or damaged")
    records = np.empty(count, dtype)
    for name, (column, offset, *_) in (dtype.fields or {}).items():
        records[name] = np.frombuffer(data, column, count, offset * count)
    return records


def _ply(file: BinaryIO) -> tuple[Array, int]:
    counts: dict[str, int] = {}
    columns: list[tuple[str, str]] = []
    lines = _header(file, "end_header")
    storage = {words[0]: words[-2] for words in lines if len(words) > 2}["format"]
    for words in lines:
        if words[0] == "element":
            counts[words[1]] = int(words[2])
        elif words[0] == "property" and list(counts) == ["vertex"]:
            order = ">" if storage == "binary_big_endian" else "<"
            columns.append((words[-1], order + np.dtype(PLY_TYPES.get(words[1], words[1])).str[1:]))
    if not columns:
        raise ValueError("its first element must be vertex")
    limits.POINTS.check(max(counts["vertex"], counts.get("face", 0) / 2), "the cloud")
    return _table(file, np.dtype(columns), counts["vertex"], storage == "ascii")[None], counts.get("face", 0)
