"""The files that each format makes of a document, and the writing of them."""

from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack

from patrec_dask.export.alto import alto
from patrec_dask.export.document import Document, Spelled
from patrec_dask.export.hocr import HOCR_END, hocr_page, hocr_start
from patrec_dask.export.page_xml import page_xml
from patrec_dask.export.text import plain_text
from patrec_dask.page import Page
from patrec_dask.store.folder import Folder

FILE_A_PAGE: dict[str, Callable[[Document, int, Page, Spelled], bytes]] = {
    "alto": alto,
    "page": page_xml,
}
FORMATS = ("txt", "alto", "hocr", "page", "pdf")


def file_name(form: str, file: str, number: int = 0) -> str:
    return f"{form}/{file}.{number:04}.xml" if form in FILE_A_PAGE else f"{form}/{file}.{form}"


def file_names(form: str, file: str, numbers: Iterable[int]) -> set[str]:
    return {file_name(form, file, number) for number in numbers}


def write_from_store(document: Document, forms: Collection[str], out: Folder) -> None:
    """Every format but PDF, which needs the scan too, in one pass over the pages."""
    if "txt" in forms:
        out.update(file_name("txt", document.file), plain_text(document))
    if not {"hocr", *FILE_A_PAGE} & set(forms):
        return
    with ExitStack() as stack:
        hocr = (
            stack.enter_context(out.writing(file_name("hocr", document.file)))
            if "hocr" in forms
            else None
        )
        if hocr:
            hocr.write(hocr_start(document))
        for number, page in document.pages():
            spelled = Spelled.of(page)
            for form in FILE_A_PAGE.keys() & forms:
                out.write(
                    file_name(form, document.file, number),
                    FILE_A_PAGE[form](document, number, page, spelled),
                )
            if hocr:
                hocr.write(hocr_page(document, number, page, spelled))
        if hocr:
            hocr.write(HOCR_END)
