"""The line reader: a small convolutional network with CTC, and its training."""

from pathlib import Path

from patrec_dask.errors import UsageError

SHIPPED_READER = Path(__file__).with_name("latin.onnx")
SHIPPED_WEIGHTS = SHIPPED_READER.with_suffix(".npz")  # the same network, for further training


def read_reader_file(path: Path | None) -> bytes:
    try:
        return (path or SHIPPED_READER).read_bytes()
    except OSError as error:
        raise UsageError(f"The reader {path} cannot be opened ({error.strerror}).") from error
