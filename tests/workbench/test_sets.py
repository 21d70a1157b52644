import gzip
import shutil

import numpy as np
import pytest
from PIL import Image

from patrec_dask.errors import PatrecError
from patrec_dask.settings import Experiment
from patrec_dask.workbench.sets import load_set
from tests.glyphs import class_folders, glyphs

PICTURES, NAMES = glyphs("012", 4)
PICTURES = np.where(PICTURES > 99, np.uint8(255), np.uint8(0))


def load(train, test=None, **choices):
    return load_set(str(train), test and str(test), Experiment(**choices))


def as_pairs(pictures, names):
    return sorted(zip(names, map(bytes, pictures), strict=True))


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.mark.parametrize("on_white", [True, False])
@pytest.mark.parametrize("form", ["folder", "zip", "idx", "npz", "floats", "csv"])
def test_every_form_and_polarity_gives_the_same_set(tmp_path, form, on_white):
    stored, path = ~PICTURES if on_white else PICTURES, tmp_path / f"set.{form}"
    if form in ("folder", "zip"):
        path = class_folders(tmp_path / "set" / "inner", PICTURES, NAMES, on_white).parent
        (path / "inner" / "0" / "Thumbs.db").touch()
        path = shutil.make_archive(path, "zip", path) if form == "zip" else path
    elif form == "idx":
        (path := tmp_path / "a-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(stored)))
        (tmp_path / "a-labels-idx1-ubyte").write_bytes(idx(NAMES.astype(np.uint8)))
    elif form == "npz":
        np.savez(path, images=stored, labels=NAMES)
    elif form == "floats":
        np.savez(path := tmp_path / "set.npz", X=stored[..., None] / 255, Y=NAMES.astype(float))
    else:
        header = ",".join(["label", *(f"pixel{n}" for n in range(1024))])
        np.savetxt(
            path,
            np.c_[NAMES.astype(int), stored.reshape(12, -1)],
            "%d",
            ",",
            header=header,
            comments="",
        )
    found = load(path)
    assert as_pairs(found.pictures, found.classes) == as_pairs(PICTURES, NAMES)


def test_folders_named_train_and_test_are_a_split(tmp_path):
    class_folders(tmp_path / "Train", PICTURES[:9], NAMES[:9])
    class_folders(tmp_path / "Test", PICTURES[9:], NAMES[9:], on_white=False)
    Image.new("L", (9, 9)).save(tmp_path / "overview.png")
    found = load(tmp_path)
    assert as_pairs(found.pictures[found.is_test], found.classes[found.is_test]) == as_pairs(
        PICTURES[9:], NAMES[9:]
    )
    assert "Passed over" in found.notes[0]


CLEAN = "width,height,shape,class\n1.5,2,round,a\n2.5,4,flat,b\n0.5,6,round,a\n3.5,8,flat,b\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff"
        + CLEAN.upper().replace(",A\n", ",a\n").replace(",B\n", ",b\n").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        "My glyphs,,,\n\n" + CLEAN.replace("a\n", "a\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.split("\n", 1)[1],
        "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.split())),
        "Class,width,height,shape\na,1.5,2,round\nb,2.5,4,Flat\na,0.5,6,round\nb,3.5,8,flat",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "set.CSV").write_bytes(text.encode())
    found = load(tmp_path / "set.CSV")
    assert found.table.tolist() == [[1.5, 2, 1], [2.5, 4, 0], [0.5, 6, 1], [3.5, 8, 0]]
    assert found.classes.tolist() == [*"abab"]


def test_arff_and_a_test_table_share_their_symbols(tmp_path):
    head = "% note\n@RELATION r\n@attribute width numeric\n@attribute height real\n"
    head += "@attribute shape {round,flat}\n@attribute class {a,b}\n@data\n"
    (tmp_path / "a.arff").write_text(head + CLEAN.split("\n", 1)[1])
    (tmp_path / "b.csv").write_text("class,shape,height,width\na,round,1,2\nb,round,3,4\n")
    found = load(tmp_path / "a.arff", tmp_path / "b.csv")
    assert found.table[found.is_test].tolist() == [[2, 1, 1], [4, 3, 1]]
    assert [column.name for column in found.in_numbers().columns[2:]] == [
        "shape=flat",
        "shape=round",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.replace("0.5", "?"), r"line 4: width holds '\?'"),
        ("a.csv", CLEAN.replace("6,round,a", "6,round,"), "line 4: class holds nothing"),
        ("a.csv", "ink;class\n0,5;a\n1.250,5;b\n0,25;a\n1,5;b", "line 3: ink holds '1.250,5'"),
        ("a.csv", "ink;class\n1,250;a\n2,500;b\n3,125;a\n7;b", "line 2: ink holds '1,250'"),
        ("a.csv", CLEAN + "1,2,flat,b,9\n", "line 6 has more than 4 cells"),
        ("a.csv", "0,5,1\n1,6,0\n0,7,0\n1,8,1\n", "--class-column"),
        ("a.csv", CLEAN.replace(",b", ",a"), "has 1 classes"),
        ("a.csv", "", "is no table"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.arff", "@relation r\n", "not dense ARFF"),
        ("a.npz", "text", "not an npz"),
        ("a-images-idx3-ubyte", idx(PICTURES)[:99], "not a whole idx"),
        ("a-images-idx3-ubyte", idx(PICTURES), "labels beside it"),
        ("a-images-idx3-ubyte", b"\0\0\x08\x03" + b"\x7f" * 12, "past the limit"),
        ("a.png", "", "not a labelled set"),
        ("a.csv", None, "cannot be opened"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_set_is_explained(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(PatrecError, match=message) as error:
        load(tmp_path / name)
    assert name in str(error.value)
