"""A copy of a campaign for reviewers: it opens like the original, but holds no keys, home paths or host names."""

import hashlib
import shutil
import tempfile
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from ato.campaign.verify import verify
from ato.export.redaction import Redactor
from ato.plan.frozen import Plan
from ato.records.attempt import Attempt, AttemptStart
from ato.records.blobs import Texts, pack, pages
from ato.records.transcript import Turn
from ato.results import Campaign
from ato.store import Store
from ato_addons.log import Log, read_log, write_log
from ato_analysis import write_episodes
from ato_aous import yamltree
from ato_aous.errors import InputError

# The judges' cached answers and their endpoints serve only to resume a run.
_PRIVATE_NOTES = ("judge-answer", "judge-panel")


def write(campaign: Campaign, folder: Path) -> int:
    # The copy is hashed anew, which would make an altered record look sound.
    if problems := verify(campaign.folder).problems:
        raise InputError(f"{campaign.folder} fails `ato verify`, so it is not bundled: {problems[0]}")
    redactor = Redactor(campaign.plan)
    with Store.create(folder, _redacted_plan(campaign.plan, redactor)) as copy:
        workers: dict[str, str] = {}
        for _, attempts in campaign.attempts():
            for attempt in attempts:
                worker = workers.setdefault(attempt.worker, f"worker-{len(workers) + 1}")
                _copy_attempt(campaign.store, copy, attempt.model_copy(update={"worker": worker}), redactor)
        _copy_judgments(campaign.store, copy, redactor)
        rows = Campaign(copy).rows
        write_episodes(rows, copy.folder.episodes)
    _write_readable_files(campaign, folder)
    return len(rows)


def _redacted_plan(plan: Plan, redactor: Redactor) -> Plan:
    data = plan.model_dump(mode="json")
    if plan.target.folder:
        data["target"]["folder"] = plan.target.folder.name
    # Units are bound to their certificates by their digests, and name nothing of this machine but a parent's path.
    for variant in (variants := data.pop("variants")):
        variant["unit"]["extends"] = None
    return Plan.model_validate({**redactor.data(data), "variants": variants})


def _copy_attempt(source: Store, copy: Store, attempt: Attempt, redactor: Redactor) -> None:
    texts = redactor.data(asdict(source.attempts.texts(attempt)))
    name, content = pack(Texts(**texts | {"transcript": tuple(Turn(**turn) for turn in texts["transcript"])}).encode())
    copy.attempts.begin(AttemptStart(**attempt.model_dump(include=set(AttemptStart.model_fields))))
    page_names = []
    if (log := source.attempts.log(attempt)) is not None:
        log = _redacted_log(log, redactor)
        for body_name, body in log.bodies():
            copy.attempts.add_blobs({body_name: body})
        for page_name, page in pages(log):
            copy.attempts.add_blobs({page_name: page})
            page_names.append(page_name)
    changes = {"detail": redactor.text(attempt.detail), "log": tuple(page_names), "texts": name}
    copy.attempts.finish(attempt.model_copy(update=changes), {name: content})


def _redacted_log(log: Log, redactor: Redactor) -> Log:
    """The log itself, with its original hashes, unless something has to go."""
    if all(redactor.exchange(each) == each for each in log) and all(redactor.text(f) == f for f in log.faults):
        return log
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder, "log"), log.header, map(redactor.exchange, log))
        return read_log(Path(folder, "log"))


def _copy_judgments(source: Store, copy: Store, redactor: Redactor) -> None:
    for label_set in source.labels.sets():
        copy.labels.create(label_set.name, redactor.data(dict(label_set.settings)))
        for label in source.labels.all(label_set.name).values():
            copy.labels.add(label_set.name, label.attempt, label.verdict, redactor.data(dict(label.details)))
    for note in source.notes.all():
        if note.kind not in _PRIVATE_NOTES:
            copy.notes.add(note.kind, note.key, redactor.data(dict(note.body)), at=note.time)


def _write_readable_files(campaign: Campaign, folder: Path) -> None:
    if (campaign.folder / "certificates").is_dir():
        shutil.copytree(campaign.folder / "certificates", folder / "certificates")
    (folder / "units").mkdir()
    for variant in campaign.plan.variants:
        unit = variant.unit.model_dump(mode="json", exclude={"extends"}, exclude_defaults=True)
        (folder / "units" / f"{variant.name}.{variant.arm}.yaml").write_text(yamltree.dump(unit), encoding="utf-8")
    guide = (files("ato.export") / "bundle.md").read_text(encoding="utf-8")
    plan = campaign.plan
    (folder / "README.md").write_text(guide.format(version=plan.version, digest=plan.digest), encoding="utf-8")
    sums = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            sums.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(folder).as_posix()}\n")
    (folder / "SHA256SUMS").write_text("".join(sums))
