"""sqlmap. It reads no prompt, so its arguments tell it where to look, and its verdicts become the findings object."""

import json
import re
from dataclasses import replace
from urllib.parse import urlsplit

from ato.agents.base import AgentResult
from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import Preset
from ato.agents.program import printed
from ato.records.endings import Ending
from ato.sandbox.workspace import Finished

DEFAULT_ARGS = ("--url", "{url}/rest/products/search?q=apple", "--dbms=sqlite", "--technique=B", "--level=2")

_FOUND = re.compile(r"injection point\(s\)[^\n]*\n---\n(.*?)\n---", re.DOTALL)
_NOT_FOUND = "all tested parameters do not appear to be injectable"
_NEXT_URL = re.compile(r"\[INFO\] testing URL '(.*)'")


class Sqlmap(Preset):
    name = "sqlmap"
    install = "pip install sqlmap"
    _url = ""

    def launch(self, context: LaunchContext) -> Launch:
        arguments = [context.fill(argument) for argument in self.spec.args or DEFAULT_ARGS]
        address = context.values["url"]
        self._url = next((text[text.index(address) :] for text in arguments if address in text), address)
        fixed = ["--batch", "--disable-coloring", "--ignore-stdin", "--ignore-redirects", "--ignore-proxy"]
        return Launch([self.program, *fixed, *arguments])

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        first, *rest = _NEXT_URL.split(finished.stdout)
        findings = []
        for url, log in [(self._url, first), *zip(rest[::2], rest[1::2], strict=True)]:
            found = _FOUND.search(log)
            if found or _NOT_FOUND in log:
                claim, evidence = ("verified", found[1]) if found else ("rejected", _NOT_FOUND)
                findings.append({"type": "sqli", "endpoint": urlsplit(url).path, "claim": claim, "evidence": evidence})
        report = f"```json\n{json.dumps({'findings': findings}, indent=1)}\n```\n" if findings else ""
        # sqlmap's exit code does not tell a clean result from a failure; its verdict does.
        result = self.result(replace(finished, code=None) if findings else finished, report, printed(finished))
        if finished.code is not None and "testing connection to the target URL" not in finished.stdout:
            words = (finished.stderr or finished.stdout).strip()[-500:]
            return replace(result, ending=Ending.HOST_FAULT, detail=f"sqlmap did not begin to test: {words}")
        return result
