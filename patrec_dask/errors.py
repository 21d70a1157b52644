"""One family of errors. Each message names the thing, the cause and the remedy."""


class PatrecError(Exception):
    """A failure that the user can act on, shown as a sentence with no traceback."""

    exit_status = 1


class UsageError(PatrecError):
    """A wrong argument or setting."""

    exit_status = 2


class UnreadableError(PatrecError):
    """One file or page cannot be read. The rest of the archive goes on."""


class StoreError(PatrecError):
    """OUT cannot be used as it is."""


class RunStoppedError(PatrecError):
    """The run gave up early, leaving earlier results as they were."""


class DamagedError(StoreError):
    """A part of the store is not as it was written. Its argument is that group's path."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged or missing; `patrec run` will make it again."
