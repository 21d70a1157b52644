"""Deploy every flow, and run whatever the UI or a schedule starts."""

import asyncio
import os
from importlib.resources import files
from typing import Any, NamedTuple

import yaml
from prefect.automations import Automation
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from patrec_dask.errors import UsageError
from patrec_dask.flows.evaluate_glyphs import evaluate_glyphs
from patrec_dask.flows.find_picture import find_picture
from patrec_dask.flows.process_archive import process_archive
from patrec_dask.flows.sort_pages import sort_pages
from patrec_dask.flows.tune_reader import tune_archive_reader
from patrec_dask.settings import Settings

FLOWS: tuple[Any, ...] = (
    process_archive,
    find_picture,
    sort_pages,
    evaluate_glyphs,
    tune_archive_reader,
)
RUNS_AT_ONCE = 3
_FOR_RUNS = {
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "patrec_dask",
}


class Standing(NamedTuple):
    """An archive that is run again and again."""

    archive: str
    out: str
    settings: Settings
    cron: str | None


def deployments(standing: Standing | None) -> list[RunnerDeployment]:
    shared = {"tags": ["patrec"], "entrypoint_type": EntrypointType.MODULE_PATH}
    each = [flow.to_deployment(flow.name, **shared) for flow in FLOWS]
    if standing:
        archive, out, settings, cron = standing
        try:
            schedule = Cron(cron, timezone=settings.timezone or _local_zone()) if cron else None
        except ValueError as error:
            raise UsageError(
                f"{cron!r} is no cron schedule; give five fields, as in '0 22 * * *'."
            ) from error
        nightly = FLOWS[0].to_deployment(
            "nightly",
            parameters={
                "archive": archive,
                "out": out,
                "settings": settings.model_dump(mode="json", exclude_defaults=True),
            },
            schedule=schedule,
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            **shared,
        )
        each.append(nightly)
    return each


def ready_runner(wanted: list[RunnerDeployment]) -> Runner:
    os.environ.update(_FOR_RUNS)
    runner = Runner("patrec", query_seconds=3, limit=RUNS_AT_ONCE)
    for deployment in wanted:
        runner.add_deployment(deployment)
    automation = Automation(
        **yaml.safe_load((files(__package__) / "crash_silent_runs.yaml").read_text())
    )
    try:
        asyncio.run(Automation.aread(name=automation.name))
    except ValueError:
        asyncio.run(automation.acreate())
    return runner


def run_until_stopped(runner: Runner) -> None:
    asyncio.run(runner.start())


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"
