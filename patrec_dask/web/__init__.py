"""The labelling pages: a small JSON API, and a front end with no build step."""
