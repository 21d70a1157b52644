"""Which results were written of each file. It is read and written a line at a time."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from patrec_dask.archive.listing import OUT_MARK
from patrec_dask.store.out import Out

_ACCOUNTS = f"{OUT_MARK}/exports.jsonl"


class Account(NamedTuple):
    file: str
    page_count: int
    signature: str  # the fingerprint of what its results say
    done: list[str]  # formats
    due: list[str]


class Ledger:
    def __init__(self, out: Out) -> None:
        self._out, self._note = out, out.note("exports")
        self.formats: list[str] = self._note.get("formats", [])

    def __iter__(self) -> Iterator[Account]:
        """In natural order. It can be made again, so a damaged line counts as none."""
        is_settled, without_pdf = "without_pdf" in self._note, {*self._note.get("without_pdf", ())}
        for line in BytesIO(self._out.read(_ACCOUNTS) or b""):
            with suppress(ValueError, TypeError):
                account = Account(*json.loads(line.decode()))
                if is_settled and account.due:
                    failed = ["pdf"] * (account.file in without_pdf)
                    done = [form for form in account.done + account.due if form not in failed]
                    account = account._replace(done=done, due=failed)
                yield account

    def enter(self, accounts: Iterable[Account], formats: Collection[str]) -> None:
        """Before the work, so that what a dead run wrote is known to the next."""
        lines = BytesIO()
        for account in accounts:
            lines.write(f"{json.dumps(account)}\n".encode())
        self.formats = sorted({*self.formats, *formats})
        self._out.keep_note("exports", {"formats": self.formats})
        self._out.update(_ACCOUNTS, lines.getvalue())

    def settle(self, without_pdf: Iterable[str]) -> None:
        """All that was due has been written, but for these."""
        note = {"formats": self.formats, "without_pdf": sorted(without_pdf)}
        self._out.keep_note("exports", note)
