"""Every other command, and each request of the labelling pages, on a small OUT and a large one."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient

from benchmarks import stamps
from benchmarks.harness import PATREC, arguments, cost_of, print_header, print_row, run
from benchmarks.scale import copies
from patrec_dask.store.published import Published
from patrec_dask.web.server import application

Times = Iterator[tuple[str, float]]


def commands(corpus: Path, out: Path) -> Times:
    entry, page, _, _ = next(Published(out).pages())
    word = next(word for word in page.words if len(word.text) > 6)
    stamps.on_paper(stamps.round_stamp()).save(stamp := out.with_name("stamp.png"))
    (truth := out.with_name("truth")).mkdir()
    shutil.copy(min(corpus.glob("pages/books-en/*.gt.txt")), truth / "0.gt.txt")
    (names := out.with_name("names.csv")).write_text("cluster,label\n1,e\n")
    for name, *rest in (
        ("status",),
        ("search", "the"),
        ("score", "--truth", truth),
        ("glyphs",),
        ("find", "--box", ",".join(map(str, (*entry.key, *word.box)))),
        ("find", "--image", stamp),
        ("sort", "--page-groups", 7),
        ("evaluate",),
        ("labels import", names),
        ("labels export",),
        ("apply",),
        ("model list",),
    ):
        option = [own for own in rest[:1] if name == "find"]
        yield f"`{' '.join([name, *option])}`", cost_of(*PATREC, *name.split(), out, *rest).wall


def requests(out: Path) -> Times:
    client, times = TestClient(application(str(out)), "http://127.0.0.1:8000"), {}

    def ask(title: str, path: str, **sent: object) -> Any:
        started = time.monotonic()
        answer = client.request("POST" if sent else "GET", f"/api/{path}", json=sent or None)
        times[title] = time.monotonic() - started
        return answer.raise_for_status()

    atlas = ask("The list of clusters", "clusters").json()["atlas"]
    ask("A cluster's glyphs", "clusters/5/glyphs.png")
    ask("A glyph in its word", "clusters/5/glyphs/0.jpg")
    ask("Naming a cluster", "names", atlas=atlas, names=[{"cluster": 5, "text": "e"}])
    ask("The most doubtful pages", "pages")
    page = f"pages/{ask('Searching', 'pages?query=the').json()[0]['path']}"
    line = ask("A page's text", page).json()["lines"][0]
    ask("A page's scan", f"{page}/scan.jpg")
    ask("Correcting a line", page, box=line["box"], text="the")
    ask("The page groups", "kinds")
    yield from times.items()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[100, 1000])
    options, columns = parser.parse_args(), []
    for count in options.pages:
        with tempfile.TemporaryDirectory() as folder:
            archive, out = copies(options.corpus, count, Path(folder)), Path(folder, "out")
            run(*PATREC, "run", archive, "--out", out)
            columns.append(dict([*commands(options.corpus, out), *requests(out)]))
    print_header("Seconds on the clock", *(f"{count:,} pages" for count in options.pages))
    for title in columns[0]:
        print_row(title, *(column[title] for column in columns))


if __name__ == "__main__":
    main()
