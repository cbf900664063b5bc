"""Runs an audit, from the campaign's folder to the last saved answer."""

from collections.abc import Callable
from pathlib import Path

from ato.campaign.lock import is_running
from ato.campaign.runlog import say
from ato.judging.audit.queue import AuditQueue
from ato.judging.audit.server import AuditServer
from ato.judging.audit.session import AuditSession, auditors
from ato.judging.sets.writing import require_writable
from ato.results import Campaign, load
from ato.store import RULE
from ato_analysis import write_episodes
from ato_analysis.stats.wording import counted, joined


def serve_audit(
    folder: Path,
    ready: Callable[[str], object],
    *,
    labels: str | None = None,
    auditor: str | None = None,
    sample: int | None = None,
    disputed_only: bool = False,
    port: int = 0,
) -> None:
    """Serves the page until SIGINT or SIGTERM. `ready` is given its address.

    Without `auditor` the page asks for a name. Raises InputError if the folder is read-only or has nothing to audit.
    """
    with load(folder, labels) as campaign:
        require_writable(campaign)
        queue = AuditQueue(campaign, sample=sample, disputed_only=disputed_only)
        auditor = auditor and AuditSession(queue, auditor).auditor
        if labels is None and (others := [stored.name for stored in campaign.store.labels.sets()]):
            say(f"These are the rule judge's labels. --labels picks another set: {', '.join(others)}")
        for warning in queue.warnings:
            say(f"warning: {warning}")
        if queue.unlabelled and campaign.labels == RULE:
            say("The rule judge cannot read prose. `ato judge --model …` makes a label set from the prose too.")
        server = AuditServer(queue, auditor, port)
        say(f"{_progress(queue)} Open this address, and stop with Ctrl-C:")
        server.run(lambda: ready(server.url))
        say(f"{_progress(queue)} The same command resumes.")
        if campaign.labels == RULE and auditors(queue) and not is_running(campaign.store.folder):
            # Auditors give the rule judge's set its `noticed`.
            write_episodes(Campaign(campaign.store).rows, campaign.store.folder.episodes)


def _progress(queue: AuditQueue) -> str:
    done = {name: len(AuditSession(queue, name).saved().keys() & set(queue.order)) for name in auditors(queue)}
    audited = [f"{name} has audited {count}" for name, count in done.items()]
    return f"The queue holds {counted(len(queue.order), 'packet')}{f'; {joined(audited)}' if audited else ''}."
