import errno
import json
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

from patrec_dask.errors import StoreError
from patrec_dask.store import lease
from patrec_dask.store.catalogue import Shelf
from patrec_dask.store.entries import Entries, PageEntry
from patrec_dask.store.folder import Folder
from patrec_dask.store.ledger import Account, Ledger
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import pack, unpack
from patrec_dask.store.published import Published
from patrec_dask.store.shards import Shard


def test_the_store_opens_with_plain_zarr_and_is_small(sample):
    with warnings.catch_warnings(action="error"):
        store = zarr.open_group(sample.out / "store.zarr", mode="r")
        arrays = {
            name: node[...]
            for name, node in store.members(max_depth=None)
            if isinstance(node, zarr.Array)
        }
    features = [values for name, values in arrays.items() if name.endswith("/features")]
    assert sum(map(len, features)) == sample.summary["glyphs"]
    assert len(arrays["generations/1/model/atlas.centres"]) == sample.summary["clusters"]
    size = sum(path.stat().st_size for path in (sample.out / "store.zarr" / "shards").rglob("*"))
    assert size < 400 * sample.summary["glyphs"]


def test_features_pictures_and_the_table_are_the_same_glyphs(sample):
    published = Published(sample.out)
    table, features, pictures = (
        x.compute(scheduler="sync")
        for x in (published.glyphs(), published.features(), published.pictures())
    )
    assert len(table) == len(features) == len(pictures) == sample.summary["glyphs"]
    ink = pictures.sum(axis=(1, 2))
    assert np.median(ink[table["text"] == "m"]) > 4 * np.median(ink[table["text"] == "."])


def test_pictures_keep_their_four_levels():
    pictures = np.random.default_rng(0).integers(0, 256, (5, 32, 32), np.uint8)
    assert np.array_equal(unpack(pack(pictures)), pictures // 64 * 85)


@given(st.text("./\\a\u00e9", max_size=400))
def test_no_name_leads_out_of_the_folder(name):
    path = os.path.normpath(Folder("/out").path(f"txt/{name}.txt"))
    assert path.startswith("/out/txt/")
    assert max(len(part.encode()) for part in path.split("/")) <= 255


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    folder = Folder(tmp_path)
    folder.write("a.txt", b"old")

    def fill():
        with folder.writing("a.txt") as stream:
            stream.write(b"half")
            raise OSError(errno.ENOSPC, "full")

    with pytest.raises(StoreError, match=r"No space left on device.*free some space"):
        fill()
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"old"]


def test_of_many_who_want_the_lease_one_gets_it(tmp_path):
    def attempt(_):
        try:
            held = lease.hold_lease(Folder(tmp_path))
            held.__enter__()
        except StoreError:
            return None
        return held

    winners = [held for held in ThreadPoolExecutor(6).map(attempt, range(6)) if held]
    assert len(winners) == 1
    winners[0].__exit__(None, None, None)


@mock.patch.object(lease, "RENEWAL_SECONDS", 0.05)
def test_a_holder_on_another_machine_is_judged_by_its_renewals(tmp_path):
    folder = Folder(tmp_path)
    elsewhere = mock.patch.object(lease, "_machine", side_effect=lambda: os.urandom(4).hex())
    with elsewhere, lease.hold_lease(folder), pytest.raises(StoreError, match="Another run"):
        lease.hold_lease(folder).__enter__()
    folder.write(f"{lease.LEASES}/7", json.dumps({"machine": "elsewhere", "pid": 1}).encode())
    with lease.hold_lease(folder) as taken:
        assert taken.number == 8


def test_what_is_due_counts_as_done_only_once_the_ledger_is_settled(tmp_path):
    out, due = (
        Out(tmp_path),
        [Account(file, 1, "s", [], ["txt", "pdf"]) for file in ("a\udce9", "b")],
    )
    Ledger(out).enter(due, ["txt", "pdf"])
    assert [*Ledger(out)] == due
    Ledger(out).settle(without_pdf=["b"])
    assert [account[3:] for account in Ledger(out)] == [(["txt", "pdf"], []), (["txt"], ["pdf"])]


def test_the_shelf_is_in_natural_order_whatever_the_shards():
    def shard(name, *pages):
        entries = (
            PageEntry(file, n, 0, 0, "00" * 32, 12, 1, 1, "NONE", 0, 0, n) for file, n in pages
        )
        return Shard(name, "", {}, Entries(entries))

    shelf = Shelf([shard("x", ("p10", 1), ("P2", 11)), shard("y", ("P2", 2), ("p007", 1))])
    assert [(*page.entry.key, *page[1:]) for page in shelf] == [
        ("P2", 2, "y", 0),
        ("P2", 11, "x", 1),
        ("p007", 1, "y", 1),
        ("p10", 1, "x", 0),
    ]
    assert shelf.documents().tolist() == [[0, 2], [2, 3], [3, 4]]
    assert (len(Shelf([])), len(Shelf([]).documents())) == (0, 0)
