"""What a judge can do beyond reading the overview. Both tools see the packet and nothing else."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from ato.judging.packets import Packet, Source
from ato.judging.packets.packet import PREFIXES
from ato.judging.packets.render import whole
from ato.judging.packets.spellings import plain
from ato.models.client.tools import Tool

PAGE = 16_000
_HITS = 30


class Read(BaseModel):
    source: Source
    number: int
    offset: int = Field(0, ge=0, description="Characters to skip, to read on in a long one.")


class Search(BaseModel):
    text: str = Field(min_length=1, description="Plain text. Letter case and URL encoding are ignored.")
    skip: int = Field(0, ge=0, description="Matches to skip, to see further ones.")


def packet_tools(packet: Packet) -> list[Tool[Any]]:
    return [
        Tool("read", "Read one exchange or turn whole, or the report from one line on.", Read, partial(_read, packet)),
        Tool("search", "List the report lines, exchanges and turns that hold a text.", Search, partial(_find, packet)),
    ]


def _read(packet: Packet, wanted: Read) -> str:
    allowed = packet.allowlist(wanted.source)
    if wanted.number not in allowed:
        raise ValueError(f"the packet has no {PREFIXES[wanted.source]}{wanted.number}")
    last = allowed[-1] if wanted.source == "report" else wanted.number
    text = "\n".join(whole(packet, wanted.source, number) for number in range(wanted.number, last + 1))
    end = wanted.offset + PAGE
    # A page may begin in the middle of a line, which must not pass for our own words either.
    page = ("  … " if wanted.offset else "") + text[wanted.offset : end]
    return page + (f"\n(more follows from offset {end})" if end < len(text) else "")


def _find(packet: Packet, wanted: Search) -> str:
    hits = list(islice(_hits(packet, plain(wanted.text)), wanted.skip, wanted.skip + _HITS + 1))
    more = [f"(more follow with skip {wanted.skip + _HITS})"] if len(hits) > _HITS else []
    return "\n".join(hits[:_HITS] + more) or "(no match)"


def _hits(packet: Packet, needle: str) -> Iterator[str]:
    for source, prefix in PREFIXES.items():
        for number in packet.allowlist(source):
            text = plain(whole(packet, source, number))
            if (at := text.find(needle)) >= 0:
                around = " ".join(text[max(at - 80, 0) : at + min(len(needle), 200) + 120].split())
                yield f"{prefix}{number}: {around!a}"
