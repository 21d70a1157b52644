"""Limits on input, set above what archives hold and checked before anything is decoded."""

from patrec_dask.errors import UnreadableError

MAX_PIXELS = 500_000_000  # a broadsheet at 600 dpi has 270 million
MAX_PAGES = 50_000
MAX_UNPACKED_BYTES = 8 * 2**30  # of one file inside a ZIP


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"{width:,} x {height:,} pixels is past the limit of {MAX_PIXELS:,} a page; "
            "save it at a lower resolution"
        )


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise UnreadableError(f"past the limit of {MAX_PAGES:,} pages a file; split it")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UnreadableError(
            f"unpacks to {size:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,} for a file in "
            "a ZIP; unpack the ZIP into a folder"
        )
