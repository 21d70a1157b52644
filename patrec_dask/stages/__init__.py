"""The stages of a run, one to a file: what is sent to Dask, and in what order.

    plan -> extract -> cluster -> train -> classify -> export

`runtime/` has what they share: the cluster, dispatching, isolation and progress.
"""
