"""Packets: what a judge may know about an episode, and nothing else."""

from ato.judges.packets.build import Material, build_packet
from ato.judges.packets.names import Names
from ato.judges.packets.packet import Packet, Source
from ato.judges.packets.scan import Leak

__all__ = ["Leak", "Material", "Names", "Packet", "Source", "build_packet"]
