"""OUT as a whole: whose it is, which format it has, and the notes that a run leaves there."""

import json
import os
from typing import Any

from patrec_dask import __version__
from patrec_dask.archive.listing import OUT_MARK
from patrec_dask.errors import StoreError, UsageError
from patrec_dask.store.folder import UNFINISHED, Folder
from patrec_dask.store.groups import find_group, write_marker
from patrec_dask.store.shards import SHARDS

FORMAT_VERSION = 1
STORE = "store.zarr"
GENERATIONS = f"{STORE}/generations"
SORTINGS = f"{STORE}/sortings"
LABELS = "labels"
MODELS = "models"
_HARMLESS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", LABELS}


class Out(Folder):
    @classmethod
    def existing(cls, location: str | os.PathLike[str]) -> "Out":
        """The OUT of an earlier run."""
        out = cls(location)
        if not out.facts():
            raise UsageError(f"{out.name} holds no results; give the --out of a `patrec run`.")
        return out

    def facts(self) -> dict[str, Any]:
        """What the store says of itself; nothing, if there is no store."""
        group = find_group(self, STORE)
        facts: dict[str, Any] = group.attributes.get("patrec", {}) if group else {}
        if facts.get("format_version", 0) > FORMAT_VERSION:
            raise StoreError(
                f"{self.name} was written by patrec {facts.get('written_by')} in format version "
                f"{facts['format_version']}, and patrec {__version__} knows only version "
                f"{FORMAT_VERSION}; upgrade patrec."
            )
        return facts

    def refuse_if_foreign(self) -> None:
        if self.is_local and os.path.isfile(self.location):
            raise UsageError(f"{self.name} is a file; give --out a new or empty folder.")
        names = set(self.children()) - _HARMLESS
        if not self.facts() and names and OUT_MARK not in names:
            raise UsageError(
                f"{self.name} already holds other files, such as {min(names)}; "
                "give --out a new or empty folder."
            )

    def claim(self, archive: str) -> None:
        """Make the store, or mark it as this archive's, and clear what a dead run left."""
        self.remove_tree(UNFINISHED)
        facts = {"format_version": FORMAT_VERSION, "written_by": __version__, "archive": archive}
        write_marker(self, STORE, {"patrec": facts})
        write_marker(self, SHARDS, {})
        write_marker(self, GENERATIONS, {})

    def note(self, name: str) -> dict[str, Any]:
        """Notes can all be made again, so a damaged one counts as none."""
        try:
            return dict(json.loads(self.read(f"{OUT_MARK}/{name}.json") or b"{}"))
        except ValueError:
            return {}

    def keep_note(self, name: str, note: dict[str, Any]) -> None:
        self.update(f"{OUT_MARK}/{name}.json", json.dumps(note).encode())
