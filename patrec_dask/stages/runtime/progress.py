"""Show how far a stage has come: a bar on a terminal, plain log lines anywhere else."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

SECONDS_BETWEEN_LINES = 15

# Told of each advance besides: its title, the share that is done, and that in words.
WATCHER: ContextVar[Callable[[str, float, str], None] | None] = ContextVar("watcher", default=None)

log = logging.getLogger(__name__)


@contextmanager
def progress(title: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with each further amount that is done."""
    started = last_line = time.monotonic()
    done, watcher = 0, WATCHER.get()
    columns = (
        TextColumn("{task.description:<12}"),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[pace]}"),
    )
    is_shown = bool(total) and sys.stderr.isatty()
    with Progress(
        *columns, console=Console(stderr=True, quiet=not is_shown), disable=not is_shown
    ) as bar:
        task = bar.add_task(title, total=total, pace=unit)

        def advance(amount: int) -> None:
            nonlocal done, last_line
            done += amount
            now = time.monotonic()
            rate = max(done, 1) / max(now - started, 1e-3)
            left = timedelta(seconds=round((total - done) / rate))
            pace = f"{unit}, {rate:.1f} {unit} a second, {left} left"
            bar.update(task, completed=done, pace=pace)
            if watcher:
                watcher(title, done / total, f"{title}: {done:,} of {total:,} {pace}")
            if bar.disable and (done == total or now - last_line > SECONDS_BETWEEN_LINES):
                log.info("%s: %d of %d %s", title, done, total, pace)
                last_line = now

        yield advance
