"""What a run shows of itself in Prefect's UI."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from prefect.artifacts import (
    create_image_artifact,
    create_link_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.client.schemas.objects import State
from prefect.states import Completed

from patrec_dask.archive.locations import printable
from patrec_dask.report.morning import atlas_picture
from patrec_dask.report.pictures import data_url
from patrec_dask.stages.publish import Summary
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.progress import WATCHER
from patrec_dask.store.published import Published

SECONDS_BETWEEN_UPDATES = 3
FAILURES_SHOWN = 200


class _ProgressBars:
    def __init__(self) -> None:
        self._bars: dict[str, UUID] = {}
        self._last = 0.0

    def __call__(self, title: str, share: float, text: str) -> None:
        if title not in self._bars:
            self._bars[title] = create_progress_artifact(100 * share, description=text)  # type: ignore[assignment]
        elif share == 1 or time.monotonic() > self._last + SECONDS_BETWEEN_UPDATES:
            update_progress_artifact(self._bars[title], 100 * share, text)
        else:
            return
        self._last = time.monotonic()


@contextmanager
def showing_progress(run: Run) -> Iterator[None]:
    create_link_artifact(
        run.client.dashboard_link, "Dask dashboard", description="The workers, while the run lasts"
    )
    token = WATCHER.set(_ProgressBars())
    try:
        yield
    finally:
        WATCHER.reset(token)


def show_results(run: Run, summary: Summary) -> None:
    """Names go only into tables, where they stay text."""
    counts = {f"Pages {name}": f"{count:,}" for name, count in summary["pages"].items()}
    facts = counts | {"Words": f"{summary['words']:,}", "Report": f"{summary['out']}/report.html"}
    create_table_artifact(
        [{"What": k, "Result": v} for k, v in facts.items()], description="Summary"
    )
    failures = [
        *run.out.note("failures").get("pages", []),
        *((file, "", why) for file, why in summary["without_pdf"].items()),
    ]
    if failures:
        rows = [
            {"File": printable(f[0]), "Page": f[1], "Why": printable(f[2])}
            for f in failures[:FAILURES_SHOWN]
        ]
        create_table_artifact([*rows], description="Failed files; pages.csv has them all")
    if model := Published(run.out.location).generation.model:
        create_image_artifact(
            data_url(atlas_picture(model.atlas)), description="The atlas: a glyph of each cluster"
        )


def final_state(summary: Summary) -> State[Summary]:
    """All three are of the type Completed, as the results can be used. Their names differ."""
    pages = summary["pages"]
    if pages["failed"] or summary["without_pdf"]:
        name = "SomePagesFailed"
    else:
        name = "ToBeContinued" if pages["waiting"] else "Completed"
    message = ", ".join(
        f"{pages[kind]:,} {kind}" for kind in ("read", "blank", "failed", "waiting")
    )
    return Completed(name=name, message=message, data=summary)
