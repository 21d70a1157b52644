"""Which results are missing or out of date, and which belong to pages that are gone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from patrec_dask import __version__
from patrec_dask.archive.locations import natural_key
from patrec_dask.export.formats import FORMATS, file_names
from patrec_dask.page import Integers
from patrec_dask.settings import fingerprint
from patrec_dask.stages.extract import Extraction
from patrec_dask.stages.run import Run
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.generations import Generation
from patrec_dask.store.ledger import Account

_IN_PART = "part of "


class Audit:
    """Goes through the ledger and the catalogue side by side, so that neither is held whole."""

    def __init__(self, run: Run, extraction: Extraction, generation: Generation) -> None:
        self._out, self._wanted, self._waiting = run.out, run.settings.export, extraction.waiting
        self._identity = fingerprint(__version__, run.job.recipe, generation.identity)
        self._pages = extraction.catalogue.pages
        self._present = cache(self._listed)
        self.documents = self._pages.documents()
        self.is_due = np.zeros((len(self.documents), len(FORMATS)), bool)

    def accounts(self, ledger: Iterable[Account]) -> Iterator[Account]:
        """The new ledger. On the way, `is_due` is filled in and stale results are removed."""
        earlier = iter(ledger)
        old = next(earlier, None)
        for number in range(len(self.documents)):
            entries = [self._pages[row].entry for row in range(*self.documents[number].tolist())]
            file = entries[0].file
            while old and old.file != file and natural_key(old.file) < natural_key(file):
                yield from self._closed(old)
                old = next(earlier, None)
            if old and old.file == file:
                yield self._kept(old) or self._renewed(number, entries, old)
                old = next(earlier, None)
            else:
                yield self._renewed(number, entries, Account(file, 0, "", [], []))
        while old:
            yield from self._closed(old)
            old = next(earlier, None)

    def _kept(self, old: Account) -> Account | None:
        """A file that waits to be read again keeps its old results until it has all its new."""
        if old.file not in self._waiting or old.signature.startswith(_IN_PART):
            return None
        return old._replace(signature="", done=old.done + old.due, due=[])

    def _closed(self, old: Account) -> Iterator[Account]:
        if kept := self._kept(old):
            yield kept
        else:
            self._remove(old, but=[])

    def _renewed(self, number: int, entries: list[PageEntry], old: Account) -> Account:
        """A format that this run was not asked for is kept up to date where its files still lie."""
        first, numbers = entries[0], [entry.number for entry in entries]
        signature = _IN_PART * (first.file in self._waiting) + fingerprint(
            self._identity, first.checksum, numbers
        )
        if signature != old.signature:
            self._remove(old, but=numbers)
        new = Account(first.file, first.page_count, signature, [], [])
        for column, form in enumerate(FORMATS):
            is_known = form in old.done or form in old.due
            exists = self._exist(form, first.file, numbers) if is_known else [False]
            is_current = signature == old.signature and form in old.done
            if is_current and (all(exists) or form not in self._wanted):
                new.done.append(form)
            elif form in self._wanted or any(exists):
                new.due.append(form)
                self.is_due[number, column] = True
        return new

    def _remove(self, old: Account, but: list[int]) -> None:
        for form in old.done + old.due:
            written = file_names(form, old.file, range(1, old.page_count + 1))
            for name in written - file_names(form, old.file, but):
                self._out.remove(name)

    def _exist(self, form: str, file: str, numbers: list[int]) -> list[bool]:
        present = self._present(form).data
        hashes = [hash(self._out.storable(name)) for name in file_names(form, file, numbers)]
        return [bisect_left(present, own) < bisect_right(present, own) for own in hashes]

    def _listed(self, form: str) -> Integers:
        """The hashes of the names, which take a tenth of their room."""
        names = (f"{form}/{name}" for name, _ in self._out.files(form))
        return np.sort(np.fromiter(map(hash, names), np.int64))
