"""The calls that open a user's file. They are made only in a worker's child process."""

import hashlib
from contextlib import ExitStack
from functools import cached_property, lru_cache
from io import BufferedReader
from typing import TYPE_CHECKING, NamedTuple, cast

from patrec_dask.archive.documents import as_unreadable, draw, open_document
from patrec_dask.archive.listing import Archive, SourceFile
from patrec_dask.errors import UnreadableError
from patrec_dask.export.document import Document
from patrec_dask.export.formats import file_name
from patrec_dask.page import Mask
from patrec_dask.reader.lines import CutLine, trusted_stretches
from patrec_dask.settings import Normalisation, Recognition
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.folder import Folder
from patrec_dask.store.models import kept_file
from patrec_dask.store.pictures import pack, unpack
from patrec_dask.store.shards import StoredPage
from patrec_dask.store.verdicts import FinalPage

if TYPE_CHECKING:
    from patrec_dask.reader.model import Reader
    from patrec_dask.recognise.handprint import Handprint
    from patrec_dask.recognise.page import Recognised


class PageToRead(NamedTuple):
    file: SourceFile
    number: int
    page_count: int


class OpenFile:
    """The file last asked for stays open, as its next page is likely to be wanted."""

    _last: "OpenFile | None" = None

    def __init__(self, archive: Archive, file: SourceFile) -> None:
        self.key = archive.location, file
        with ExitStack() as stack:
            self.stream = stack.enter_context(archive.open(file.path))
            self.document = open_document(self.stream)
            self._closing = stack.pop_all()

    @classmethod
    def of(cls, archive: Archive, file: SourceFile) -> "OpenFile":
        if not cls._last or cls._last.key != (archive.location, file):
            cls.close()
            cls._last = cls(archive, file)
        return cls._last

    @classmethod
    def close(cls) -> None:
        if cls._last:
            cls._last._closing.close()
        cls._last = None

    @cached_property
    def checksum(self) -> str:
        with as_unreadable():
            self.stream.seek(0)
            return hashlib.file_digest(cast(BufferedReader, self.stream), "sha256").hexdigest()


def count_pages(archive: Archive, file: SourceFile) -> int:
    return len(OpenFile.of(archive, file).document)


class PageReader(NamedTuple):
    """How pages are to be read."""

    settings: Recognition
    out: Folder
    reader: str | None  # its name in OUT, if it is not the shipped one
    handprint: str | None  # likewise, the classifier for forms

    def __call__(self, source: OpenFile, number: int) -> "Recognised":
        from patrec_dask.reader.model import load_reader
        from patrec_dask.recognise.files import read_page

        reader = _reader(self.out.location, self.reader) if self.reader else load_reader()
        handprint = _handprint(self.out.location, self.handprint) if self.handprint else None
        return read_page(source.document, number, self.settings, reader, handprint)


def read_stored_page(
    archive: Archive, task: PageToRead, reading: PageReader, families: list[str]
) -> StoredPage:
    from patrec_dask.recognise.portrait import portray

    file, source = task.file, OpenFile.of(archive, task.file)
    checksum = source.checksum
    read = reading(source, task.number)
    page = read.page
    entry = PageEntry(
        *(file.path, task.number, file.size, file.modified, checksum, task.page_count),
        *(page.width, page.height, page.finding.name),
        *(len(page.regions), len(page.lines), len(page.glyphs)),
    )
    stored = StoredPage(
        entry, page, pack(read.pictures), {"embedding": read.embeddings}, portray(read)
    )
    return described(stored, families, reading.settings.normalisation)


def described(page: StoredPage, families: list[str], normalisation: Normalisation) -> StoredPage:
    """From the pictures as they are stored, so that a family added later comes out the same."""
    from patrec_dask.features import describe

    embedding = page.features["embedding"]
    return page._replace(
        features=describe(unpack(page.pictures), embedding, families, normalisation)
    )


def write_pdf(archive: Archive, document: Document, out: Folder) -> None:
    from patrec_dask.export.pdf.searchable import write_searchable_pdf

    source = unchanged(archive, document.shelved[0].entry)
    with out.writing(file_name("pdf", document.file)) as target:
        write_searchable_pdf(document, source.document, source.stream, target)


def draw_page(archive: Archive, entry: PageEntry, longest_side: int) -> bytes:
    """A page as a JPEG for people to look at."""
    from patrec_dask.report.pictures import as_jpeg

    return as_jpeg(draw(unchanged(archive, entry).document, entry.number).pixels, longest_side)


def unchanged(archive: Archive, entry: PageEntry) -> OpenFile:
    source = OpenFile.of(archive, entry.source)
    if source.checksum != entry.checksum:
        OpenFile.close()
        raise UnreadableError("has changed since it was read; run again")
    return source


def cut_lines(
    archive: Archive, final: FinalPage, first_row: int, is_trusted: Mask, reading: PageReader
) -> list[CutLine]:
    """Read a page again for its line images, and give them the page's final text."""
    read = reading(unchanged(archive, final.entry), final.entry.number)
    if len(read.spans) != len(final.rows):
        raise UnreadableError("no longer reads as it did; run again")
    if not read.strip.size:  # a form, whose entries were not read as lines
        return []
    return trusted_stretches(read.strip, read.spans[final.rows - first_row], final.page, is_trusted)


@lru_cache(maxsize=1)
def _reader(out: str, name: str) -> "Reader":
    from patrec_dask.reader.model import Reader

    return Reader(kept_file(Folder(out), name))


@lru_cache(maxsize=1)
def _handprint(out: str, name: str) -> "Handprint":
    from patrec_dask.recognise.handprint import Handprint

    return Handprint.from_bytes(kept_file(Folder(out), name), name)
