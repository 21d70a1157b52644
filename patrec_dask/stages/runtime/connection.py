"""The Dask cluster of a run: the given scheduler's, or one that is started for it."""

import logging
import os
import pkgutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.comm import inproc
from platformdirs import user_cache_path

from patrec_dask.archive.locations import without_secrets
from patrec_dask.errors import RunStoppedError, UsageError
from patrec_dask.settings import Settings
from patrec_dask.stages.runtime.forking import start_fork_server
from patrec_dask.stages.runtime.isolation import stop_children
from patrec_dask.stages.runtime.loopback import is_loopback

WORKER_WAIT_SECONDS = 3600  # a queue may be long
QUEUED_WORKERS = 32  # at most, unless more are asked for

# Dask would keep its last thousand messages, with the arguments of all the tasks in them.
_FORGETFUL: dict[str, Any] = {"distributed.admin.low-level-log-length": 0}

_LOCAL = _FORGETFUL | {
    # A task that waits on a worker is blamed with the one that kills it.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.worker-ttl": "60s",
    "distributed.worker.multiprocessing-method": "forkserver",
    "distributed.nanny.pre-spawn-environ": {},
    # Dask's own measuring would cost several percent of the run.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "1s",
    # Dask's plain pages would show file names to anyone on this machine.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

_NO_DASHBOARD: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_QUIET: dict[str, Any] = {
    "dashboard_address": None,
    "scheduler_kwargs": _NO_DASHBOARD,
    "silence_logs": logging.CRITICAL,
}

# Ctrl-C is the run's to handle. Collecting garbage so seldom spares a walk over every import.
_WORKER_SET_UP = """
import gc, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.freeze()
gc.set_threshold(50_000)
"""

log = logging.getLogger(__name__)


@contextmanager
def connect(settings: Settings, dashboard: bool = False) -> Iterator[Client]:
    with ExitStack() as stack:
        if settings.scheduler:
            yield stack.enter_context(_join(settings.scheduler))
            return
        stack.enter_context(dask.config.set(_LOCAL))
        scheduler = stack.enter_context(_with_dashboard()) if dashboard else _NO_DASHBOARD
        if settings.cluster != "local":
            yield _awaited(
                stack.enter_context(Client(stack.enter_context(_queued(settings, scheduler)))),
                settings.cluster,
            )
            return
        start_fork_server()
        cluster = LocalCluster(
            env=dict(os.environ),  # as it is now, and not as it was for an earlier run
            n_workers=settings.workers or CPU_COUNT,
            threads_per_worker=1,
            host="127.0.0.1",
            death_timeout=30,
            preload=[_WORKER_SET_UP],
            security=True,  # else any account on this machine could run code as ours
            **_QUIET | {"scheduler_kwargs": scheduler},
        )
        stack.callback(_close, cluster)
        client = stack.enter_context(Client(cluster))
        yield client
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


@contextmanager
def _with_dashboard() -> Iterator[dict[str, Any]]:
    """Its charts alone, which name no file; on loopback, and closed to other sites' pages."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    charts = {
        "distributed.scheduler.http.routes": ["distributed.http.statics"],
        "distributed.scheduler.dashboard.bokeh-application.allow_websocket_origin": [address],
    }
    with dask.config.set(charts):
        yield {"dashboard": True, "dashboard_address": address}


def _queued(settings: Settings, scheduler: dict[str, Any]) -> Any:
    """Workers as jobs of a batch system: more while there is work for them, and fewer after."""
    try:
        kind = pkgutil.resolve_name(f"dask_jobqueue:{settings.cluster.upper()}Cluster")
    except ImportError as error:
        raise UsageError(
            "A queue needs dask-jobqueue; install patrec with its `queue` extra."
        ) from error
    # The run's keys pass to the jobs through this folder, which only their owner can enter.
    (folder := user_cache_path("patrec") / "jobs").mkdir(0o700, parents=True, exist_ok=True)
    options: dict[str, Any] = {
        "cores": 1,
        "shared_temp_directory": str(folder),
        "log_directory": str(folder),
    } | settings.cluster_options
    options = {"processes": options["cores"], "memory": f"{2 * options['cores']}GB"} | options
    scheduler = scheduler | options.pop("scheduler_options", {})
    try:
        cluster = kind(
            **options | {"security": True, "protocol": "tls://", "scheduler_options": scheduler}
        )
    except (TypeError, ValueError) as error:
        raise UsageError(f"The cluster_options cannot be used: {error}") from error
    cluster.adapt(
        minimum=options["processes"],
        maximum=max(settings.workers or QUEUED_WORKERS, options["processes"]),
        wait_count=10,
        target_duration="1s",  # Dask takes a shard for half a second, until the first is done
    )
    return cluster


def _join(address: str) -> Client:
    name = without_secrets(address)
    if not is_loopback(address) and not address.startswith("tls://"):
        raise UsageError(f"{name} is not on this machine, so it must use TLS; see docs/cluster.md.")
    try:
        with dask.config.set(_FORGETFUL):
            client = Client(address, timeout=15)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        remedy = "check the address, that the scheduler is running, and any certificates"
        raise RunStoppedError(f"No Dask scheduler answers at {name}; {remedy}.") from error
    return _awaited(client, name)


def _awaited(client: Client, name: str) -> Client:
    if not client.nthreads():
        log.info("Waiting for a worker to join %s", name)
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            client.close()
            raise RunStoppedError(
                f"No worker has joined {name}; start some, or see their logs."
            ) from error
    return client


def _close(cluster: LocalCluster) -> None:
    """Without waiting for tasks that are still running: they can all be done again."""
    for nanny in cluster.workers.values():
        nanny.auto_restart = False
    with suppress(TimeoutError):
        cluster.close(timeout=10)
