"""A classifier of single characters, with all that it needs to look at new ones, as one file."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from patrec_dask import __version__
from patrec_dask.errors import UsageError
from patrec_dask.features import FAMILIES, measure
from patrec_dask.learn.trained import Trained
from patrec_dask.page import Floats, Grey
from patrec_dask.settings import Normalisation

FORMAT_VERSION = 1
LARGEST = 2**31  # bytes, unpacked
_DESCRIPTION, _CLASSIFIER = "patrec.json", "classifier.skops"


@dataclass(frozen=True)
class Handprint:
    families: Sequence[str]
    normalisation: Normalisation
    trained: Trained

    def predict_proba(self, pictures: Grey) -> Floats:
        """From (n, height, width) pictures of any size, ink 255 on 0."""
        return self.trained.predict_proba(measure(pictures, self.families, self.normalisation))

    def save(self, path: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "written_by": __version__,
            "features": self.families,
            "normalisation": self.normalisation.model_dump(),
            "classes": self.trained.classes.tolist(),
        }
        unfinished = path.with_name(f".{path.name}.unfinished")
        try:
            with zipfile.ZipFile(unfinished, "w") as file:
                file.writestr(_DESCRIPTION, json.dumps(description, ensure_ascii=False, indent=1))
                file.writestr(_CLASSIFIER, self.trained.to_bytes())
            unfinished.replace(path)
        except OSError as error:
            raise UsageError(
                f"{path} cannot be written ({error.strerror}); choose another name."
            ) from error

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Handprint":
        remedy = "give a file from `patrec evaluate --save`"
        try:
            description = json.loads((file := _opened(data)).read(_DESCRIPTION))
            if description["format_version"] > FORMAT_VERSION:
                raise UsageError(f"{name} was made by a newer patrec; upgrade patrec.")
            _opened(classifier := file.read(_CLASSIFIER))
            trained = Trained.from_bytes(classifier)
            found = cls(
                description["features"], Normalisation(**description["normalisation"]), trained
            )
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
            raise UsageError(f"{name} is not a classifier ({error}); {remedy}.") from error
        if long := [text for text in trained.classes.tolist() if len(text) != 1]:
            raise UsageError(
                f"{name} has the class {long[0]!r}, which is not one character; train it again "
                f"with `--merge CHARACTER,{long[0]}` for each such class."
            )
        return found


@lru_cache(maxsize=1)
def _loaded(data: bytes, name: str) -> Handprint:
    return Handprint.from_bytes(data, name)


def load_handprint(path: Path) -> tuple[Handprint, bytes]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"The classifier {path} cannot be opened ({error.strerror}).") from error
    return _loaded(data, str(path)), data


def refuse_if_unfit(
    path: Path, lists: Sequence[Sequence[str]], ways: Sequence[Normalisation]
) -> None:
    """Before the training, so that none is wasted."""
    if not all(families and FAMILIES.keys() >= set(families) for families in lists):
        raise UsageError(
            "Only a classifier of pictures can read forms; leave out --save, or the embedding."
        )
    if any(way.size == "none" for way in ways):
        raise UsageError(
            "To read forms, a classifier must bring glyphs to one size; give --size moments."
        )
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}; make it, or choose another name.")
    if path.exists() and not (
        zipfile.is_zipfile(path) and zipfile.Path(path, _DESCRIPTION).exists()
    ):
        raise UsageError(f"{path} exists, and is not a classifier; choose another name.")


def _opened(data: bytes) -> zipfile.ZipFile:
    file = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in file.infolist()) > LARGEST:
        raise ValueError("it unpacks to more than any does")
    return file
