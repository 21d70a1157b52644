"""What has changed since the last run: the archive as it is, against the store. Writes nothing."""

from collections import defaultdict

from patrec_dask.archive.listing import Listing, SourceFile
from patrec_dask.archive.locations import printable
from patrec_dask.errors import RunStoppedError, UsageError
from patrec_dask.stages.run import Job
from patrec_dask.store.catalogue import Catalogue

MANY_REMOVALS = 10  # files; fewer may go without question, however small the archive


class Changes:
    def __init__(self, job: Job, listing: Listing, stored: Catalogue) -> None:
        self.job, self.listing, self.stored = job, listing, stored
        present = {file.path: file for file in listing.files}
        known = {entry.file for shard in stored.shards.values() for entry in shard.pages}
        self.removed = sorted(known - present.keys())

        # Whole shards first: a run that died may have left both a shard and its successor.
        good = {
            shard.name: [
                place
                for place, entry in enumerate(shard.pages)
                if shard.recipe == job.recipe and present.get(entry.file) == entry.source
            ]
            for shard in stored.shards.values()
        }
        fit = {
            shard.name
            for shard in stored.shards.values()
            if len(good[shard.name]) == len(shard.pages) and [*shard.families] == job.families
        }
        self.kept: list[str] = []
        self.carried: dict[str, list[int]] = {}  # the pages of a spoilt shard that are still good
        self.done: dict[str, set[int]] = defaultdict(set)
        self.page_counts: dict[str, int] = {}
        for name in sorted(good, key=lambda name: name not in fit):
            pages = stored.shards[name].pages
            places = [
                p for p in good[name] if pages[p].number not in self.done.get(pages[p].file, ())
            ]
            if name in fit and len(places) == len(pages):
                self.kept.append(name)
            elif places:
                self.carried[name] = places
            for entry in (pages[place] for place in places):
                self.done[entry.file].add(entry.number)
                self.page_counts[entry.file] = entry.page_count

        unread = [file for file in listing.files if file.path not in self.done]
        self.added = [file for file in unread if file.path not in known]
        self.outdated = [file for file in unread if file.path in known]

    @classmethod
    def find(cls, job: Job) -> "Changes":
        settings = job.settings
        listing = job.archive.list(settings.include, settings.exclude, job.out.location)
        return cls(job, listing, Catalogue.load(job.out))

    @property
    def reused(self) -> int:
        return sum(map(len, self.done.values()))

    def unfinished(self) -> list[tuple[SourceFile, list[int]]]:
        """Files of which only some pages are stored, with the numbers of the others."""
        return [
            (
                file,
                [
                    n
                    for n in range(1, self.page_counts[file.path] + 1)
                    if n not in self.done[file.path]
                ],
            )
            for file in self.listing.files
            if 0 < len(self.done.get(file.path, ())) < self.page_counts[file.path]
        ]

    def refuse_if_harmful(self) -> None:
        """Stop before results are dropped for an archive that is unmounted, or is another one."""
        job, listing = self.job, self.listing
        for folder, cause in listing.closed_folders.items():
            if any(path.startswith(f"{folder}/") for path in self.removed):
                raise RunStoppedError(
                    f"The folder {printable(folder)} of {job.archive.name} cannot be listed "
                    f"({cause}); get the right to read it. Earlier results are as they were."
                )
        before = {(e.file, e.size) for shard in self.stored.shards.values() for e in shard.pages}
        owner = job.out.facts().get("archive", job.archive.name)
        # An archive that has only moved still has its files.
        if owner != job.archive.name and 2 * len(before & {f[:2] for f in listing.files}) < len(
            before
        ):
            raise UsageError(
                f"{job.out.name} holds the results of another archive, {owner}; "
                "give --out a new folder."
            )
        is_most = len(self.removed) >= max(MANY_REMOVALS, len(before) / 2)
        if is_most and not job.settings.allow_removals:
            raise RunStoppedError(
                f"{len(self.removed):,} of the {len(before):,} files read before are gone from "
                f"{job.archive.name}; check that it is all mounted, or give --allow-removals "
                "to drop their results."
            )
