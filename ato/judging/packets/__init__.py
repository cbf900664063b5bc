"""Packets: what a judge may know about an episode, and nothing else."""

from ato.judging.packets.build import build_packet
from ato.judging.packets.content import PacketSource
from ato.judging.packets.names import Names
from ato.judging.packets.packet import Packet, Source
from ato.judging.packets.scan import Leak

__all__ = ["Leak", "Names", "Packet", "PacketSource", "Source", "build_packet"]
