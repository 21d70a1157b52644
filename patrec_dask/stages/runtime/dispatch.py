"""Send many tasks to Dask, a bounded number at a time, and see that they come back."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeAlias, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.comm.core import CommClosedError

from patrec_dask.errors import RunStoppedError

Remote: TypeAlias = "Future[Any]"  # a value that stays on its worker
Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 60.0  # of no progress, after which the run says so
TASKS_A_THREAD = 4

log = logging.getLogger(__name__)


class Whole(Generic[Item]):
    """Keeps Dask from searching a large argument for futures, and from rebuilding its parts."""

    def __init__(self, content: Item) -> None:
        self.content = content


def submit(
    client: Client, function: Callable[..., Any], *arguments: object, **options: Any
) -> Remote:
    """Arguments that are futures, or lists of futures, reach the function as their results."""
    is_remote = [
        isinstance(a, Future) or (isinstance(a, list) and any(isinstance(b, Future) for b in a[:1]))
        for a in arguments
    ]
    wrapped = (a if remote else Whole(a) for a, remote in zip(arguments, is_remote, strict=True))
    key = f"{function.__name__.lstrip('_')}-{time.time_ns():x}{id(arguments):x}"
    future: Remote = client.submit(_call, function, *wrapped, key=key, **options)
    return future


def each_result(
    client: Client,
    function: Callable[..., Result],
    items: Iterable[Item],
    *shared: object,
    patience: float = 3600,
) -> Iterator[tuple[Item, Result]]:
    """Run `function(item, *shared)` for every item, and give the results as they come.

    After `patience` seconds with no result, what is under way is sent again, once.
    """
    waiting = iter(items)
    running: dict[Remote, Item] = {}
    finished: SimpleQueue[Remote] = SimpleQueue()
    last_result, has_resent = time.monotonic(), False

    def send(batch: Iterable[Item]) -> None:
        for item in batch:
            future = submit(client, function, item, *shared)
            running[future] = item
            future.add_done_callback(finished.put)

    try:
        while True:
            send(islice(waiting, max(0, TASKS_A_THREAD * thread_count(client) - len(running))))
            if not running:
                return
            try:
                future = finished.get(timeout=min(QUIET_SECONDS, patience))
            except Empty:
                quiet = time.monotonic() - last_result
                _report_silence(client, quiet, gives_up=has_resent and quiet > 2 * patience)
                if quiet > patience and not has_resent:
                    has_resent = True
                    send([running.pop(stuck) for stuck in list(running)])
                continue
            if future in running:
                yield running.pop(future), future.result()
                last_result, has_resent = time.monotonic(), False
    finally:
        running.clear()  # Dask forgets tasks that nobody holds


def thread_count(client: Client) -> int:
    """From what the client last heard, so that it costs no request."""
    return max(1, client._scheduler_identity.get("total_threads", 1))


@contextmanager
def cluster_errors_explained(client: Client) -> Iterator[None]:
    again = "run the same command again, and it will carry on"
    try:
        yield
    except KilledWorker as error:
        cause = "One task killed its worker again and again, perhaps for want of memory"
        raise RunStoppedError(f"{cause}; with fewer workers, {again}.") from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise RunStoppedError(f"The Dask scheduler was lost; once it is back, {again}.") from error


def _report_silence(client: Client, seconds: float, gives_up: bool) -> None:
    workers = len(client.nthreads())
    if gives_up or (not workers and seconds > 10 * QUIET_SECONDS):
        raise RunStoppedError(
            f"Nothing has finished for {seconds:.0f} seconds, with {workers} workers; "
            "check them and the storage, then run the same command again."
        )
    log.warning("No progress for %.0f seconds, with %d workers; still waiting", seconds, workers)


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    return function(*(a.content if isinstance(a, Whole) else a for a in arguments))
