"""Files under OUT, on a disk or at a URL. Each appears whole or not at all."""

import errno
import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from patrec_dask.archive.listing import OUT_MARK
from patrec_dask.archive.locations import Located, modified, printable
from patrec_dask.errors import PatrecError, StoreError

UNFINISHED = f"{OUT_MARK}/unfinished"
_LONGEST_NAME = 255  # bytes
_REMEDIES = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EACCES: "get the right to write there, or choose another --out",
    errno.EPERM: "get the right to write there, or choose another --out",
    errno.EROFS: "mount it for writing, or choose another --out",
    errno.ENOTDIR: "choose an --out that is a folder",
}


class Stat(NamedTuple):
    size: int
    modified: float


class Folder(Located):
    def read(self, name: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._system.cat_file(self.path(name)))
        return None

    def write(self, name: str, data: bytes, durable: bool = False) -> None:
        with self.writing(name, durable) as stream:
            stream.write(data)

    def update(self, name: str, data: bytes) -> None:
        """Write a file unless it already says just this, so that its time keeps its meaning."""
        if self.read(name) != data:
            self.write(name, data)

    @contextmanager
    def writing(self, name: str, durable: bool = False) -> Iterator[IO[bytes]]:
        """A stream whose content gets the name only once the block has ended well."""
        with self._explained():
            if not self.is_local:
                with tempfile.NamedTemporaryFile() as stream:
                    yield stream
                    stream.flush()
                    self._system.put_file(stream.name, self.path(name))
                return
            draft, target = (
                Path(self.path(f"{UNFINISHED}/{uuid.uuid4().hex}")),
                Path(self.path(name)),
            )
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("w+b") as file:
                    yield file
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
                if durable:
                    _sync_folder(target.parent)
            finally:
                draft.unlink(missing_ok=True)

    def create(self, name: str, data: bytes) -> bool:
        """Write a new file. Of several who try one name at once, only one gets True."""
        with self._explained():
            if self.is_local:
                Path(self.path(name)).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._system.pipe_file(self.path(name), data, mode="create")
                return True
        return False

    def children(self, name: str = "") -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            if self.is_local:
                return sorted(os.listdir(self.path(name)))
            paths = self._system.ls(self.path(name), detail=False)
            return sorted({path[len(self.path(name)) :].strip("/") for path in paths} - {""})
        return []

    def files(self, name: str) -> Iterator[tuple[str, Stat]]:
        """Every file below a folder, by its path from there."""
        start = len(top := self.path(name)) + 1
        with self._explained():
            if self.is_local:
                for folder, _, names in os.walk(top):
                    for path in (f"{folder}/{own}" for own in names):
                        with suppress(FileNotFoundError):
                            found = os.stat(path)
                            yield path[start:], Stat(found.st_size, found.st_mtime)
            else:
                for path, info in self._system.find(top, detail=True).items():
                    yield path[start:], Stat(info["size"], modified(info))

    def remove(self, name: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        with self._explained(), suppress(FileNotFoundError):
            self._system.rm_file(self.path(name))
        if self.is_local:
            with suppress(OSError):
                os.removedirs(os.path.dirname(self.path(name)))

    def remove_tree(self, name: str) -> None:
        if self.is_local:
            with self._explained(), suppress(FileNotFoundError):
                shutil.rmtree(self.path(name))
        else:
            for path, _ in self.files(name):
                self.remove(f"{name}/{path}")

    def path(self, name: str) -> str:
        return f"{self._root}/{self.storable(name)}".rstrip("/")

    def storable(self, name: str) -> str:
        """The name as it is kept: inside OUT whatever it says, and short enough for a disk."""
        parts = (
            "__" if part == ".." else part for part in name.split("/") if part not in ("", ".")
        )
        return "/".join(_shortened(part if self.is_local else printable(part)) for part in parts)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PatrecError:
            raise
        except Exception as error:
            # Remote file systems raise their own errors, once their own retries are spent.
            if not isinstance(error, OSError) and "botocore" not in type(error).__module__:
                raise
            code = getattr(error, "errno", None)
            cause = os.strerror(code) if code else str(error)
            remedy = _REMEDIES.get(code or 0, "check that the storage is reachable and writable")
            raise StoreError(
                f"{self.name} cannot be used ({cause}); {remedy}, then run the same command again."
            ) from error


def _shortened(part: str) -> str:
    if len(raw := os.fsencode(part)) <= _LONGEST_NAME:
        return part
    start, end = raw[:200].decode(errors="ignore"), raw[-30:].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(raw).hexdigest()[:12]}~{end}"


def _sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
