"""What has changed since the last run: the archive as it is, against the store. Writes nothing."""

from collections.abc import Iterator

from patrec_dask.archive.listing import Listing, SourceFile
from patrec_dask.archive.locations import printable
from patrec_dask.errors import RunStoppedError, UsageError
from patrec_dask.stages.run import Job
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.entries import PageEntry

MANY_REMOVALS = 10  # files; fewer may go without question, however small the archive


class Changes:
    def __init__(self, job: Job, listing: Listing, stored: Catalogue) -> None:
        self.job, self.listing, self.stored = job, listing, stored
        present = {file.path: file for file in listing.files}
        removed: set[str] = set()
        spoilt: set[str] = set()
        good: dict[str, list[int]] = {}
        for shard in stored.shards.values():
            good[shard.name] = []
            for place, entry in enumerate(shard.pages):
                if shard.recipe == job.recipe and present.get(entry.file) == entry.source:
                    good[shard.name].append(place)
                else:
                    (spoilt if entry.file in present else removed).add(entry.file)
        self.removed = sorted(removed)
        del present

        fit = {
            shard.name
            for shard in stored.shards.values()
            if len(good[shard.name]) == len(shard.pages) and [*shard.families] == job.families
        }
        self.kept: list[str] = []
        self.carried: dict[str, list[int]] = {}  # the pages of a spoilt shard that are still good
        self.reused = 0
        self._lacking: dict[str, int] = {}  # of each file that was begun, a bit for each page
        self._page_counts: dict[str, int] = {}  # of those that have several
        # Whole shards first: a run that died may have left both a shard and its successor.
        for name in sorted(good, key=lambda name: name not in fit):
            pages = stored.shards[name].pages
            places = [place for place in good[name] if self._takes(pages[place])]
            if name in fit and len(places) == len(pages):
                self.kept.append(name)
            elif places:
                self.carried[name] = places
            self.reused += len(places)

        unread = [file for file in listing.files if file.path not in self._lacking]
        self.added = [file for file in unread if file.path not in spoilt]
        self.outdated = [file for file in unread if file.path in spoilt]
        self._files_before = len(self._lacking) + len(self.outdated) + len(removed)

    def _takes(self, entry: PageEntry) -> bool:
        """Unless another shard has given that page already."""
        lacking = self._lacking.get(entry.file, 2**entry.page_count - 1)
        self._lacking[entry.file] = lacking & ~(bit := 1 << entry.number - 1)
        if entry.page_count > 1:
            self._page_counts[entry.file] = entry.page_count
        return bool(lacking & bit)

    @classmethod
    def find(cls, job: Job) -> "Changes":
        settings = job.settings
        listing = job.archive.list(settings.include, settings.exclude, job.out.location)
        return cls(job, listing, Catalogue.load(job.out))

    def unfinished(self) -> Iterator[tuple[SourceFile, list[int], int]]:
        """Files of which only some pages are stored: the others' numbers, and the count of all."""
        for file in self.listing.files:
            if lacking := self._lacking.get(file.path):
                count = self._page_counts[file.path]
                yield file, [n + 1 for n in range(count) if lacking >> n & 1], count

    def refuse_if_harmful(self) -> None:
        """Stop before results are dropped for an archive that is unmounted, or is another one."""
        job, listing = self.job, self.listing
        for folder, cause in listing.closed_folders.items():
            if any(path.startswith(f"{folder}/") for path in self.removed):
                raise RunStoppedError(
                    f"The folder {printable(folder)} of {job.archive.name} cannot be listed "
                    f"({cause}); get the right to read it. Earlier results are as they were."
                )
        owner = job.out.facts().get("archive", job.archive.name)
        if owner != job.archive.name and not self._has_only_moved():
            raise UsageError(
                f"{job.out.name} holds the results of another archive, {owner}; "
                "give --out a new folder."
            )
        is_most = len(self.removed) >= max(MANY_REMOVALS, self._files_before / 2)
        if is_most and not job.settings.allow_removals:
            raise RunStoppedError(
                f"{len(self.removed):,} of the {self._files_before:,} files read before are gone "
                f"from {job.archive.name}; check that it is all mounted, or give --allow-removals "
                "to drop their results."
            )

    def _has_only_moved(self) -> bool:
        """Then it still has most of its files, whatever their times."""
        sizes = {file.path: file.size for file in self.listing.files}
        entries = (entry for shard in self.stored.shards.values() for entry in shard.pages)
        same = sum(sizes.pop(entry.file, None) == entry.size for entry in entries)
        return 2 * same >= self._files_before
