"""One page, from pixels to text and glyphs."""
