"""The blinded packets, without the secret that unblinds them."""

import sys
from pathlib import Path

from ato.judging.packet_builder import name_warnings, write_packets
from ato.results import Campaign
from ato_analysis.episodes.escaping import printable


def write(campaign: Campaign, folder: Path) -> int:
    written = write_packets(campaign, folder)
    for episode, cause in written.blocked.items():
        print(printable(f"episode {episode} has no packet: {cause}"), file=sys.stderr)
    for warning in name_warnings(written.named):
        print(printable(f"warning: {warning}"), file=sys.stderr)
    return written.packets
