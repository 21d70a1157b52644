"""Sets of pictures: a folder for each class, MNIST's idx files, and NumPy's npz."""

import gzip
import math
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from patrec_dask.archive.documents import draw, open_document
from patrec_dask.archive.listing import Archive
from patrec_dask.archive.locations import printable
from patrec_dask.errors import UnreadableError, UsageError
from patrec_dask.features.normalisation import LARGEST_SIDE, cropped
from patrec_dask.imaging.arrays import on_one_canvas
from patrec_dask.learn.preparation import Column
from patrec_dask.page import Grey, Mask
from patrec_dask.workbench.sets.labelled import LARGEST, LabelledSet, check_size

_NPZ_NAMES = ("images", "labels"), ("x", "y"), ("data", "target"), ("arr_0", "arr_1")
_GRAIN = 0.15  # of the contrast, taken off paper that is not quite even


def read_class_folders(location: str) -> LabelledSet:
    """A folder or a ZIP. Folders named `train` and `test` above the classes give it a split."""
    archive = Archive(location)
    files = [PurePosixPath(file.path) for file in archive.list().files]
    depth = int(np.median([len(file.parts) for file in files]))
    classed = [file for file in files if len(file.parts) >= max(depth, 2)]
    if not classed:
        raise UsageError(f"{archive.name} has no folders; put each class's pictures in its own.")
    check_size(archive.name, len(classed) * LARGEST_SIDE**2)

    inks, darks, is_unsure = [], [], []
    for file in classed:
        grey = _decode(archive, str(file))[None]
        dark, unsure = _is_on_dark(grey)
        darks.append(bool(dark[0]))
        is_unsure.append(bool(unsure[0]))
        inks.append(_small(_as_ink(grey, dark)[0]))
    usual = np.array([np.mean(darks) > 0.5])
    for place in np.flatnonzero(np.array(is_unsure) & (darks != usual)):
        inks[place] = _small(_as_ink(_decode(archive, str(classed[place]))[None], usual)[0])

    parts = [[part.casefold() for part in file.parts[:-2]] for file in classed]
    is_test = np.array([not {"test", "testing"}.isdisjoint(own) for own in parts])
    strays = len(files) - len(classed)
    return LabelledSet(
        np.array([unicodedata.normalize("NFC", printable(file.parent.name)) for file in classed]),
        is_test & ~is_test.all(),
        on_one_canvas(inks),
        notes=(f"Passed over, as in no class's folder: {strays:,} of {archive.name}",)
        * bool(strays),
    )


def read_idx(path: Path) -> LabelledSet:
    name = re.sub("idx3", "idx1", re.sub("images", "labels", path.name, flags=re.I), flags=re.I)
    images = _idx_array(path)
    names = name, name.removesuffix(".gz"), f"{name}.gz"
    found = [own for own in path.parent.iterdir() if own.name.lower() in map(str.lower, names)]
    if images.ndim != 3 or not found or path in found:
        raise UsageError(f"{path}: give an idx file of images, with that of its labels beside it.")
    return _of_arrays(path, images, _idx_array(found[0]))


def read_npz(path: Path) -> LabelledSet:
    try:
        check_size(path, sum(part.file_size for part in zipfile.ZipFile(path).infolist()))
        arrays = {name.casefold(): values for name, values in np.load(path).items()}
    except (zipfile.BadZipFile, zlib.error, ValueError) as error:
        raise UsageError(
            f"{path} is not an npz of plain arrays ({error}); save it again."
        ) from error
    for x, y in _NPZ_NAMES:
        for form in ("{}", "{}_{}", "{1}_{0}"):
            halves = ["train", "test"][: 1 + ("_" in form)]
            pairs = [(form.format(x, half), form.format(y, half)) for half in halves]
            sets = [_of_arrays(path, arrays[a], arrays[b]) for a, b in pairs if {a, b} <= {*arrays}]
            if sets:
                return joined(sets, str(path))
    raise UsageError(f"{path} holds {', '.join(arrays)}; name its arrays images and labels.")


def joined(sets: Sequence[LabelledSet], name: str) -> LabelledSet:
    """A set to train on and, if there is a second, one to test on."""
    if len(sets) == 1:
        return sets[0]
    train, test = sets
    pictures, table = None, None
    if train.pictures is not None and test.pictures is not None:
        pictures = on_one_canvas([*train.pictures, *test.pictures])
    if train.table is not None and test.table is not None and train.columns == test.columns:
        table = np.vstack([train.table, test.table])
    if pictures is None and table is None:
        raise UsageError(f"{name} is not like the set to train on; give two sets of one kind.")
    return LabelledSet(
        np.append(train.classes, test.classes),
        np.arange(len(train) + len(test)) >= len(train),
        pictures,
        table,
        train.columns if table is not None else [],
        train.is_of_archive and test.is_of_archive,
        train.notes + test.notes,
    )


def as_pictures(images: np.ndarray) -> Grey | None:
    """Ink from arrays of any polarity and range; None for rows that are not flattened squares."""
    if images.ndim == 2:
        side = math.isqrt(images.shape[1])
        if side < 16 or side**2 != images.shape[1] or images.min() < 0:
            return None
        images = images.reshape(-1, side, side)
    if images.ndim == 4:
        images = np.moveaxis(images, 1, 3) if images.shape[3] > 4 else images
        images = images[..., :3].mean(axis=3, dtype=np.float32)
    if images.dtype != np.uint8:
        low, high = float(images.min()), float(images.max())
        images = ((images - np.float32(low)) * (255 / (high - low or 1)) + 0.5).astype(np.uint8)
    is_dark, is_unsure = _is_on_dark(images)
    is_dark[is_unsure] = is_dark.mean() > 0.5
    steps = range(0, len(images), 4096)
    inks = np.concatenate([_as_ink(images[n : n + 4096], is_dark[n : n + 4096]) for n in steps])
    return inks if max(inks.shape[1:]) <= LARGEST_SIDE else on_one_canvas([*map(cropped, inks)])


def _of_arrays(path: Path, images: np.ndarray, labels: np.ndarray) -> LabelledSet:
    labels = labels.argmax(axis=1) if labels.ndim == 2 and labels.shape[1] > 1 else labels.ravel()
    is_numbers = images.dtype.kind in "biuf" and images.size and np.isfinite(images).all()
    if len(images) != len(labels) or not 2 <= images.ndim <= 4 or not is_numbers:
        raise UsageError(
            f"{path} has {len(labels):,} labels for an array of {images.shape}; "
            "give a picture or a row of finite numbers for each label."
        )
    classes = (np.char.mod("%g", labels) if labels.dtype.kind == "f" else labels).astype(str)
    no_split = np.zeros(len(labels), bool)
    if (pictures := as_pictures(images)) is not None:
        return LabelledSet(classes, no_split, pictures)
    columns = [Column(f"column-{number}") for number in range(1, images.shape[1] + 1)]
    return LabelledSet(classes, no_split, None, images.astype(np.float32), columns)


def _idx_array(path: Path) -> np.ndarray:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            head = stream.read(4)
            if head[:3] != b"\0\0\x08":
                raise ValueError("it does not start as one does")
            shape = np.frombuffer(stream.read(4 * head[3]), ">u4").tolist()
            check_size(path, size := math.prod(shape))
            return np.frombuffer(stream.read(min(size, LARGEST)), np.uint8).reshape(shape)
    except (ValueError, EOFError, IndexError, gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(f"{path} is not a whole idx file ({error}); fetch it again.") from error


def _decode(archive: Archive, file: str) -> Grey:
    try:
        with archive.open(file) as stream:
            return draw(open_document(stream), 1).pixels
    except UnreadableError as error:
        raise UnreadableError(f"{archive.name}/{printable(file)}: {error}") from error


def _borders(greys: Grey) -> Grey:
    return np.hstack([greys[:, 0], greys[:, -1], greys[:, :, 0], greys[:, :, -1]])


def _is_on_dark(greys: Grey) -> tuple[Mask, Mask]:
    """By each picture's border; and whether so much of that is ink that its set should decide."""
    middles = greys.min(axis=(1, 2)) / 2 + greys.max(axis=(1, 2)) / 2
    shares = (_borders(greys) <= middles[:, None]).mean(axis=1)
    return shares > 0.5, np.abs(shares - 0.5) < 0.45


def _as_ink(greys: Grey, is_on_dark: Mask) -> Grey:
    """The paper becomes 0 and the strongest ink 255."""
    inks = greys ^ (~is_on_dark * np.uint8(255))[:, None, None]
    full, faintest = inks.max(axis=(1, 2)).astype(np.float32), inks.min(axis=(1, 2))
    paper = np.quantile(_borders(inks), 0.3, axis=1).astype(np.float32)
    paper = np.where(paper < full / 2 + faintest / 2, paper, faintest)
    paper += _GRAIN * (full - paper) * (paper > faintest)
    if not paper.any() and full.min() == 255:
        return np.asarray(inks)
    scales = 255 / (full - paper).clip(1)
    return np.asarray(
        ((inks - paper[:, None, None]) * scales[:, None, None] + 0.5).clip(0, 255).astype(np.uint8)
    )


def _small(ink: Grey) -> Grey:
    return ink if max(ink.shape) <= LARGEST_SIDE else cropped(ink)
