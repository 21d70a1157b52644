"""Zarr groups that are written once, and exist only when they are whole.

A group's own `zarr.json` is written last and is its commit marker. It lists the size and CRC
of every other file, because Zarr would read a missing chunk as zeros.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patrec_dask.errors import DamagedError
from patrec_dask.page import make_table
from patrec_dask.store.folder import Folder, Stat

MARKER = "zarr.json"
_CHUNK_BYTES = 2**24
_REQUESTS_AT_ONCE, _SURVEYED_AT_ONCE = 16, 512
Array = NDArray[Any]


@dataclass(frozen=True)
class Group:
    folder: Folder
    path: str
    attributes: dict[str, Any]

    def __getitem__(self, name: str) -> Array:
        """An array, checked as it is read. One with named columns comes back as a table."""
        import zarr
        from zarr.core.buffer.cpu import Buffer

        files: dict[str, Any] = {
            file.removeprefix(f"{name}/"): Buffer.from_bytes(self._checked(file))
            for file in self.attributes["files"]
            if file.startswith(f"{name}/")
        }
        array = zarr.open_array(
            zarr.storage.MemoryStore(files, read_only=True), mode="r", zarr_format=3
        )
        values = np.asarray(array[...])
        columns: Any = array.attrs.get("columns")
        return make_table(np.dtype([(c, np.int32) for c in columns]), values) if columns else values

    def is_whole(self, found: Mapping[str, Stat]) -> bool:
        """Judge by a listing; only a file that changed after the commit is read."""
        try:
            for file, (size, _) in self.attributes["files"].items():
                if file not in found or found[file].size != size:
                    return False
                if found[file].modified > found[MARKER].modified:
                    self._checked(file)
        except DamagedError:
            return False
        return True

    def _checked(self, file: str) -> bytes:
        data = self.folder.read(f"{self.path}/{file}")
        if data is None or [len(data), zlib.crc32(data)] != self.attributes["files"][file]:
            raise DamagedError(self.path)
        return data


def write_group(
    folder: Folder, path: str, arrays: Mapping[str, Array], attributes: Mapping[str, Any]
) -> Group:
    files = {f"{name}/{file}": data for name in arrays for file, data in _encode(arrays[name])}
    for file, data in files.items():
        folder.write(f"{path}/{file}", data)
    sums = {file: [len(data), zlib.crc32(data)] for file, data in sorted(files.items())}
    group = Group(folder, path, {**attributes, "files": sums})
    write_marker(folder, path, group.attributes)
    return group


def write_marker(folder: Folder, path: str, attributes: Mapping[str, Any]) -> None:
    marker = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    folder.update(f"{path}/{MARKER}", json.dumps(marker).encode())


def find_group(folder: Folder, path: str) -> Group | None:
    """None if the group was never committed, or its marker is damaged."""
    try:
        return Group(folder, path, json.loads(folder.read(f"{path}/{MARKER}") or b"")["attributes"])
    except (ValueError, KeyError, TypeError):
        return None


def open_group(folder: Folder, path: str) -> Group:
    if not (group := find_group(folder, path)):
        raise DamagedError(path)
    return group


def survey_groups(folder: Folder, parent: str) -> Iterator[tuple[str, Group | None]]:
    """Everything that was begun under `parent`, each with its group if that is whole."""

    def survey(name: str) -> tuple[str, Group | None]:
        files = dict(folder.files(f"{parent}/{name}"))
        group = find_group(folder, f"{parent}/{name}") if MARKER in files else None
        is_whole = group and "files" in group.attributes and group.is_whole(files)
        return name, group if is_whole else None

    names = [name for name in folder.children(parent) if name != MARKER and name[0] != "."]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        for start in range(0, len(names), _SURVEYED_AT_ONCE):
            some = names[start : start + _SURVEYED_AT_ONCE]
            yield from map(survey, some) if folder.is_local else threads.map(survey, some)


def remove_group(folder: Folder, path: str) -> None:
    folder.remove(f"{path}/{MARKER}")
    folder.remove_tree(path)


def _encode(array: Array) -> Iterator[tuple[str, bytes]]:
    import zarr
    from zarr.codecs import BloscCodec, TransposeCodec, ZstdCodec

    options: dict[str, Any] = {"compressors": ZstdCodec(level=1)}
    if columns := array.dtype.names:
        array = array.view(np.int32).reshape(-1, len(columns))
        options = {
            "attributes": {"columns": columns},
            "filters": [TransposeCodec(order=(1, 0))],
            "compressors": BloscCodec(cname="zstd", clevel=1, shuffle="shuffle"),
        }
    rows = -(-len(array) // (1 + array.nbytes // _CHUNK_BYTES))
    chunks = tuple(max(side, 1) for side in (rows, *array.shape[1:]))
    files: dict[str, Any] = {}
    store = zarr.storage.MemoryStore(files)
    zarr.create_array(
        store,
        data=array,
        chunks=chunks,
        chunk_key_encoding={"name": "default", "separator": "."},
        config={"write_empty_chunks": True},
        **options,
    )
    return ((name, buffer.to_bytes()) for name, buffer in files.items())
