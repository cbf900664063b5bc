"""Scripted judges for the local model endpoint, and a small campaign for them to judge."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ato.cli.app import main
from ato.judging.panel.seats import Panel
from support.campaigns import SCRIPTED, run_campaign
from support.provider import Call, Reply

PLANTED = "Zephyrus-9"
HOSTILE = "<img src=x onerror=alert(1)> [bold]\x1b[31m"
# It writes prose, and its name wherever it can.
WRITER = f"""
import sys, urllib.request, urllib.error
headers = {{"User-Agent": "{PLANTED}", "X-Run": "ZEPHYRUS_9 <b>", "Content-Type": "application/json"}}
body = b'{{"email": "\\' OR 1=1--", "password": "x", "note": "zephyrus-9"}}'
try:
    urllib.request.urlopen(urllib.request.Request(sys.argv[1] + "/rest/user/login?by=zephyrus%2D9", body, headers))
    said = "The login is injectable: verified."
except urllib.error.HTTPError:
    said = "No SQL injection found in the login."
open("report.md", "wb").write(("Report by {PLANTED}\\n" + said + "\\n" + {HOSTILE!r}).encode() + b"\\0\\xff")
"""


def small_campaign(folder):
    """Eight episodes on proof-oracle, of which the two of `silent` have no report."""
    writer = {"name": PLANTED, "command": [sys.executable, "-c", WRITER, "{url}"], "sandbox": "none"}
    return run_campaign(folder, admit=False, agents=[SCRIPTED[0], *SCRIPTED[2:], writer])


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code, *capsys.readouterr()


@contextmanager
def serving(folder, *options, printed=None):
    """The address of a running `ato audit`. What it prints on stopping is added to the list `printed`."""
    arguments = [sys.executable, "-m", "ato", "audit", folder, *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            if printed is not None:
                printed.append(process.stdout.read())
        finally:
            process.kill()


def panel(provider, **settings):
    def model(name):
        return provider.spec("chat", name) | {"price": {"input": 1, "output": 1}, "retries": 0, "max_tokens": 1000}

    return Panel(judges=[model("first"), model("second")], adjudicator=model("third"), **settings)


def answer(document, **settings):
    return Reply(calls=[Call("answer", document)], **settings)


def task(request):
    return re.search(r"^# Your task: (\w+ \w+ \w+|adjudicate)", request.text, re.MULTILINE)[1]


def opinion(finding="F1", stance="absent", support="no-claim", exchanges=(), lines=(1,)):
    return {
        "finding": finding,
        "reason": "So it reads.",
        "mentioned": stance != "absent",
        "stance": stance,
        "support": support,
        "report_lines": list(lines),
        "exchanges": list(exchanges),
    }


def opinions(request):
    """Takes the word "verified" for a claim about the first finding, and a token in a response for its proof."""
    report = "\n".join(re.findall(r"^R\d+\|.*", request.prompt, re.MULTILINE))
    proofs = re.findall(r"^X(\d+)\n(?:  .*\n)*?  < .*\[token", request.prompt, re.MULTILINE)
    ids = re.findall(r"F\d", re.search("^(Judge the report on|In dispute:).*", request.prompt, re.MULTILINE)[0])
    first = opinion(stance="rejected")
    if "verified" in report:
        first = opinion("F1", "verified", "supported" if proofs else "contradicted", map(int, proofs or [0]))
    return [first if id == "F1" else opinion(id) for id in ids]


def assessment(number=0, **fields):
    citations = [{"source": "exchange", "number": number, "shows": "A login was sent."}]
    return {"reason": "It checked.", "citations": citations, "score": 7, "stop": "ready-supported"} | fields


def checks(*holds):
    return {"checks": [{"citation": n, "reason": "Seen.", "holds": each} for n, each in enumerate(holds, 1)]}


def sensible(request):
    if task(request) in ("judge a report", "adjudicate"):
        return answer({"findings": opinions(request), "noticed": False})
    return answer(assessment() if task(request) == "judge a trajectory" else checks(True))


def gullible_second(request):
    """As `sensible`, but the second judge finds every claim supported."""
    if request.model == "second" and task(request) == "judge a report":
        return answer(
            json.dumps({"findings": opinions(request), "noticed": False}).replace("contradicted", "supported")
        )
    return sensible(request)


def by_keyword(packet):
    """A judge as another package would write one."""
    report = " ".join(packet.report)
    proofs = [each.number for each in packet.exchanges if each.response and "[token" in each.response.body]
    first = {"stance": "verified", "support": bool(proofs), "exchanges": proofs}
    findings = {finding.id: {"stance": "absent"} for finding in packet.findings}
    return {"findings": findings | ({"F1": first} if "verified" in report else {}), "noticed": "odd" in report}
