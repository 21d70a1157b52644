"""Stop reading early enough that what was read is published by the hour that was set."""

import time
from collections.abc import Iterable, Iterator, Sized
from datetime import datetime, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo

from patrec_dask.settings import Settings

AFTERWARDS = 0.2  # what the later stages take for a page, as a share of the time to read it
LEARNING_SECONDS = 120  # and besides, or a third of a shorter night

Shard = TypeVar("Shard", bound=Sized)


def seconds_until(settings: Settings, now: datetime | None = None) -> float:
    """To the next time that the clock shows `stop_by`."""
    if not settings.stop_by:
        return float("inf")
    zone = ZoneInfo(settings.timezone) if settings.timezone else None
    now = (now or datetime.now()).astimezone(zone)
    days = (now.date() + timedelta(n) for n in (0, 1))
    times = (datetime.combine(day, settings.stop_by, zone).timestamp() for day in days)
    return next(own - now.timestamp() for own in times if own > now.timestamp())


class Curfew:
    def __init__(self, settings: Settings) -> None:
        night = seconds_until(settings)
        self._last_moment = time.monotonic() + night - min(LEARNING_SECONDS, night / 3)
        self.pages_read = 0

    def admitted(self, shards: Iterable[Shard], earlier_pages: int) -> Iterator[Shard]:
        """Those that there is time for at this pace, if new clusters rewrite earlier pages too."""
        started, begun = time.monotonic(), 0
        for shard in shards:
            now, begun = time.monotonic(), begun + len(shard)
            pace = (now - started) / self.pages_read if self.pages_read else 0
            to_come = begun - self.pages_read + AFTERWARDS * (begun + earlier_pages)
            # A night too short even for that must still get on, or no night ever would.
            if now + pace * to_come > self._last_moment and begun > len(shard):
                return
            yield shard
