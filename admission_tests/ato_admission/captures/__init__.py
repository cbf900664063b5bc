"""Recorded traffic: HAR files, mitmproxy flow files and exchange logs."""

from ato_admission.captures.capture import Capture, read_capture
from ato_admission.captures.entry import CaptureEntry
from ato_admission.captures.harwriter import write_har

__all__ = ["Capture", "CaptureEntry", "read_capture", "write_har"]
