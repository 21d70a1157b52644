"""A long array that lies on the workers in chunks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from distributed import Client

from patrec_dask.page import Integers
from patrec_dask.stages.runtime.dispatch import Remote, submit

CHUNK_ROWS = 4000


class Rows:
    def __init__(self, client: Client, chunks: list[Remote], sizes: Sequence[int]) -> None:
        self.client, self.chunks, self.sizes = client, chunks, sizes

    @classmethod
    def scattered(cls, client: Client, array: np.ndarray) -> "Rows":
        chunks = np.array_split(array, -(-len(array) // CHUNK_ROWS))
        return cls(client, client.scatter(chunks, hash=False), [len(chunk) for chunk in chunks])

    def __len__(self) -> int:
        return sum(self.sizes)

    def __getitem__(self, rows: Integers) -> "Rows":
        """Their numbers must rise."""
        if len(rows) == len(self):
            return self
        starts = np.cumsum([0, *self.sizes])
        each = zip(
            self.chunks, starts, np.split(rows, np.searchsorted(rows, starts[1:-1])), strict=False
        )
        wanted = [(chunk, own - start) for chunk, start, own in each if len(own)]
        chunks = [submit(self.client, np.take, chunk, own, 0) for chunk, own in wanted]
        return Rows(self.client, chunks, [len(own) for _, own in wanted])

    def map(self, function: Callable[..., np.ndarray], *arguments: object) -> "Rows":
        """`function(chunk, *arguments)` gives a row for each row. Other Rows go chunk by chunk."""
        chunks = [
            submit(
                self.client,
                function,
                chunk,
                *(a.chunks[n] if isinstance(a, Rows) else a for a in arguments),
            )
            for n, chunk in enumerate(self.chunks)
        ]
        return Rows(self.client, chunks, self.sizes)

    def joined(self) -> Remote:
        return submit(self.client, np.concatenate, self.chunks)

    def gathered(self) -> Any:
        return np.concatenate(self.client.gather(self.chunks))
