"""Any command as an agent."""

import contextlib
import os
import re
from itertools import takewhile
from pathlib import Path

from ato.agents.fingerprint import file_digest, named_neighbours
from ato.agents.launch import Launch, LaunchContext
from ato.agents.program import ProgramAgent
from ato.agents.spec import AgentSpec
from ato.sandbox import bubblewrap, programs
from ato.sandbox.workspace import Workspace
from ato_aous.files.errors import InputError

_INTERPRETER = re.compile(r"(python[\d.]*|(ba|da|z)?sh|node|perl|ruby|php)")
_SCRIPT = re.compile(r"[^-{][^\n]*\.(py|sh|[cm]?js|pl|rb|php)")
_ABSOLUTE_PATH = re.compile(r"(?<![\w./}:-])/[\w./-]*\w")
_TAKES_CODE = re.compile(r"-[A-Za-z]*[cm]")


class Command(ProgramAgent):
    def __init__(self, spec: AgentSpec, base: Path) -> None:
        super().__init__(spec, base)
        assert spec.command
        name, *self._arguments = spec.command
        beside = f"; for the file beside the campaign write ./{name}" if os.path.isfile(base / name) else ""
        self._program, self._advice = self.locate(name, beside), beside
        is_here = not self.is_in_image(name)
        self._own_file = self._program if is_here and os.sep in name else None
        self._script: list[str] = []
        self._image_script: str | None = None
        if _INTERPRETER.fullmatch(self._program.name):
            self._find_script()
        scripts = {word: Path(word) for word in self._arguments if os.path.isabs(word) and _SCRIPT.fullmatch(word)}
        scripts = {word: path for word, path in scripts.items() if not self.is_in_image(word)}
        if is_here and (os.sep in name or len(programs.chain(self._program)) > 1):
            scripts = {name: self._program} | scripts
        if self._script:
            scripts.pop(name, None)
            scripts = {spec.command[len(self._script)]: Path(self._script[-1])} | scripts
        self.sources = scripts | self.sources
        if is_here and not _INTERPRETER.fullmatch(self._program.name) and self._program not in scripts.values():
            self.unlisted[name] = self._program
        if not spec.sandboxed:
            # Without a sandbox it can run files that `paths` does not list.
            words = _ABSOLUTE_PATH.findall(" ".join([*self._arguments, *spec.env.values()]))
            heads = {word: _head(word) for word in words}
            inline = {word: Path(word) for word in heads if _SCRIPT.fullmatch(word) or heads[word].startswith(b"#!")}
            binaries = {word: Path(word) for word in heads if heads[word] == b"\x7fELF"}
            self.unlisted |= {word: path for word, path in (inline | binaries).items() if word not in scripts}
            for script in {*scripts.values(), *inline.values()}:
                self.unlisted |= named_neighbours(script)

    def launch(self, context: LaunchContext) -> Launch:
        return Launch([str(self._program), *self._script, *map(context.fill, self._arguments)])

    def summary(self) -> dict[str, str]:
        return {"sha256": file_digest(self._own_file)} if self._own_file else {}

    def try_out(self, workspace: Workspace) -> None:
        self.require_program(workspace, self._program, self._advice)
        if self._image_script and not workspace.has_file(self._image_script):
            raise InputError(f'agent "{self.spec.name}": there is no script {self._image_script} in its image')
        if self._own_file is None:
            return
        content = self._own_file.read_bytes()
        if (self._script or content.startswith(b"#!")) and self._own_file.suffix != ".py":
            first_line = content.partition(b"\n")[0]
            is_shell = self._program.name.endswith("sh") or not self._script
            if is_shell and (
                first_line.rstrip(b"\0").endswith(b"\r") or first_line.startswith((b"\xef\xbb", b"\xff\xfe"))
            ):
                raise InputError(
                    f"{self._own_file}:1: a shell cannot read this; save it as UTF-8 with LF line ends and no BOM"
                )

    def _find_script(self) -> None:
        """The command runs in an empty workspace, so its script is looked for beside the campaign file."""
        options = list(takewhile(lambda argument: argument.startswith("-"), self._arguments))
        if options == self._arguments:
            return
        name, *rest = self._arguments[len(options) :]
        # What follows an option may be its value, such as a piece of code.
        if options and (_TAKES_CODE.fullmatch(options[-1]) or not _SCRIPT.fullmatch(name)):
            return
        script = Path(os.path.abspath(self.base / os.path.expanduser(name)))
        if os.path.isabs(name) and self.is_in_image(name):
            self._image_script = name
        elif os.path.isfile(script):
            self._own_file, self._script, self._arguments = script, [*options, str(script)], rest
            self.paths.append(script)
        elif not options and _SCRIPT.fullmatch(name):
            advice = "; give a script in the image by its absolute path" if self.spec.image else ""
            raise InputError(f'agent "{self.spec.name}": there is no script {script}{advice}')


def _head(name: str) -> bytes:
    """The first four bytes, if this is a file outside the system's folders."""
    if os.path.isfile(name) and not bubblewrap.is_system(Path(name)):
        with contextlib.suppress(OSError), open(name, "rb") as file:
            return file.read(4)
    return b""
