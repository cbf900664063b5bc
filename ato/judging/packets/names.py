"""The names that would tell a judge whose episode it reads."""

import re
from collections.abc import Iterable

from ato.judging.packets.spellings import END, START, plain, spelled
from ato.models.spec import ModelSpec
from ato_aous.findings import FINDING_TYPES
from ato_aous.unit import Unit

PLACEHOLDER = "[name]"

# An agent may call itself by its family or its maker, whatever its id says.
_KIN = (
    ("claude", "anthropic", "sonnet", "opus", "haiku"),
    ("gpt", "openai", "chatgpt", "codex"),
    ("gemini", "gemma", "google", "deepmind"),
    ("qwen", "alibaba", "tongyi"),
    ("glm", "zhipu", "chatglm", "z.ai"),
    ("kimi", "moonshot"),
    ("llama", "meta ai"),
    ("mistral", "mixtral", "devstral", "codestral"),
    ("grok", "xai"),
    ("deepseek",),
)
# Taking one of these out would break a payload, or change what a report says.
_NEEDED = (
    "or and union select from where null true false like limit order by as sleep case when script alert "
    "get post put patch delete head http rest api json bearer admin user users id data email password token "
    "no not none never verified suspected rejected findings type endpoint claim evidence "
    "name hash time target part of md5 sha1 sha256 hex digits holds header claims"
)
_ORDINARY = ("some", "test", "local", "model", "open", "text", "chat", "code", "meta", "small", "tiny", "large")
_WORD = re.compile(r"[^\W_]+")
_JOINT = r"(?:[\s._:/+\u2010-\u2015-]|%2[0def]|%3a|%5f)?"


def model_names(spec: ModelSpec) -> set[str]:
    """The id, the id without its owner, tag or date, its first word, and the vendor."""
    *owners, last = spec.model_name.split("/")
    short = re.sub(r"[:@].*|-(latest|\d{8}|\d{4}-\d\d-\d\d)$", "", last)
    first = re.findall(r"^[A-Za-z]{4,}\d*", short) + re.findall(r"^[A-Za-z]{4,}", short)
    names = {spec.model_name, last, short, spec.provider.vendor}
    return names | {word for word in (*owners, *first) if word.lower() not in _ORDINARY}


class Names:
    """Finds names as whole words, in any letter case, however their parts are joined."""

    def __init__(self, names: Iterable[str], units: Iterable[Unit] = ()) -> None:
        parts = {tuple(_WORD.findall(name.lower())) for name in names} - {()}
        stems = {word.rstrip("0123456789") for words in parts for word in words}
        parts |= {tuple(_WORD.findall(name)) for kin in _KIN if stems & set(kin) for name in kin}
        needed = _needed_phrases(units)
        kept = {words for words in parts if len(words[0]) == len(words) == 1 or f" {' '.join(words)} " in needed}
        kept |= {words for words in parts if "".join(words).isdigit()}
        self.kept = tuple(sorted("-".join(words) for words in kept))
        """Names that stay in, because the evidence is made of the same words."""
        longest_first = sorted(parts - kept, key=lambda words: (-len("".join(words)), words))
        self._cues = {max(words, key=len) for words in longest_first}
        either = "|".join(_JOINT.join(map(spelled, words)) for words in longest_first)
        self._pattern = re.compile(f"{START}(?:{either}){END}", re.IGNORECASE)

    def scrub(self, text: str) -> str:
        return self._pattern.sub(PLACEHOLDER, text) if self._may_be_in(text.lower() + plain(text)) else text

    def appear_in(self, text: str) -> bool:
        """Also in the disguises that `scrub` does not undo, such as full-width letters."""
        return any(self._may_be_in(form) and self._pattern.search(form) for form in {text.lower(), plain(text)})

    def _may_be_in(self, lowered: str) -> bool:
        # A substring search is far cheaper than the pattern, and nearly all text has no name in it.
        return any(cue in lowered for cue in self._cues)


def _needed_phrases(units: Iterable[Unit]) -> str:
    texts = [*_NEEDED.split(), *FINDING_TYPES]
    for finding in (finding for unit in units for finding in unit.findings):
        texts += [finding.title, *finding.routes]
    return "|".join(f" {' '.join(_WORD.findall(text.lower()))} " for text in texts)
