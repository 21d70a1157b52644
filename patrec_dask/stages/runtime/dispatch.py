"""Send many tasks to Dask, a bounded number at a time, and see that they come back."""

import logging
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar
from uuid import uuid4

import cloudpickle
from distributed import Client, Future, KilledWorker
from distributed.comm.core import CommClosedError

from patrec_dask import __version__
from patrec_dask.errors import RunStoppedError

Remote: TypeAlias = "Future[Any]"  # a value that stays on its worker
Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 60.0  # of no progress, after which the run says so
TASKS_A_THREAD = 4
TASKS_A_MESSAGE = 64

log = logging.getLogger(__name__)


class Sealed:
    """A value that Dask carries unopened. It would search an argument for futures, have the
    scheduler unpack and pack it again, and send each item of a result by itself."""

    def __init__(self, content: object) -> None:
        self._pickled = cloudpickle.dumps(content)

    def opened(self) -> Any:
        return pickle.loads(self._pickled)


def submit(
    client: Client, function: Callable[..., Any], *arguments: object, **options: Any
) -> Remote:
    """Arguments that are futures, or lists of futures, reach the function as their results."""
    is_remote = [
        isinstance(a, Future) or (isinstance(a, list) and any(isinstance(b, Future) for b in a[:1]))
        for a in arguments
    ]
    wrapped = (a if remote else Sealed(a) for a, remote in zip(arguments, is_remote, strict=True))
    future: Remote = client.submit(
        _call, __version__, Sealed(function), *wrapped, key=_key(function), **options
    )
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

    call, sealed = partial(_call_and_seal, __version__, Sealed(function)), [*map(Sealed, shared)]

    def send(batch: list[Item]) -> None:
        arguments = [*map(Sealed, batch)], *([own] * len(batch) for own in sealed)
        futures = client.map(call, *arguments, key=[_key(function) for _ in batch]) if batch else ()
        for future, item in zip(futures, batch, strict=True):
            running[future] = item
            future.add_done_callback(finished.put)

    try:
        while True:
            room = TASKS_A_THREAD * thread_count(client) - len(running)
            for left in range(room, 0, -TASKS_A_MESSAGE):
                send([*islice(waiting, min(left, TASKS_A_MESSAGE))])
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
            # All that have finished meanwhile, in one request: the busier the run, the cheaper.
            come = [future, *(finished.get() for _ in range(finished.qsize()))]
            if come := [own for own in come if own in running]:
                results = map(Sealed.opened, client.gather(come))
                yield from zip(map(running.pop, come), results, strict=True)
                last_result, has_resent = time.monotonic(), False
    finally:
        running.clear()  # Dask forgets tasks that nobody holds


def batches(items: Sequence[Item], largest: int, workers: int) -> Iterator[Sequence[Item]]:
    """Even runs of at most `largest` items; smaller ones if there would not be two a worker."""
    count = min(len(items), max(-(-len(items) // largest), 2 * workers))
    return (items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count))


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


def _key(function: Callable[..., object]) -> str:
    return f"{function.__name__.lstrip('_')}-{uuid4().hex}"


def _call(version: str, *call: Any) -> Any:
    if version != __version__:  # it joined after the others were checked
        raise RunStoppedError(f"A worker has patrec {__version__}; give them all {version}.")
    function, *arguments = (a.opened() if isinstance(a, Sealed) else a for a in call)
    return function(*arguments)


def _call_and_seal(version: str, *call: Sealed) -> Sealed:
    return Sealed(_call(version, *call))
