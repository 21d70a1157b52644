"""Plain text, with a form feed between pages. A page that failed keeps its place, empty."""

from patrec_dask.export.document import Document


def plain_text(document: Document) -> bytes:
    texts = {page.entry.number: document.results.text(page) for page in document.shelved}
    return "\f".join(texts.get(n, "") for n in range(1, document.page_count + 1)).encode()
