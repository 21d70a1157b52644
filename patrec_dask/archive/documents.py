"""Open a file by what it holds, whatever its name says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Protocol, cast

from patrec_dask.archive import limits
from patrec_dask.errors import UnreadableError
from patrec_dask.page import Page, Scan

HEAD = 1024  # a PDF's signature may come this late
_IMAGE_SIGNATURES = (
    *(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"BM", b"RIFF"),
    *(b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51", b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"),
)


class Document(Protocol):
    def __len__(self) -> int: ...

    def decode(self, number: int, colour: bool = False) -> Scan | Page: ...


def format_of(head: bytes) -> str | None:
    """`image`, `djvu` or `pdf`, from a file's first HEAD bytes."""
    if head.startswith(_IMAGE_SIGNATURES):
        return "image"
    if head.startswith(b"AT&TFORM"):
        return "djvu"
    return "pdf" if b"%PDF-" in head else None


def open_document(stream: IO[bytes]) -> Document:
    with as_unreadable():
        head = stream.read(HEAD)
        stream.seek(0)
        document = _decoder(head)(stream)
        limits.check_pages(len(document))
        return document


def decode(document: Document, number: int, colour: bool = False) -> Scan | Page:
    with as_unreadable():
        return document.decode(number, colour)


def draw(document: Document, number: int, colour: bool = False) -> Scan:
    """A page's pixels, even if it has text of its own."""
    with as_unreadable():
        return cast(Scan, getattr(document, "draw", document.decode)(number, colour))


@contextmanager
def as_unreadable(is_remote: bool = False) -> Iterator[None]:
    """Decoders raise almost any exception on a damaged file."""
    try:
        yield
    except UnreadableError:
        raise
    except MemoryError as error:
        raise UnreadableError("out of memory; use fewer workers or a larger machine") from error
    except Exception as error:
        if is_remote:
            remedy = "check that the storage is reachable, and run again"
            raise UnreadableError(f"cannot be fetched ({error}); {remedy}") from error
        if isinstance(error, OSError) and error.strerror:
            remedy = "check that it is there and may be read"
            raise UnreadableError(f"cannot be opened ({error.strerror}); {remedy}") from error
        cause = str(error).partition(" <")[0] or type(error).__name__
        raise UnreadableError(f"damaged ({cause}); restore it from a backup or rescan") from error


def _decoder(head: bytes) -> Callable[[IO[bytes]], Document]:
    # Each decoder is imported only when needed: `patrec read` must start quickly.
    match format_of(head):
        case "image":
            from patrec_dask.archive.images import ImageFile

            return ImageFile
        case "pdf":
            from patrec_dask.archive.pdf import PdfFile

            return PdfFile
        case "djvu":
            from patrec_dask.archive.djvu import DjvuFile

            return DjvuFile
    if not head:
        raise UnreadableError("the file is empty; restore it from a backup or rescan")
    raise UnreadableError("not an image, PDF or DjVu file; save it as TIFF, PNG, JPEG or PDF")
