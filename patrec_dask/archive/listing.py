"""Which scans an archive holds. An archive is a folder, a ZIP or one file, here or at a URL."""

import calendar
import os
import posixpath
import shutil
import tempfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import IO, NamedTuple

from patrec_dask.archive import limits
from patrec_dask.archive.documents import HEAD, as_unreadable, format_of
from patrec_dask.archive.locations import (
    Located,
    modified,
    natural_key,
    printable,
    resolve,
    without_secrets,
)
from patrec_dask.errors import PatrecError, UnreadableError, UsageError

SCAN_SUFFIXES = frozenset(
    [
        ".tif",
        ".tiff",
        ".btf",
        ".png",
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".jp2",
        ".j2k",
        ".jpx",
        ".jpf",
        ".webp",
        ".bmp",
        ".gif",
        ".pbm",
        ".pgm",
        ".ppm",
        ".pnm",
        ".pdf",
        ".djvu",
        ".djv",
    ]
)
OUT_MARK = ".patrec"  # a folder that holds this is some run's OUT
_SYSTEM_FOLDERS = {"@eaDir", "__MACOSX", "#recycle", "#snapshot", "$RECYCLE.BIN", "lost+found"}


class SourceFile(NamedTuple):
    path: str  # inside the archive
    size: int
    modified: float


@dataclass
class Listing:
    files: list[SourceFile] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # by suffix or by reason
    closed_folders: dict[str, str] = field(default_factory=dict)  # each with its cause


class Archive(Located):
    def __init__(self, location: str | os.PathLike[str]) -> None:
        super().__init__(location)
        with self._reaching():
            self._info = self._system.info(self._root)
        self._is_file = self._info["type"] != "directory"
        self._is_zip = self._is_file and self._root.lower().endswith(".zip")

    def list(
        self,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        out: str = "",
        most: int | None = None,
    ) -> Listing:
        """The scans in natural order, without those in `out`. To find none is an error."""
        listing = Listing()
        for file in self._walk(listing, out):
            if reason := self._reason_to_pass_over(file.path, include, exclude):
                listing.passed_over[reason] += 1
            else:
                listing.files.append(file)
                if len(listing.files) == most:
                    break
        if not listing.files:
            kinds = ", ".join(
                f"{n:,} {printable(kind)}" for kind, n in listing.passed_over.most_common(3)
            )
            cause = (
                listing.closed_folders.get(".")
                or (kinds and f"passed over: {kinds}")
                or "it is empty"
            )
            remedy = "check the name, any patterns, and that its disk is mounted"
            raise UsageError(f"The archive {self.name} holds no scans ({cause}); {remedy}.")
        listing.files.sort(key=lambda file: natural_key(file.path))
        return listing

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        """A real file, since decoders seek to and fro: the original, or a nameless copy."""
        with as_unreadable(is_remote=not self.is_local):
            stream = self._stream(path)
            if self._is_zip or not self.is_local:
                with stream as original:
                    stream = tempfile.TemporaryFile()  # noqa: SIM115
                    shutil.copyfileobj(original, stream, 2**20)
                    stream.seek(0)
        with stream:
            yield stream

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            remedy = "check the name, and that its disk or share is mounted"
            raise UsageError(f"The archive {self.name} does not exist; {remedy}.") from error
        except Exception as error:  # each remote file system has its own
            remedy = "check the address, and your right to read it"
            raise PatrecError(
                f"The archive {self.name} is out of reach ({error}); {remedy}."
            ) from error

    def _stream(self, path: str) -> IO[bytes]:
        if self._is_zip:
            bundle, members = self._zip()
            if members[path].flag_bits & 1:
                raise UnreadableError("password required by the ZIP; unpack it into a folder")
            limits.check_unpacked_size(members[path].file_size)
            return bundle.open(members[path])
        whole = self._root if self._is_file else f"{self._root}/{path}"
        stream: IO[bytes] = open(whole, "rb") if self.is_local else self._system.open(whole)  # noqa: SIM115
        return stream

    def _zip(self) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
        return _open_zip(self.location, modified(self._info))

    def _walk(self, listing: Listing, out: str) -> Iterator[SourceFile]:
        if self._is_zip:
            for path, member in self._zip()[1].items():
                # A ZIP's times are coarse, so the member's CRC stands in for the fraction.
                year, month, *rest = member.date_time
                seconds = calendar.timegm((year, min(max(month, 1), 12), *rest))
                yield SourceFile(path, member.file_size, seconds + member.CRC / 2**32)
        elif self._is_file:
            yield SourceFile(
                posixpath.basename(self._root), self._info["size"], modified(self._info)
            )
        elif self.is_local:
            yield from _walk_folder(self._root, listing, out)
        else:
            with self._reaching():
                found = self._system.find(self._root, detail=True)
            for name, info in found.items():
                path = name[len(self._root) :].lstrip("/")
                if not name.endswith("/") and not f"{self.location}/{path}".startswith(f"{out}/"):
                    yield SourceFile(path, info["size"], modified(info))

    def _reason_to_pass_over(
        self, path: str, include: Sequence[str], exclude: Sequence[str]
    ) -> str:
        if self._is_file and not self._is_zip:
            return ""
        *folders, name = path.split("/")
        if name.startswith(".") or any(map(_is_system_folder, folders)):
            return "hidden"
        suffix = posixpath.splitext(name)[1].lower()
        # Some scanners number their files and give them no suffix.
        if suffix not in SCAN_SUFFIXES and (
            suffix[1:].strip("0123456789") or not self._is_scan(path)
        ):
            return suffix or "no suffix"
        is_wanted = not include or _matches(path, include)
        return "" if is_wanted and not _matches(path, exclude) else "excluded"

    def _is_scan(self, path: str) -> bool:
        try:
            with self._stream(path) as stream:
                return format_of(stream.read(HEAD)) is not None
        except (OSError, UnreadableError, zipfile.BadZipFile):
            return True  # so that it is reported


def _walk_folder(root: str, listing: Listing, out: str) -> Iterator[SourceFile]:
    """Links are followed, but no folder is entered twice, and real folders come first."""
    entered, folders = {out}, [""]
    links: list[str] = []
    while folders or links:
        folder = folders.pop() if folders else links.pop()
        real = os.path.realpath(os.path.join(root, folder))
        if real in entered or (folder and f"{root}/".startswith(f"{real.rstrip('/')}/")):
            continue
        entered.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            if not _is_system_folder(posixpath.basename(folder)):
                listing.closed_folders[folder or "."] = error.strerror or str(error)
            continue
        if folder and any(entry.name == OUT_MARK for entry in entries):
            continue
        while entries:  # each keeps its status, which in a folder of millions is too much to hold
            entry = entries.pop()
            path = f"{folder}/{entry.name}" if folder else entry.name
            if os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
                yield SourceFile(path, entry.stat().st_size, entry.stat().st_mtime)
            elif os.path.isdir(entry):
                (links if entry.is_symlink() else folders).append(path)
            elif entry.is_symlink() and not os.path.exists(entry) and "." in entry.name:
                yield SourceFile(path, 0, 0)  # it will fail, and say why
            else:
                listing.passed_over["not a file"] += 1


@lru_cache(maxsize=1)
def _open_zip(location: str, _version: float) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    system, path = resolve(location)
    try:
        bundle = zipfile.ZipFile(system.open(path))
    except (OSError, zipfile.BadZipFile) as error:
        name = without_secrets(location)
        raise UsageError(f"{name} cannot be opened as a ZIP ({error}); copy it again.") from error
    members = {
        "/".join(
            "__" if part == ".." else part for part in name.split("/") if part not in ("", ".")
        ): member
        for member in bundle.infolist()
        if not (name := member.filename.replace("\\", "/")).endswith("/")
    }
    return bundle, members


def _is_system_folder(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS or name == "System Volume Information"


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern may name a file or a folder, from the top of the archive or from any depth."""
    folded = "/" + unicodedata.normalize("NFC", path).casefold() + "/"
    for pattern in patterns:
        wanted = unicodedata.normalize("NFC", pattern).casefold().removeprefix("./").strip("/")
        if f"/{wanted}/" in folded or fnmatchcase(folded, f"*/{wanted.replace('**/', '')}/*"):
            return True
    return False
