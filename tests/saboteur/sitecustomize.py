"""Makes the decoder of a worker's child process hang or crash on cue, and logs what it decodes."""

import ctypes
import os
import sys

HANGS, CRASHES = 666, 667  # widths of images


def watched(decode):
    def watching(*arguments, **options):
        decoded = decode(*arguments, **options)
        width = getattr(decoded, "pixels", decoded).shape[1]
        with open(os.environ["DECODE_LOG"], "a") as log:
            print(width, file=log)
        if width == HANGS:
            ctypes.PyDLL(None).sleep(600)  # in native code, with the GIL held
        if width == CRASHES:
            ctypes.string_at(0)
        return decoded

    return watching


if any(argument.endswith("runtime.isolation") for argument in sys.orig_argv):
    from patrec_dask.archive import images, pdf

    images.to_pixels, pdf._draw = watched(images.to_pixels), watched(pdf._draw)
