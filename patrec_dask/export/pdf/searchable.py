"""Give a PDF, or the PDF bound from an image file, exactly one layer of text."""

import os
import tempfile
from contextlib import ExitStack
from typing import IO, BinaryIO, cast

import numpy as np
import pikepdf

from patrec_dask.archive import documents
from patrec_dask.archive.pdf import Contents, PdfFile, survey_page
from patrec_dask.archive.pdf_text import to_pixels
from patrec_dask.export.document import Document
from patrec_dask.export.pdf.binding import bind
from patrec_dask.export.pdf.font import InvisibleFont, packed
from patrec_dask.export.pdf.text_layer import FONT, text_layer, without_old_layer
from patrec_dask.page import Finding, Floats, Page


def write_searchable_pdf(
    document: Document, source: documents.Document, stream: IO[bytes], target: IO[bytes]
) -> None:
    """`source` is the document's file, opened from `stream`."""
    with ExitStack() as stack:
        if not isinstance(source, PdfFile):
            stream = stack.enter_context(tempfile.TemporaryFile())
            bind(source, document.pages(), os.path.basename(document.file), stream)
        stream.seek(0)
        pdf = stack.enter_context(pikepdf.open(cast(BinaryIO, stream)))
        font, leaves = InvisibleFont(pdf), list(pdf.pages)
        for number, page in document.pages():
            if page.finding is not Finding.BORN_DIGITAL and page.text_lines:
                _lay_text(
                    pdf,
                    leaves[number - 1],
                    page,
                    font,
                    *_geometry(source, number, page, leaves[number - 1]),
                )
        font.finish()
        pdf.save(
            cast(BinaryIO, target),
            compress_streams=False,  # with this and the next, no stream of the source is touched
            stream_decode_level=None if pdf.is_encrypted else pikepdf.StreamDecodeLevel.none,
            fix_metadata_version=False,
            encryption=pdf.is_encrypted or None,
            deterministic_id=not pdf.is_encrypted,
        )


def _geometry(
    source: documents.Document, number: int, page: Page, leaf: pikepdf.Page
) -> tuple[Floats, Contents | None]:
    """The matrix from the page's pixels to the PDF's points, and what a source page holds."""
    if not isinstance(source, PdfFile):
        _, _, width, height = map(float, leaf.mediabox)
        return np.array([[width / page.width, 0], [0, -height / page.height], [0, height]]), None
    with source.page(number) as shown:
        forwards = np.column_stack([to_pixels(shown, page.width, page.height), (0, 0, 1)])
        return np.linalg.inv(forwards)[:, :2], survey_page(shown)


def _lay_text(
    pdf: pikepdf.Pdf,
    leaf: pikepdf.Page,
    page: Page,
    font: InvisibleFont,
    to_pdf: Floats,
    contents: Contents | None,
) -> None:
    if (
        contents
        and contents.has_text
        and (cleaned := without_old_layer(leaf, contents.has_buried_text)) is not None
    ):
        leaf.Contents = packed(pdf, cleaned)
    layer = text_layer(page, to_pdf, font, contents.visible_text if contents else [])
    leaf.add_resource(font.font, pikepdf.Name.Font, pikepdf.Name(FONT), replace_existing=True)
    # The page's own operators may leave the coordinates changed.
    leaf.contents_add(pdf.make_stream(b"q\n"), prepend=True)
    leaf.contents_add(packed(pdf, b"\nQ\n" + layer))
