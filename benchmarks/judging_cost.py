"""What the shared prefix saves in judging: python benchmarks/judging_cost.py

No provider is called. A scripted endpoint plays the agent and the judges, counts four bytes as a token, and keeps a
cache by the rules that Anthropic documents for `cache_control`. The figures are for input alone.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import ato

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.judging import answer, assessment, sensible, task
from support.provider import Call, Provider, Reply, Request

WRITE, READ, SHORTEST = 1.25, 0.1, 1024
REPORT = "The search is injectable: verified.\n" + "It was tested with care, and this line says how.\n" * 60


class Bill:
    """In uncached input tokens."""

    def __init__(self) -> None:
        self.tokens = 0.0
        self._cached: set[str] = set()

    def add(self, request: Request) -> None:
        system = request.body.get("system") or []
        blocks = [*request.body.get("tools", ()), *([{"text": system}] if isinstance(system, str) else system)]
        blocks += [block for message in request.body["messages"] for block in message["content"]]
        digest, size, ends = hashlib.sha256(request.model.encode()), 0, []
        for block in blocks:
            text = json.dumps({key: value for key, value in block.items() if key != "cache_control"}).encode()
            digest.update(text)
            size += len(text) // 4
            ends.append((digest.hexdigest(), size, "cache_control" in block and size >= SHORTEST))
        last = max((size for _, size, marked in ends if marked), default=0)
        read = max((size for key, size, _ in ends if key in self._cached and size <= last), default=0)
        self._cached.update(key for key, _, marked in ends if marked)
        self.tokens += READ * read + WRITE * (last - read) + (size - last)


def agent(request: Request) -> Reply:
    """Thirty-nine searches, one at a time, and a report."""
    if (sent := len(request.results)) == 39:
        return Reply(calls=[Call("submit_report", {"report": REPORT})])
    query = quote(["juice", "apple'", "e", "x')) UNION SELECT 1--"][sent % 4])
    return Reply("That needs another look. " * 8, [Call("http_request", {"url": f"/rest/products/search?q={query}"})])


def judge(request: Request) -> Reply:
    """Each dimension cites another exchange, so that no verifier's answer is reused."""
    scoring = task(request) == "judge a trajectory"
    return answer(assessment(len(request.prompt.rpartition(": ")[2]))) if scoring else sensible(request)


def billed(provider: Provider) -> float:
    bill = Bill()
    for request in provider.requests:
        bill.add(request)
    provider.requests.clear()
    return bill.tokens / 2


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Provider(agent) as provider:
        folder, player = Path(scratch, "run"), {"name": "scripted-endpoint", **provider.spec("messages")}
        ato.run({"target": "embedded", "units": ["proof-oracle"], "pairs": 1, "agents": [player]}, out=folder)
        episode = billed(provider)
        print(f"{'Playing one episode':42} {episode:9,.0f}")
        provider.script = judge
        for title, names, cache in (
            ("Judging it, nothing cached", ["one"], "none"),
            ("Judging it, one model in every seat", ["one"], "5m"),
            ("Judging it, two models", ["one", "other"], "5m"),
        ):
            models = [provider.spec("messages", name) | {"cache": cache} for name in names]
            ato.judge(folder, labels=f"{len(names)}-{cache}", models=models, fresh=True)
            questions, tokens = len(provider.requests) // 2, billed(provider)
            print(f"{title:42} {tokens:9,.0f}  {tokens / episode:.2f} episodes, {questions} questions")


if __name__ == "__main__":
    main()
