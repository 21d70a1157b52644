"""Find a stamp, a signature or a word by its look."""

from pathlib import Path

from prefect import flow
from prefect.artifacts import create_table_artifact

from patrec_dask.archive.locations import printable
from patrec_dask.flows.process_archive import stage
from patrec_dask.search.found import FOUND_COLUMNS
from patrec_dask.settings import Search
from patrec_dask.stages.find import find, keep_report

LISTED = 200  # in Prefect's own table


@flow(name="find-picture", persist_result=False)
def find_picture(
    out: str,
    images: list[Path] | None = None,
    boxes: list[str] | None = None,
    search: Search | None = None,
) -> list[dict[str, object]]:
    """List each place where a picture appears. The pictures go to found.html, beside the report.

    Args:
        out: The results of `process-archive`.
        images: Picture files of what is sought. Several are averaged.
        boxes: Or boxes on the archive's pages, each as FILE,PAGE,X,Y,WIDTH,HEIGHT.
        search: Every setting has a good default.
    """
    found = stage(find)(out, images or [], boxes or [], search or Search())
    rows = [
        dict(zip(FOUND_COLUMNS, (printable(file), *rest), strict=True))
        for file, *rest in found.rows()
    ]
    unsearched = f" {len(found.failures)} pages could not be searched." * bool(found.failures)
    create_table_artifact(
        [*rows[:LISTED]], description=f"Pictures: {keep_report(out, found)}.{unsearched}"
    )
    return rows
