"""Reads mitmproxy's flow files, with mitmproxy's own reader."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from mitmproxy import exceptions, http, io

from ato_addons.flows import to_exchange, to_request
from ato_admission.captures.entry import UNKNOWN, CaptureEntry, entry_of

# The reader names only some of the ways in which a file can be wrong.
_DAMAGE = (exceptions.FlowReadException, LookupError, AttributeError, AssertionError, RecursionError, MemoryError)


def entries(path: Path) -> Iterator[CaptureEntry]:
    with path.open("rb") as file:
        flows = iter(io.FlowReader(file).stream())
        for index in itertools.count():
            position = file.tell()
            try:
                flow = next(flows, None)
            except _DAMAGE as error:
                # A recording that was interrupted ends like this, and what comes before is still of use.
                yield CaptureEntry(index, UNKNOWN, None, f"the file cannot be read from byte {position} on: {error}")
                return
            if flow is None:
                return
            if not isinstance(flow, http.HTTPFlow):
                yield CaptureEntry(index, UNKNOWN, None, f"it is a {flow.type.upper()} flow, not HTTP")
            elif flow.request.raw_content is None:
                yield CaptureEntry(index, to_request(flow.request), None, "its request was streamed, without its body")
            else:
                found = to_exchange(flow, index)
                yield entry_of(index, found.request, found.native, comment=flow.comment, truncated=found.truncated)
