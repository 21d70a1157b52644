"""Find a mark on a page, a word among stored glyphs, and a page among its rescans."""
