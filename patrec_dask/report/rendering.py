"""The templates of all reports. Whatever they are given is escaped."""

import shlex
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from patrec_dask.archive.locations import printable
from patrec_dask.errors import UsageError
from patrec_dask.report.pictures import data_url


def render(template: str, /, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        number="{:,.0f}".format,
        percent=lambda share, places=0: f"{share:.{places}%}",
        duration=duration,
        printable=printable,
        data_url=data_url,
        quoted=shlex.quote,
    )
    return templates.get_template(template).render(**values)


def write_report(path: Path, page: str) -> None:
    try:
        path.write_text(page, "utf-8")
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); choose another name."
        ) from error


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{int(seconds < 10)}f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
