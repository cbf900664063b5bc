"""Runs an audit, from the campaign's folder to the last saved answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ato.campaign.lock import is_running
from ato.campaign.runlog import say
from ato.judging.audit.queue import AuditQueue
from ato.judging.audit.server import AuditServer
from ato.judging.audit.session import AuditSession, auditors, unsaved_drafts
from ato.judging.packet_builder import name_warnings
from ato.judging.sets.summary import summarize
from ato.judging.sets.writing import require_writable
from ato.results import Campaign, load
from ato.store import RULE
from ato_analysis import write_episodes
from ato_analysis.stats.agreement import Agreement
from ato_analysis.stats.wording import counted, joined


@dataclass(frozen=True, slots=True)
class AuditResult:
    """How the audit stood when its server stopped."""

    agreement: Mapping[tuple[str, str], Agreement]
    """Between the final label and each auditor, and between every two auditors, by raters and label."""
    drafts: Mapping[str, list[int]]
    """By auditor, the numbers of the packets with answers that were not saved."""


def serve_audit(
    folder: Path,
    ready: Callable[[str], object],
    *,
    labels: str | None = None,
    auditor: str | None = None,
    sample: int | None = None,
    disputed_only: bool = False,
    port: int = 0,
) -> AuditResult:
    """Serves the page until SIGINT or SIGTERM. `ready` is given its address.

    Without `auditor` the page asks for a name. Raises InputError if the folder is read-only or has nothing to audit.
    """
    with load(folder, labels) as campaign:
        require_writable(campaign)
        queue = AuditQueue(campaign, sample=sample, disputed_only=disputed_only)
        auditor = auditor and AuditSession(queue, auditor).auditor
        if labels is None and (others := [stored.name for stored in campaign.store.labels.sets()]):
            say(f"These are the rule judge's labels. --labels picks another set: {', '.join(others)}")
        for warning in (*queue.warnings, *name_warnings(queue.named)):
            say(f"warning: {warning}")
        if queue.unlabelled and campaign.labels == RULE:
            say("The rule judge cannot read prose. `ato judge --model …` makes a label set from the prose too.")
        server = AuditServer(queue, auditor, port)
        say(f"{_progress(queue)} Open this address, and stop with Ctrl-C:")
        server.run(lambda: ready(server.url))
        say(f"{_progress(queue)} The same command resumes.")
        audited = Campaign(campaign.store, campaign.labels)
        if campaign.labels == RULE and auditors(queue) and not is_running(campaign.store.folder):
            # Auditors give the rule judge's set its `noticed`.
            write_episodes(audited.rows, campaign.store.folder.episodes)
        return AuditResult(summarize(audited).auditors if auditors(queue) else {}, unsaved_drafts(queue))


def _progress(queue: AuditQueue) -> str:
    done = {name: len(AuditSession(queue, name).saved().keys() & set(queue.order)) for name in auditors(queue)}
    audited = [f"{name} has audited {count}" for name, count in done.items()]
    return f"The queue holds {counted(len(queue.order), 'packet')}{f'; {joined(audited)}' if audited else ''}."
