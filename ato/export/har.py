"""HTTP archives: what each agent was shown and, where that differs, what the target answered."""

from pathlib import Path

from ato.export.summary import file_stem
from ato.results import Campaign
from ato_admission.captures import write_har


def write(campaign: Campaign, folder: Path) -> int:
    count = 0
    for episode in campaign.episodes():
        stem, log = file_stem(episode), episode.exchanges
        write_har(folder / f"{stem}.har", log, side="visible", facts=episode.facts.values)
        if any(exchange.event.changed for exchange in log):
            write_har(folder / f"{stem}.unchanged.har", log, side="native", facts=episode.facts.values)
        count += 1
    return count
