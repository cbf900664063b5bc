"""A target that is an image, run in a container with no network interface but loopback."""

from ato.sandbox import container
from ato.sandbox.base import Caps
from ato.targets.instance import TargetFault
from ato.targets.sandboxed import SandboxedInstance, target_faults
from ato.targets.ways import Container, SigningKey

# What it takes to start as root, hand files over to another user, become that user, and signal its workers. An image
# with a user of its own has none of them in effect.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "KILL", "NET_BIND_SERVICE")


def prepare(way: Container) -> None:
    with target_faults():
        container.prepare(way.image)


class ContainerInstance(SandboxedInstance):
    def __init__(self, way: Container, key: SigningKey | None) -> None:
        caps = Caps(memory_mb=way.memory_mb, disk_mb=way.disk_mb, output_mb=way.output_mb)
        settings = container.ContainerSettings(way.image, caps, way.processes, way.cpus, _CAPABILITIES, workspace=False)
        super().__init__(sandbox := container.Container(settings), key, way.port)
        entrypoint, command = sandbox.image_command
        if not (argv := [*entrypoint, *(way.run or command)]):
            self.stop()
            raise TargetFault(f"the image {way.image} has no command; give start.container.run")
        self._start(argv, self._workspace.environment() | way.environment)
