"""DjVu files, through DjVuLibre's programs."""

import io
import re
import shutil
import subprocess
from typing import IO

from patrec_dask.archive import limits
from patrec_dask.archive.images import ImageFile
from patrec_dask.errors import UnreadableError
from patrec_dask.page import Scan


class DjvuFile:
    def __init__(self, stream: IO[bytes]) -> None:
        if not (shutil.which("djvused") and shutil.which("ddjvu")):
            raise UnreadableError(
                "DjVu needs DjVuLibre; install the package djvulibre-bin (djvulibre on macOS)"
            )
        self.stream = stream
        self.pages = int(self._run("djvused", "-e", "n"))

    def __len__(self) -> int:
        return self.pages

    def decode(self, number: int, colour: bool = False) -> Scan:
        size = re.findall(rb"\d+", self._run("djvused", "-e", f"select {number}; size"))
        limits.check_pixels(int(size[0]), int(size[1]))
        picture = self._run("ddjvu", f"-page={number}", f"-format={'pnm' if colour else 'pgm'}")
        return ImageFile(io.BytesIO(picture)).decode(1, colour)

    def _run(self, *command: str) -> bytes:
        with open(self.stream.fileno(), "rb", buffering=0, closefd=False) as file:
            file.seek(0)
            result = subprocess.run([*command, "/dev/stdin"], stdin=file, capture_output=True)
        if result.returncode:
            raise UnreadableError("damaged DjVu; restore it from a backup")
        return result.stdout
