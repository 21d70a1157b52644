"""The Dask cluster of a run: the given scheduler's, or one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.comm import inproc

from patrec_dask.archive.locations import without_secrets
from patrec_dask.errors import RunStoppedError
from patrec_dask.settings import Settings
from patrec_dask.stages.runtime.isolation import KEEP_MEMORY, ONE_THREAD, stop_children

WORKER_WAIT_SECONDS = 600

_LOCAL = {
    # A task that waits on a worker is blamed with the one that kills it.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.worker-ttl": "60s",
    "distributed.nanny.pre-spawn-environ": ONE_THREAD | KEEP_MEMORY | {"PYTHONHASHSEED": "6640"},
    # Dask's own measuring would cost several percent of the run.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "1s",
    # The dashboard's pages would show file names to anyone on this machine.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

_QUIET: dict[str, Any] = {
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}

# Ctrl-C is the run's to handle. Collecting garbage so seldom spares a walk over every import.
_WORKER_SET_UP = """
import gc, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.set_threshold(50_000)
"""

log = logging.getLogger(__name__)


@contextmanager
def connect(settings: Settings) -> Iterator[Client]:
    with ExitStack() as stack:
        if settings.scheduler:
            client = stack.enter_context(_join(settings.scheduler))
        else:
            stack.enter_context(dask.config.set(_LOCAL))
            cluster = LocalCluster(
                n_workers=settings.workers or CPU_COUNT,
                threads_per_worker=1,
                host="127.0.0.1",
                death_timeout=30,
                preload=[_WORKER_SET_UP],
                **_QUIET,
            )
            stack.callback(_close, cluster)
            client = stack.enter_context(Client(cluster))
        yield client
        if not settings.scheduler:
            client.run(stop_children, on_error="ignore")


@contextmanager
def connect_lightly(scheduler: str | None, threads: int | None) -> Iterator[Client]:
    """For work that lets go of the GIL, or is done in children. Threads start seconds sooner."""
    if scheduler:
        with _join(scheduler) as client:
            yield client
        return
    # Dask would name itself by this machine's outward address, and listen for HTTP there.
    inproc.global_manager._ip = "127.0.0.1"
    with (
        dask.config.set(_LOCAL),
        LocalCluster(
            processes=False,
            n_workers=1,
            threads_per_worker=threads or CPU_COUNT,
            memory_limit=0,
            worker_dashboard_address="127.0.0.1:0",
            **_QUIET,
        ) as cluster,
        Client(cluster) as client,
    ):
        try:
            yield client
        finally:
            stop_children()


def _join(address: str) -> Client:
    name = without_secrets(address)
    try:
        client = Client(address, timeout=15)
    except (OSError, ValueError) as error:
        remedy = "check the address, and that the scheduler is running"
        raise RunStoppedError(f"No Dask scheduler answers at {name}; {remedy}.") from error
    if not client.nthreads():
        log.info("Waiting for a worker to join %s", name)
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            client.close()
            raise RunStoppedError(f"No worker has joined {name}; start some.") from error
    return client


def _close(cluster: LocalCluster) -> None:
    """Without waiting for tasks that are still running: they can all be done again."""
    for nanny in cluster.workers.values():
        nanny.auto_restart = False
    with suppress(TimeoutError):
        cluster.close(timeout=10)
