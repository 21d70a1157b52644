"""What all groups of settings share."""

import hashlib

from pydantic import BaseModel, ConfigDict


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def fingerprint(*parts: object) -> str:
    """A short name for whatever decides a result, by which stale results are known."""
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:20]
