import shutil
from collections import Counter, defaultdict
from itertools import chain, groupby

import pytest
from PIL import ImageFont
from rapidfuzz.distance import Levenshtein

from benchmarks.scripts import FONTS, render
from tests.conftest import command, require
from tests.pages import errors, small_archive


def rendered(script, folder, pages, **options):
    try:
        ImageFont.truetype(FONTS[script])
    except OSError:
        require(False, "the DejaVu fonts are not installed")
    return render(script, folder, pages, **options)


def true_names(out, archive):
    """What a person would call each cluster, from the words that have a glyph for each letter."""
    votes, rows = defaultdict(Counter), command("glyphs", out).rows
    for truth in (archive / "seen").iterdir():
        own = (row for row in rows if row["file"] == truth.name.replace(".gt.txt", ".png"))
        read = [[int(g["cluster"]) for g in word] for _, word in groupby(own, lambda g: g["word"])]
        words = truth.read_text().split()
        for a, b, size in Levenshtein.editops(
            [*map(len, read)], [*map(len, words)]
        ).as_matching_blocks():
            for cluster, letter in zip(
                chain(*read[a : a + size]), "".join(words[b : b + size]), strict=True
            ):
                votes[cluster][letter] += 1
    return {cluster: own.most_common(1)[0][0] for cluster, own in votes.items()}


def import_names(out, names):
    table = out.with_name("names.csv")
    table.write_text("cluster,label\n" + "".join(f'{c},"{name}"\n' for c, name in names.items()))
    assert command("labels", "import", out, table).status == 0


def error_rate(archive, out, pattern="*"):
    truths = sorted(archive.glob(f"{pattern}.gt.txt"))
    texts = ((out / "txt" / path.name.replace(".gt", ".png")).read_text() for path in truths)
    return errors("".join(path.read_text() for path in truths), "".join(texts))


@pytest.fixture(scope="session")
def untaught_once(run, tmp_path_factory):
    """Cyrillic pages beside English ones, read but not yet taught."""
    archive = small_archive(
        rendered("cyrillic", tmp_path_factory.mktemp("mixed") / "archive", 6, lines=16)
    )
    return archive, run(archive, archive.with_name("out"), "--clusters", 220)


@pytest.fixture
def untaught(untaught_once, tmp_path):
    archive, finished = untaught_once
    return shutil.copytree(archive, tmp_path / "archive"), shutil.copytree(
        finished.out, tmp_path / "out"
    )


@pytest.fixture
def taught(run, untaught):
    archive, out = untaught
    import_names(out, true_names(out, archive))
    finished = run(archive, out)
    assert (finished.status, finished.decoded) == (0, 0)
    return archive, out
