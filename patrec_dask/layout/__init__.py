"""From ink to lines, words and glyphs in reading order.

    marks -> fragments -> gutters -> bands -> (the reader) -> rows -> regions

Everything here is in the pixels of the upright, level working copy of the page, and every
distance is a multiple of the size of the letters.
"""
