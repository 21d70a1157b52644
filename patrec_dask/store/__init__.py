"""All that is kept under OUT: the Zarr store, the labels, and the run's own bookkeeping."""
