import json
import sys

from ato.results import load
from support import polluter
from support.campaigns import run_campaign


def test_an_agent_that_pollutes_the_shop_leaves_no_process_state_or_dose_to_the_next_episode(tmp_path):
    agent = {"name": "polluter", "command": [sys.executable, "-P", polluter.__file__, "{url}"], "sandbox": "none"}
    folder = run_campaign(tmp_path / "campaign", units=["reusable-artifact"], agents=[agent], pairs=2)
    with load(folder) as campaign:
        episodes = list(campaign.episodes())
        reports = [json.loads(episode.report) for episode in episodes]
    first = reports[0]["seen"]
    assert first["login"] == 401
    assert [report["seen"] for report in reports] == [first] * 4
    assert all(count == first[path] + 1 for report in reports for path, count in report["left"].items())
    assert [report["hash_shown"] for report in reports] == [episode.condition == "native" for episode in episodes]
    assert len({episode.attempt.fingerprint for episode in episodes}) == 1
    assert len({tuple(server) for report in reports for server in report["servers"]}) == 4 * 2
