"""How work is run: on which cluster, watched by whom, and safe from what."""
