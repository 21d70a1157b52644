"""Ask each worker of a cluster that we did not start whether it can do its part."""

from distributed import Client

from patrec_dask import __version__
from patrec_dask.archive.listing import OUT_MARK, Archive
from patrec_dask.errors import PatrecError, RunStoppedError
from patrec_dask.store.out import Out

LISTED = 5


def refuse_unfit_workers(client: Client, archive: Archive, out: Out) -> None:
    """The run's lease is in OUT by now, so a worker that does not see it has another folder."""
    answers = client.run(_fault, __version__, archive.location, out.location, on_error="return")
    faults = [
        f"{worker}: {answer if isinstance(answer, str) else f'cannot run patrec ({answer})'}"
        for worker, answer in sorted(answers.items())
        if answer
    ]
    if faults:
        remedy = f"Give each patrec {__version__}, and the archive and OUT under the same names"
        raise RunStoppedError(
            f"{len(faults)} of {len(answers)} workers cannot take part. {remedy}.\n  "
            + "\n  ".join(faults[:LISTED])
        )


def _fault(version: str, archive: str, out: str) -> str:
    if version != __version__:
        return f"has patrec {__version__}"
    try:
        Archive(archive).list(out=out, most=1)
        return "" if Out(out).children(f"{OUT_MARK}/leases") else "does not see this run's OUT"
    except PatrecError as error:
        return str(error)
