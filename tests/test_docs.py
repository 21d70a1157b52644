"""The commands that the manual shows are run as they stand, on the sample archive."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import typer
from PIL import Image

from patrec_dask.cli import app
from patrec_dask.settings import load_settings
from tests.glyphs import class_folders, glyphs
from tests.pages import ROOT, SAMPLE, TRANSCRIPTIONS, small_archive

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These serve until they are stopped, or train for minutes. Their own tests run them.
ONLY_PARSED = {"label", "serve", "tune", "train-reader"}
ON_THE_CLUSTER = {"run", "sort", "find", "evaluate"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def desk(own_sample, monkeypatch, tmp_path):
    """A folder with every file that the manual takes for granted."""
    monkeypatch.chdir(tmp_path)
    own_sample.rename("OUT")
    for name, target in {"SCANS": SAMPLE, "ARCHIVE": SAMPLE, "FOLDER": TRANSCRIPTIONS}.items():
        (tmp_path / name).symlink_to(target)
    shutil.copy(small_archive(tmp_path / "FORMS", 1) / "p1.png", "form.png")
    Image.open("form.png").crop((70, 60, 400, 220)).save("stamp.png")
    pictures, names = glyphs("0147", each=12)
    shutil.copytree(class_folders(tmp_path / "letters", pictures, names), "digits")
    shutil.make_archive("letters", "zip", "letters")
    np.savez("train.npz", images=pictures[:32], labels=names[:32])
    np.savez("test.npz", images=pictures[32:], labels=names[32:])
    rows = (
        f"{own.mean()},{own.std()},n{name}\n" for own, name in zip(pictures, names, strict=True)
    )
    (tmp_path / "letters.csv").write_text("ink,spread,class\n" + "".join(rows))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.stem)
def test_its_commands_work(page, desk, patrec, dask_client):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line.partition(" > ")[0], comments=True)
        if program == "printf":
            subprocess.run(line, shell=True, check=True)
        elif program == "patrec" and words[0] in ONLY_PARSED:
            typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
        elif program == "patrec":
            cluster = ["--scheduler", dask_client.scheduler.address] * (words[0] in ON_THE_CLUSTER)
            result = patrec(*words, *cluster)
            assert result.status == 0, f"{line}\n{result.stderr}"


def test_its_python_and_its_settings_work(desk, tmp_path, capsys):
    for page in PAGES:
        for code in blocks(page, "python"):
            exec(code, {})
        for text in blocks(page, "toml"):
            (tmp_path / "c.toml").write_text(text)
            load_settings(tmp_path / "c.toml")
    assert "harbour/letter.tif" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
