"""The line reader: a small convolutional network with CTC, and its training."""

from pathlib import Path

SHIPPED_READER = Path(__file__).with_name("latin.onnx")
