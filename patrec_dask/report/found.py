"""The hits of `patrec find`, as pictures."""

from patrec_dask.report.rendering import render
from patrec_dask.search.found import Found


def found_report(found: Found) -> str:
    pages = {hit.spot[:2] for hit in found.hits}
    return render(
        "found.html",
        found=found,
        pages=len(pages),
        shown=[hit for hit in found.hits if hit.picture],
    )
