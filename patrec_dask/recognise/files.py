"""Read whole files in this process, with neither Dask nor Prefect."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from patrec_dask.archive.documents import Document, as_unreadable, decode, open_document
from patrec_dask.errors import UnreadableError
from patrec_dask.page import Page
from patrec_dask.reader.model import Reader
from patrec_dask.recognise.page import Recognised, recognise
from patrec_dask.settings import Recognition

if TYPE_CHECKING:
    from patrec_dask.recognise.handprint import Handprint

FilePath = str | os.PathLike[str]


def read_page(
    document: Document,
    number: int,
    settings: Recognition,
    reader: Reader | None = None,
    handprint: "Handprint | None" = None,
) -> Recognised:
    decoded = decode(document, number, settings.cleaning.needs_colour)
    if isinstance(decoded, Page):
        return Recognised.of_own_text(decoded)
    if handprint:
        from patrec_dask.recognise.forms import read_form

        return read_form(decoded, settings, handprint, reader)
    return recognise(decoded, settings, reader)


@contextmanager
def opened(path: FilePath) -> Iterator[Document]:
    """The document at a path. Errors about it are given its name."""
    try:
        with as_unreadable():
            stream = open(path, "rb")  # noqa: SIM115
        with stream:
            yield open_document(stream)
    except UnreadableError as error:
        raise UnreadableError(f"{os.fspath(path)}: {error}") from error


def read_pages(path: FilePath, settings: Recognition) -> Iterator[Page | UnreadableError]:
    """Each page of a file, or why it could not be read."""
    handprint = None
    if settings.handprint:
        from patrec_dask.recognise.handprint import load_handprint

        handprint = load_handprint(settings.handprint)[0]
    try:
        with opened(path) as document:
            for number in range(1, len(document) + 1):
                try:
                    yield read_page(document, number, settings, None, handprint).page
                except UnreadableError as error:
                    yield UnreadableError(f"{os.fspath(path)}, page {number}: {error}")
    except UnreadableError as error:
        yield error


def read_text(path: FilePath) -> str:
    texts = []
    for page in read_pages(path, Recognition()):
        if isinstance(page, UnreadableError):
            raise page
        texts.append(page.text)
    return "\f".join(texts)
