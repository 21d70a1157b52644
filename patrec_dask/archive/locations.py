"""Folders and fsspec URLs, and the names of the files in them."""

import os
import re
from datetime import datetime
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from patrec_dask.errors import UsageError

_DIGITS = re.compile(r"(\d+)")


def absolute(location: str | os.PathLike[str]) -> str:
    """A form that means the same on every worker."""
    text = os.fspath(location).removeprefix("file://")
    if not text:
        raise UsageError("An empty name was given for a folder; name one, or `.` for this one.")
    return text.rstrip("/") if "://" in text else os.path.realpath(os.path.expanduser(text))


class Located:
    """Something at a path or a URL."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = absolute(location)
        self.name = without_secrets(self.location)
        self.is_local = "://" not in self.location
        self._system, self._root = resolve(self.location)


def resolve(location: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of an absolute location, and the path inside it."""
    if "://" not in location:
        return LocalFileSystem(), location
    try:
        # Other processes write beside us, so a remembered listing would be wrong.
        system, path = fsspec.url_to_fs(location, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise UsageError(f"{without_secrets(location)} cannot be used: {error}") from error
    return system, path.rstrip("/")


def without_secrets(location: str) -> str:
    """A location without the password or the signed query that a URL may carry."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", location) if "://" in location else location


def modified(info: dict[str, Any]) -> float:
    """When a file last changed, from what a listing says of it."""
    time = info.get("mtime") or info.get("LastModified") or info.get("last_modified") or 0
    return (time if isinstance(time, float | int) else _timestamp(time)) + 0.0


def natural_key(path: str) -> str:
    """Sorts `p2` before `p10`, whatever the letter case."""
    parts = _DIGITS.split(path.casefold())
    parts[1::2] = [_by_length(digits.lstrip("0")) for digits in parts[1::2]]
    return "".join(parts).replace("/", "\x01") + "\x00" + path


def printable(name: str) -> str:
    """A name with any control characters, and bytes that are not UTF-8, spelled out."""
    if name.isprintable():
        return name
    text = name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    return re.sub("[\x00-\x1f\x7f-\x9f\ufffe\uffff]", lambda c: ascii(c[0])[1:-1], text)


def _by_length(number: str) -> str:
    return f"0{chr(len(number) + 2)}{number}"


def _timestamp(time: datetime | str) -> float:
    return (datetime.fromisoformat(time) if isinstance(time, str) else time).timestamp()
