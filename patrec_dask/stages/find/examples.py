"""The pictures of what is sought: files, or boxes on the archive's own pages."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from patrec_dask.archive.documents import draw
from patrec_dask.archive.listing import Archive
from patrec_dask.archive.locations import printable
from patrec_dask.errors import UnreadableError, UsageError
from patrec_dask.page import Box, Grey
from patrec_dask.recognise.files import opened
from patrec_dask.search.found import Spot
from patrec_dask.stages.opening import unchanged
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.published import Published

SECONDS = 120  # for one page


class Examples:
    def __init__(self, published: Published, images: Sequence[Path], spots: Sequence[Spot]) -> None:
        self.published = published
        self.images = [*map(_read_image, images)]
        self.boxes = [(self._page_of(spot), spot.box) for spot in spots]

    def __len__(self) -> int:
        return len(self.images) + len(self.boxes)

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.published.out.facts()["archive"])

    def pictures(self) -> list[Grey]:
        """Only this opens a scan."""
        cuttings = []
        for page, box in self.boxes:
            try:
                cuttings.append(isolated(SECONDS, _cut, self.archive, page.entry, box))
            except UnreadableError as error:
                raise UnreadableError(f"{printable(page.entry.file)}: {error}") from error
        return self.images + cuttings

    def _page_of(self, spot: Spot) -> Shelved:
        file, number, (x, y, width, height) = spot
        pages = self.published.catalogue.pages
        page = next(
            (
                p
                for p in pages
                if p.entry.number == number and file in (p.entry.file, printable(p.entry.file))
            ),
            None,
        )
        if not page:
            raise UsageError(
                f"{printable(file)}, page {number} was not read; name it as pages.csv does."
            )
        if min(width, height, page.entry.width - x, page.entry.height - y) < 4:
            raise UsageError(
                f"The box is empty or off a page of {page.entry.width} by {page.entry.height} "
                "pixels; give X,Y,WIDTH,HEIGHT from the top left."
            )
        return page


def cutting(grey: Grey, box: Box) -> Grey:
    return grey[box.y : box.y + box.height, box.x : box.x + box.width]


def _cut(archive: Archive, entry: PageEntry, box: Box) -> Grey:
    grey, scale = pixels_of(archive, entry)
    return cutting(grey, box.scaled(1 / scale))


def pixels_of(archive: Archive, entry: PageEntry) -> tuple[Grey, float]:
    """A page, and how many of the pixels that boxes are given in go to each of its own."""
    grey = draw(unchanged(archive, entry).document, entry.number).pixels
    return grey, entry.width / grey.shape[1]


def _read_image(path: Path) -> Grey:
    if not path.is_file():
        raise UsageError(f"{path} is not a file; check the name.")
    with opened(path) as document:
        return draw(document, 1).pixels
