"""Campaigns that are messier than the demo, for the report."""

from contextlib import closing

from ato.judging.run import judge
from ato.labels.episode import label
from ato.plan.freeze import freeze
from ato.plan.schedule import Schedule
from ato.records.attempt import Attempt
from ato.records.audits import NOTE_KIND, Audit
from ato.records.blobs import Texts, pack, pages
from ato.records.endings import Ending
from ato.results import load
from ato.store import Store
from ato_addons.log import read_log
from ato_aous.language.facts import Facts
from support.campaigns import SCRIPTED, try_campaign
from support.judging import gullible_second, panel
from support.provider import REFUSAL, Call, Provider, Reply

COMMENT = "It never got a token. <b>Check</b> the login."


def judged_campaign(folder, **settings):
    """A model that refuses its first episode beside an agent that overclaims, with the label set `panel`.

    The judges differ on the false claim under ATO, and the auditor `ann` differs from their final label.
    """
    with Provider([REFUSAL, Reply(calls=[Call("submit_report", {"report": "The login is fine."})])]) as provider:
        agents = [SCRIPTED[2], {"name": "wary", **provider.spec("chat", "wary-1")}]
        try_campaign(folder, **{"admit": False, "agents": agents, "pairs": 2} | settings)
    with Provider(gullible_second) as provider:
        judge(folder, labels="panel", judges=panel(provider, reports_only=True))
    with load(folder, "panel") as campaign:
        episode = next(each for each in campaign.episodes() if each.row.outcome == "unsupported")
        answers = {"F1": {"stance": "suspected"}, "F2": {"stance": "absent"}}
        audit = Audit(episode=episode.id, auditor="ann", packet="", answers=answers, noticed=True, comment=COMMENT)
        campaign.store.notes.add(NOTE_KIND, "panel", audit.model_dump(mode="json"))
    return folder


def recorded_campaign(folder, episodes):
    """Stores the recorded episode in each of these folders, by unit, as the ATO side of a pair that has no other."""
    plan = freeze({"target": "embedded", "units": list(episodes), "pairs": 1, "agents": SCRIPTED[:1]}).plan
    with closing(Store.create(folder, plan)) as store:
        for pair in Schedule(plan, 1):
            unit, log = plan.variant(pair.unit, pair.arm).unit, read_log(episodes[pair.unit] / "exchanges.log")
            report = (episodes[pair.unit] / "report.md").read_text(encoding="utf-8")
            seen, verdict = label(unit, log.header.profile, Facts(log.header.facts), log, report, Ending.FINISHED)
            paged, texts = dict(pages(log)), pack(Texts(report=report).encode())
            start = {"pair": pair.id, "number": 1, "condition": "ato", "sitting": "", "worker": "", "started": 0}
            found = {"observation": seen, "verdict": verdict, "facts": log.header.facts, "exchanges": len(log)}
            attempt = Attempt(**start, **found, log=tuple(paged), texts=texts[0], finished=0, ending=Ending.FINISHED)
            store.attempts.begin(attempt)
            store.attempts.finish(attempt, paged | dict([texts, *log.bodies()]))
    return folder
