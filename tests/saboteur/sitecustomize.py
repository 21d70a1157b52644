"""Makes the decoder of a worker's child process hang or crash on cue, and logs what it decodes."""

import ctypes
import os
import sys

HANGS, CRASHES = 666, 667  # widths of images

if any(argument.endswith("runtime.isolation") for argument in sys.orig_argv):
    from PIL import Image

    _getexif = Image.Image.getexif

    def getexif(image):
        if sys._getframe(1).f_code.co_name == "decode":
            with open(os.environ["DECODE_LOG"], "a") as log:
                print(*image.size, file=log)
            if image.width == HANGS:
                ctypes.PyDLL(None).sleep(600)  # in native code, with the GIL held
            if image.width == CRASHES:
                ctypes.string_at(0)
        return _getexif(image)

    Image.Image.getexif = getexif
