"""Readers and taught models that an archive uses in place of, or beside, what it learns itself.

They lie in `models/` under the checksum of their content, and are never removed.
"""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patrec_dask.errors import StoreError, UsageError
from patrec_dask.page import Grey, Mask
from patrec_dask.store.folder import Folder
from patrec_dask.store.out import FORMAT_VERSION, MODELS

LARGEST_MODEL = 2**30  # bytes, unpacked
_CHOICE = f"{MODELS}/chosen.json"


class Borrowed(NamedTuple):
    """Names of files in `models/`."""

    reader: str | None = None  # None for the shipped one
    model: str | None = None


@dataclass(frozen=True)
class TaughtModel:
    """Named glyphs, and the reader that cut them: an `.npz` file, which holds no code."""

    texts: NDArray[np.str_]
    pictures: Grey  # packed
    embeddings: Grey
    is_unknown_script: Mask
    reader: bytes

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = vars(self) | {"reader": np.frombuffer(self.reader, np.uint8)}
        np.savez_compressed(stream := io.BytesIO(), format_version=FORMAT_VERSION, **arrays)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "TaughtModel":
        try:
            if (
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
                > LARGEST_MODEL
            ):
                raise UsageError(f"{name} unpacks to more than any model does; check the file.")
            arrays = np.load(io.BytesIO(data), allow_pickle=False)
            if arrays["format_version"] > FORMAT_VERSION:
                raise UsageError(f"{name} was made by a newer patrec; upgrade patrec.")
            *columns, reader = (arrays[field.name] for field in fields(cls))
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise UsageError(
                f"{name} is not a model; give a file from `patrec model export`. "
                "One from `patrec evaluate` goes with --classifier."
            ) from error
        texts, pictures, embeddings, is_unknown_script = columns
        return cls(texts, pictures, embeddings, is_unknown_script, reader.tobytes())


def read_model_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"The model {path} cannot be opened ({error.strerror}).") from error


def file_name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def keep_file(out: Folder, data: bytes) -> str:
    out.update(f"{MODELS}/{file_name(data)}", data)
    return file_name(data)


def kept_file(out: Folder, name: str) -> bytes:
    data = out.read(f"{MODELS}/{name}")
    if data is None or file_name(data) != name:
        remedy = "restore it from a backup, or go back with `patrec model use`"
        raise StoreError(f"{out.name}/{MODELS}/{name} is missing or damaged; {remedy}.")
    return data


def keep_weights(out: Folder, reader: str, weights: bytes) -> None:
    """A tuned reader's weights in full precision, from which it can be tuned further."""
    out.update(f"{MODELS}/{reader}.npz", weights)


def kept_weights(out: Folder, reader: str) -> bytes | None:
    return out.read(f"{MODELS}/{reader}.npz")


def chosen(out: Folder) -> Borrowed:
    try:
        return Borrowed(**json.loads(out.read(_CHOICE) or b"{}"))
    except (ValueError, TypeError) as error:
        raise StoreError(
            f"{out.name}/{_CHOICE} is damaged; choose again with `patrec model use`."
        ) from error


def choose(out: Folder, borrowed: Borrowed) -> None:
    if any(borrowed) or out.read(_CHOICE):
        out.update(_CHOICE, json.dumps(borrowed._asdict()).encode())
