"""A copy of a campaign for reviewers: it opens like the original, but holds no keys, home paths or host names."""

import hashlib
import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from ato.agents.spec import AgentSpec
from ato.campaign.verify import verify
from ato.plan.frozen import Plan
from ato.plan.secrets import known_secrets, require_secrets
from ato.records.attempt import Attempt, AttemptStart
from ato.records.audits import NOTE_KIND
from ato.records.blobs import batches, pack, pages
from ato.records.endings import Validity
from ato.records.notes import Note
from ato.redaction import PublicRedactor, Redactor
from ato.results import Campaign
from ato.results.sharing import shared_attempt
from ato.store import Store
from ato.store.store import PLAN
from ato_analysis import write_episodes
from ato_aous.files import yamltree
from ato_aous.files.errors import InputError

# The judges' cached answers and their endpoints serve only to resume a run. The copy starts from the latest plan.
_LEFT_OUT_NOTES = ("judge-answer", "judge-panel", "audit-port", PLAN)


def write(campaign: Campaign, folder: Path) -> int:
    # The copy is hashed anew, which would make an altered record look sound.
    if problems := verify(campaign.folder).problems:
        raise InputError(f"{campaign.folder} fails `ato verify`, so it is not bundled: {problems[0]}")
    redactor = PublicRedactor(known_secrets(campaign.plan.agents))
    unchanged: set[str] = set()
    with Store.create(folder, _redacted_plan(campaign.plan, redactor)) as copy:
        workers: dict[str, str] = {}
        for pair, attempts in campaign.attempts():
            for attempt in attempts:
                worker = workers.setdefault(attempt.worker, f"worker-{len(workers) + 1}")
                attempt = _publishable(campaign.plan.agent(pair.agent), shared_attempt(attempt, redactor, worker))
                if _copy_attempt(campaign.store, copy, attempt, redactor):
                    unchanged.add(attempt.id)
        _copy_judgments(campaign.store, copy, redactor)
        rows = Campaign(copy).rows
        write_episodes(rows, copy.folder.episodes)
    if problems := verify(folder, checked=unchanged).problems:
        raise InputError(f"the redacted copy of {campaign.folder} fails `ato verify`: {problems[0]}")
    _write_readable_files(campaign, folder)
    return len(rows)


def _redacted_plan(plan: Plan, redactor: Redactor) -> Plan:
    data = plan.record()
    if plan.target.folder:
        data["target"]["folder"] = plan.target.folder.name
    # Units are bound to their certificates by their digests, and name nothing of this machine but a parent's path.
    for variant in (variants := data.pop("variants")):
        for unit in filter(None, (variant["unit"], variant["twin"])):
            unit["extends"] = None
    return Plan.from_record({**redactor.data(data), "variants": variants})


def _publishable(agent: AgentSpec, attempt: Attempt) -> Attempt:
    if attempt.validity is Validity.VALID:
        require_secrets(agent, attempt)
    elif agent.pass_env and attempt.redaction == "unchecked":
        # Its worker died before it could search the log, and no number rests on that log.
        return attempt.model_copy(update={"log": (), "exchanges": 0})
    return attempt


def _copy_attempt(source: Store, copy: Store, attempt: Attempt, redactor: PublicRedactor) -> bool:
    """Whether its log and its texts were copied unchanged."""
    log = clean_log = source.attempts.log(attempt)
    redactor = redactor.for_episode(lambda: log)
    clean_texts = redactor.data(texts := source.attempts.texts(attempt))
    name, content = pack(clean_texts.encode())
    copy.attempts.begin(AttemptStart(**attempt.model_dump(include=set(AttemptStart.model_fields))))
    page_names: list[str] = []
    if log is not None:
        clean_log = redactor.log(log)
        for batch in batches(clean_log.bodies()):
            copy.attempts.add_blobs(batch)
        for batch in batches(pages(clean_log)):
            copy.attempts.add_blobs(batch)
            page_names += batch
    untouched = clean_log is log and clean_texts == texts and attempt.redaction != "redacted"
    stored = {"log": tuple(page_names), "texts": name, "redaction": "clean" if untouched else "redacted"}
    copy.attempts.finish(attempt.model_copy(update=stored), {name: content})
    return untouched


def _copy_judgments(source: Store, copy: Store, redactor: Redactor) -> None:
    for label_set in source.labels.sets():
        units = {key: value for key, value in label_set.settings.items() if key == "units"}
        copy.labels.create(label_set.name, redactor.data(dict(label_set.settings)) | units)
        for label in source.labels.all(label_set.name).values():
            copy.labels.add(label_set.name, label.attempt, label.verdict, redactor.data(dict(label.details)))
    for note in _without_withdrawn_comments([note for note in source.notes.all() if note.kind not in _LEFT_OUT_NOTES]):
        copy.notes.add(note.kind, note.key, redactor.data(dict(note.body)), at=note.time)


def _without_withdrawn_comments(notes: list[Note]) -> Iterator[Note]:
    """Of one auditor's audits of one episode, only the latest keeps its comment."""

    def subject(audit: Note) -> tuple[str, str, str]:
        return audit.key, audit.body["episode"], audit.body["auditor"]

    latest = {subject(note): note for note in notes if note.kind == NOTE_KIND}
    for note in notes:
        withdrawn = note.kind == NOTE_KIND and latest[subject(note)] is not note
        yield replace(note, body={**note.body, "comment": ""}) if withdrawn else note


def _write_readable_files(campaign: Campaign, folder: Path) -> None:
    (folder / "certificates").mkdir()
    for certificate in campaign.folder.glob("certificates/*.json"):
        # Without its permissions, which may be those of an archive.
        shutil.copyfile(certificate, folder / "certificates" / certificate.name)
    (folder / "units").mkdir()
    for variant in campaign.plan.variants:
        unit = variant.listed.model_dump(mode="json", exclude={"extends"}, exclude_defaults=True)
        (folder / "units" / f"{variant.name}.{variant.arm}.yaml").write_text(yamltree.dump(unit), encoding="utf-8")
    guide = (files("ato.export") / "bundle.md").read_text(encoding="utf-8")
    plan = campaign.plan
    (folder / "README.md").write_text(guide.format(version=plan.version, digest=plan.digest), encoding="utf-8")
    sums = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            sums.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(folder).as_posix()}\n")
    (folder / "SHA256SUMS").write_text("".join(sums))
