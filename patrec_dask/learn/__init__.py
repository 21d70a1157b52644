"""Learning from glyphs, on plain arrays. Spreading it over workers is the stages' job."""
