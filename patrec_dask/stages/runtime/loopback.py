"""Tell this machine from others, and a server's own pages from those of other sites."""

from collections.abc import Mapping
from urllib.parse import urlsplit

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def is_loopback(address: str) -> bool:
    """Of a URL, or of a host with or without its port."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname in LOOPBACK
    except ValueError:
        return False


def is_from_another_site(headers: Mapping[str, str]) -> bool:
    """A link that is followed from elsewhere is let in; what a page fetches or frames is not."""
    own = (f"{scheme}://{headers.get('host')}" for scheme in ("http", "https"))
    is_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return ("origin" in headers and headers["origin"] not in own) or (
        is_elsewhere and headers.get("sec-fetch-dest") != "document"
    )
