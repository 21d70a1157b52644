import io
import zipfile
from random import Random

import numpy as np
import pytest
import skops.io

from benchmarks.forms import STYLES, accuracy, digits_of, fill_in, scanned
from patrec_dask.workbench.sets.pictures import read_idx
from tests.conftest import command
from tests.pages import errors, page_of, prose, save_page


@pytest.fixture(scope="module")
def digits(corpus, tmp_path_factory):
    """A classifier trained on a quarter of MNIST's training set, and the test digits."""
    folder, mnist = tmp_path_factory.mktemp("digits"), corpus / "glyphs" / "mnist"
    some = read_idx(mnist / "train-images-idx3-ubyte.gz")
    np.savez(folder / "some.npz", images=some.pictures[:15_000], labels=some.classes[:15_000])
    trained = command(
        "evaluate", folder / "some.npz", "--first", 14_000, "--save", folder / "digits"
    )
    assert trained.status == 0, trained.stderr
    return folder / "digits", digits_of(mnist / "t10k-images-idx3-ubyte.gz")


def test_forms_of_every_style_are_read_beside_ordinary_pages(run, digits, tmp_path):
    model, test_digits = digits
    (tmp_path / "forms").mkdir()
    letter = page_of(prose(6))
    letter.paste(0, (80, 110, 500, 112))  # an underline is a rule too
    letter.save(tmp_path / "forms" / "letter.png")
    truths, random = {}, Random(1)
    for style, degrees in zip(STYLES, (3, -5, 2, -2, 4, 182), strict=True):
        page, lines = fill_in(style, test_digits, random, rows=8, cell=60)
        scanned(page, degrees).save(tmp_path / "forms" / f"{style}.png")
        truths[f"{style}.png"] = "\n".join(lines)
    finished = run(
        tmp_path / "forms", tmp_path / "out", "--classifier", model, "--export", "txt,alto,pdf"
    )
    assert finished.status == 0, finished.stderr
    truth, text = "\n".join(truths.values()), "".join(map(finished.text, truths))
    assert accuracy(truth, text, digits_only=True) >= 98
    assert accuracy(truth, text) >= 97
    assert errors(prose(6), finished.text("letter.png")) < 1
    assert (
        run(tmp_path / "forms", tmp_path / "out", "--classifier", model).summary["pages"]["reused"]
        == 7
    )


def test_an_empty_form_gives_only_its_print(patrec, digits, tmp_path):
    blanks = iter([(np.zeros((28, 28), np.uint8), "")] * 99)
    page, lines = fill_in("joined", blanks, Random(0), rows=3)
    scanned(page, 2).save(tmp_path / "a.png")
    assert (
        patrec("read", tmp_path / "a.png", "--classifier", digits[0]).stdout.split()
        == " ".join(lines).split()
    )


def test_a_classifier_that_would_run_code_is_refused(patrec, digits, tmp_path):
    with zipfile.ZipFile(tmp_path / "bad", "w") as file:
        file.writestr("patrec.json", zipfile.ZipFile(digits[0]).read("patrec.json"))
        file.writestr("classifier.skops", skops.io.dumps({"classes": ["a"], "steps": [io.open]}))
    result = patrec(
        "read", save_page(tmp_path / "a.png", prose(1)), "--classifier", tmp_path / "bad"
    )
    assert result.status == 2
    assert "is not a classifier" in result.stderr
