"""The Prefect flows. The wheel ships this folder as `patrec_dask.flows`."""
