"""What a run would do, worked out without doing any of it."""

from patrec_dask.stages.due.basis import basis_of, last_generation, outgrows
from patrec_dask.stages.due.changes import Changes
from patrec_dask.stages.run import Job
from patrec_dask.store.labels import Labels
from patrec_dask.store.ledger import Ledger


def outlook(job: Job) -> dict[str, list[str]]:
    """Each kind of work that is due, in words, with the files that it concerns."""
    changes = Changes.find(job)
    changes.refuse_if_harmful()
    stored = changes.stored
    failed = {file for file, *_ in job.out.note("failures").get("pages", [])}
    entries = (entry for shard in stored.shards.values() for entry in shard.pages)
    same = set(changes.outdated).intersection(entry.source for entry in entries)
    unfinished = [file.path for file, *_ in changes.unfinished()]
    files = {
        "Read new files": [f.path for f in changes.added if f.path not in failed],
        "Read stale files again, as they changed": [
            f.path for f in changes.outdated if f not in same
        ],
        "Read stale files again, as the reader or its settings changed": [
            f.path for f in changes.outdated if f in same
        ],
        "Finish files that were begun": [path for path in unfinished if path not in failed],
        "Try failed files again": [f.path for f in changes.listing.files if f.path in failed],
        "Drop the results of removed files": changes.removed,
    }
    due = {f"{title} ({len(paths):,}):": paths for title, paths in files.items() if paths}
    if stored.broken:
        due[f"Redo damaged or unfinished shards ({len(stored.broken):,})."] = []

    previous = last_generation(job)
    now = basis_of(job, stored, Labels.load(job.out), previous)
    if not previous or job.settings.relearn or outgrows(now, previous.basis):
        due["Make a new generation of clusters, and write all results."] = []
    elif now.teaching != previous.basis.teaching:
        due["Learn from the new labels or words, and write all results again."] = []
    elif forms := sorted(set(job.settings.export) - set(Ledger(job.out).formats)):
        due[f"Write {', '.join(forms)} from the store."] = []
    return due
