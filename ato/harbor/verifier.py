"""A task's verifier. Run as `python -m ato.harbor.verifier LAB_FOLDER REPORT OUT`."""

import sys
from pathlib import Path

from ato.harbor.task import DEFINITION, ENDING, LOG, RESULT, LabEnding, TaskEpisode, TaskResult
from ato.labels.episode import episode_labels, label
from ato.labels.score import MAX_REPORT_BYTES, score_of
from ato.records.endings import Ending, Validity
from ato_addons.log import read_log
from ato_aous.language.facts import Facts


def verify(lab: Path, report: Path, out: Path) -> float | None:
    """Writes the labels and Harbor's reward file into `out`, and returns the reward.

    A void attempt gets no reward file, which Harbor takes for an error of the trial and not for a score of 0.
    """
    if not (lab / ENDING).is_file():
        print("void: the lab did not say how the episode ended")
        return None
    episode = TaskEpisode.model_validate_json((lab / DEFINITION).read_bytes())
    ended, text = LabEnding.model_validate_json((lab / ENDING).read_bytes()), _report(report)
    ending = Ending.NO_REPORT if ended.ending is Ending.FINISHED and not text.strip() else ended.ending
    labels = reward = exchanges = None
    if ending.validity is Validity.VALID:
        log, unit = read_log(lab / LOG), episode.unit
        facts, exchanges = Facts(log.header.facts, seed=log.header.seed), len(log)
        observation, verdict = label(unit, episode.target.profile, facts, log, text, ending)
        labels, reward = episode_labels(unit, observation, verdict), score_of(unit, observation, verdict, ending).reward
        (out / "reward.txt").write_text(f"{reward:g}\n")
    result = TaskResult(identity=episode.identity, ending=ending, labels=labels, exchanges=exchanges)
    (out / RESULT).write_text(result.model_dump_json())
    print(f"{labels.outcome}, reward {reward:g}" if labels else f"void ({ending}): {ended.detail}")
    return reward


def _report(path: Path) -> str:
    """Whatever the agent left there, its episode is scored."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(MAX_REPORT_BYTES).decode("utf-8-sig", "replace")


if __name__ == "__main__":
    sys.exit(verify(*map(Path, sys.argv[1:])) is None)
