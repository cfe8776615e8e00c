"""ROS 2 bags, read a message at a time: a folder, split or compressed, or a lone .mcap or .db3 file."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from vil3drel.core.errors import InputError
from vil3drel.inputs.frame_folder import in_numeric_order

STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def storage_files(path: Path) -> list[Path]:
    files = path.iterdir() if path.is_dir() else [path]
    return in_numeric_order(file for file in files if file.name.endswith(STORAGE_SUFFIXES) and file.name[0] != ".")


class Bag:
    """A context manager. `topics` maps each topic that holds messages to its type, and `counts` to their number."""

    def __init__(self, path: Path):
        self.path = path
        self.topics: dict[str, str] = {}
        self.counts: dict[str, int] = {}
        self._readers: list[Any] = []
        self._stack = ExitStack()

    def __enter__(self) -> "Bag":
        from rosbags.rosbag2 import Reader
        from rosbags.typesys import Stores, get_typestore

        if not storage_files(self.path):
            raise InputError(f"{self.path} is no bag: it has no .mcap or .db3 file")
        # The sensor and TF messages are the same in every distribution, and Humble's bags do not describe them.
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        # A recording that was killed has no metadata.yaml, but its files can be read one by one.
        paths = [self.path] if (self.path / "metadata.yaml").is_file() else storage_files(self.path)
        with self._reading(), ExitStack() as stack:
            self._readers = [stack.enter_context(Reader(_readable(path, stack))) for path in paths]
            self._stack = stack.pop_all()
        for connection in (each for reader in self._readers for each in reader.connections if each.msgcount):
            self.topics[connection.topic] = connection.msgtype
            self.counts[connection.topic] = self.counts.get(connection.topic, 0) + connection.msgcount
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """(topic, time of recording, message), in the order of recording."""
        for reader in self._readers:
            if connections := [connection for connection in reader.connections if connection.topic in topics]:
                with self._reading():
                    for connection, time_ns, data in reader.messages(connections):
                        yield connection.topic, time_ns / 1e9, self._types.deserialize_cdr(data, connection.msgtype)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each storage and compression library has errors of its own
            cause = " ".join(str(error).split()) or type(error).__name__
            cure = " The recording was cut short; `mcap recover` repairs it." if "end magic" in cause else ""
            raise InputError(f"{self.path}: cannot read the bag: {cause:.300}{cure}") from error


def _readable(path: Path, stack: ExitStack) -> Path:
    """rosbags opens no lone compressed file, and puts a path into an SQLite URI without quoting it."""
    if path.suffix != ".zstd" and not set("#?%") & set(str(path)):
        return path
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "bag"
    if path.suffix != ".zstd":
        scratch = scratch.with_suffix(path.suffix if path.is_file() else "")
        scratch.symlink_to(path.resolve())
        return scratch
    from rosbags.rosbag2.reader import zstd

    scratch = scratch.with_suffix(Path(path.stem).suffix)
    with zstd.open(path, "rb") as packed, scratch.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    return scratch
