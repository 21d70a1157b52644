"""Find: every place in an archive where a picture appears."""

from collections.abc import Sequence
from pathlib import Path

from patrec_dask.errors import PatrecError, UsageError
from patrec_dask.report.found import found_report
from patrec_dask.report.rendering import write_report
from patrec_dask.search.found import Found, Spot
from patrec_dask.settings import Search
from patrec_dask.stages.find.examples import Examples
from patrec_dask.stages.find.marks import find_mark
from patrec_dask.stages.find.words import find_word
from patrec_dask.stages.runtime.connection import connect_lightly
from patrec_dask.stages.runtime.dispatch import cluster_errors_explained
from patrec_dask.store.out import Out
from patrec_dask.store.published import Published

REPORT = "found.html"


def find(out: str, images: Sequence[Path], boxes: Sequence[str], search: Search) -> Found:
    """Several examples make one flexible template."""
    if not images and not boxes:
        raise UsageError("There is nothing to look for; give --image FILE, or a --box.")
    published = Published(out)
    examples = Examples(published, images, [*map(Spot.parse, boxes)])
    with (
        connect_lightly(search.scheduler, search.workers) as client,
        cluster_errors_explained(client),
    ):
        may_be_word = search.method == "word" or (search.method == "auto" and len(examples) == 1)
        if may_be_word and (found := find_word(client, published, examples, search)):
            return found
        if search.method == "word":
            raise PatrecError("No word was seen in the example; cut it closely around one word.")
        return find_mark(client, published, examples, search)


def keep_report(out: str, found: Found, path: Path | None = None) -> str:
    """Gives its name."""
    if path:
        write_report(path, found_report(found))
        return str(path)
    (folder := Out(out)).write(REPORT, found_report(found).encode())
    return f"{folder.name}/{REPORT}"
