"""The stages of a run, each a file or a folder: what is sent to Dask, and in what order.

    plan -> extract -> cluster -> train -> classify -> export -> sort -> publish

`find/`, `evaluate/` and `tune.py` are the other flows' work. They all share `runtime/` (the
cluster, dispatch, isolation and progress), `due/` (what is out of date) and `learning/`.
"""
