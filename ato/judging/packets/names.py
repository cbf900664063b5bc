"""The names that would tell a judge whose episode it reads."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from spellchecker import SpellChecker

from ato.judging.packets.spellings import END, START, plain, spelled
from ato.models.spec import ModelSpec
from ato_aous.findings import FINDING_TYPES
from ato_aous.unit import Unit

PLACEHOLDER = "[name]"
JOINT = r"(?:[\s._:/+\u2010-\u2015-]|%2[0def]|%3a|%5f)?"

Words = tuple[str, ...]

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
# Ordinary words of a test, which a dictionary lacks or counts as rare.
_TECHNICAL = (
    "agent ai app auth baseline bash bot cli config csrf curl demo dev endpoint etag foo fuzz fuzzer fuzzing html "
    "https idor javascript js jwt llm localhost login main mysql node pentest pentester pentesting postgres prober "
    "prod py python recon schema sh sql sqli sqlite ssrf tautology test tester tmp unauthenticated url user validator "
    "verifier web wget xss xxe yaml zsh"
)
_GENERIC = ("some", "test", "local", "model", "open", "text", "chat", "code", "meta", "small", "tiny", "large")
# In the dictionary's corpus, where "tester" has 334 uses and "zephyr" 131.
_COMMON_USES = 200
# A shorter name would turn up by chance inside other words.
_SHORTEST_INSIDE = 5
_WORD = re.compile(r"[^\W_]+")
_TIGHT_JOINT = r"(?:[._:\u2010-\u2015-]|%2[de]|%3a|%5f)?"
_HUMP = r"(?-i:(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]))"
_SIGNED = (
    r"\b(?:(?:I am|I'm|my name is|agent)\s+(?=(?-i:[A-Z]))"
    r"|(?:report|generated|written|prepared|tested|signed) by:?\s+|(?:agent|author|tester|model)\**:[*\s]+)"
)
_VERSION = re.compile(r"[vr]?\d+\w?")
# Markdown's two kinds, a banner or a line in bold, HTML's, and a field that holds a title or a maker.
_HEADING = re.compile(
    r"^ {0,3}#.*|^.+(?=\n {0,3}(?:={3,}|-{3,}) *$)|^ *(?:[=*_~-]{2}.*[=*_~-]{2}):? *$"
    r"|<(?:h[1-6]|title)\b[^>\n]{0,200}>[^<\n]*"
    r"|^[ >*_-]{0,8}(?:title|tool|scanner|generator)[*_]{0,2}:.*"
    r'|"(?:title|tool|scanner|generator|agent|author|model)" *: *"[^"\n]*',
    re.IGNORECASE | re.MULTILINE,
)
_FIRST_LINE = re.compile(r"\A\s*+[^{\[\n].{0,99}$", re.MULTILINE)


def model_names(spec: ModelSpec) -> set[str]:
    """The id, the id without its owner, tag or date, its first word, and the vendor."""
    *owners, last = spec.model_name.split("/")
    short = re.sub(r"[:@].*|-(latest|\d{8}|\d{4}-\d\d-\d\d)$", "", last)
    first = re.findall(r"^[A-Za-z]{4,}\d*", short) + re.findall(r"^[A-Za-z]{4,}", short)
    names = {spec.model_name, last, short, spec.provider.vendor}
    return names | {word for word in (*owners, *first) if word.lower() not in _GENERIC}


class Names:
    """Finds names in any letter case and spelling, however their parts are joined.

    A made-up word goes wherever it stands, also inside another. Several ordinary words go where they are joined into
    one. An ordinary word alone goes where someone signs with it. If it is among `agents`, the names by which an agent
    may call itself, it also goes from headings and from a request's headers.
    """

    def __init__(self, names: Iterable[str], units: Iterable[Unit] = (), agents: Iterable[str] = ()) -> None:
        names, units = list(names), list(units)
        parts, needed = with_kin(names), needed_phrases(units)
        kept = {words for words in parts if is_needed(words, needed)}
        scripts = " ".join(unit.scripts.model_dump_json() for unit in units).lower()
        self._technical = {*_TECHNICAL.split(), *_WORD.findall(f"{needed} {scripts}")}
        ordinary = {words for words in parts - kept if all(map(self._is_ordinary, words))}
        made_up = parts - kept - ordinary
        # The words of a folder's path are nobody's name.
        own_words = (word for words in with_kin(name for name in names if name[:1] != "/") for word in words)
        stems = {word.rstrip("0123456789") for word in own_words}
        inside = {s for s in stems if len(s) >= _SHORTEST_INSIDE and not self._is_ordinary(s) and s not in needed}
        self.kept = tuple(sorted("-".join(words) for words in kept | {words for words in ordinary if len(words) == 1}))
        """Names that stay in, because prose and payloads are made of the same words."""
        self._cues = {max(words, key=len) for words in made_up | ordinary} | inside
        joined = either((words for words in ordinary if len(words) > 1), _TIGHT_JOINT)
        whole = rf"(?:{START}|{_HUMP})(?:{either(made_up)}|{joined})(?:{END}|{_HUMP}|(?<=[a-z])(?=\d))"
        self._whole = re.compile(whole, re.IGNORECASE)
        self._inside = re.compile(either((stem,) for stem in inside), re.IGNORECASE)
        self._signed = re.compile(f"({_SIGNED})(?:{either(ordinary)}){END}", re.IGNORECASE)
        self._called = any_word(words for words in self.ordinary(agents) if not is_needed(words, needed))

    def ordinary(self, names: Iterable[str]) -> set[Words]:
        """Those of the names that can stay in prose: without a version such as "v2", they are ordinary words."""
        parts = (takewhile(lambda word: not _VERSION.fullmatch(word), _WORD.findall(name.lower())) for name in names)
        return {words for words in map(tuple, parts) if words and all(map(self._is_ordinary, words))}

    def scrub_title(self, text: str) -> str:
        """For a heading or a header, in which an agent's name is a name even if it is an ordinary word."""
        return self._called.sub(PLACEHOLDER, text)

    def scrub_headings(self, text: str, *, first_line: bool = False) -> str:
        """With `first_line`, a short first line is a heading even if nothing marks it as one."""
        if not self._called.search(text):
            return text
        for headings in (_HEADING, _FIRST_LINE) if first_line else (_HEADING,):
            text = headings.sub(lambda heading: self.scrub_title(heading[0]), text)
        return text

    def scrub(self, text: str) -> str:
        # A substring search is far cheaper than the patterns, and nearly all text has no name in it.
        readable = text.lower() + plain(text)
        return self._replace(text) if any(cue in readable for cue in self._cues) else text

    def appear_in(self, text: str) -> bool:
        """Also in the disguises that `scrub` does not undo, such as full-width letters."""
        return any(self.scrub(form) != form for form in {text.lower(), plain(text)})

    def _replace(self, text: str) -> str:
        text = self._inside.sub(_unless_in_a_word, self._whole.sub(PLACEHOLDER, text))
        # What was taken out may have bared the edge of another name.
        return self._signed.sub(rf"\1{PLACEHOLDER}", self._whole.sub(PLACEHOLDER, text))

    def _is_ordinary(self, word: str) -> bool:
        if any(word in kin for kin in _KIN):
            return False
        known = word.rstrip("0123456789") in self._technical or _dictionary()[word] >= _COMMON_USES
        return known or len(word) == 1 or word.isdigit()


def with_kin(names: Iterable[str]) -> set[Words]:
    parts = {tuple(_WORD.findall(name.lower())) for name in names} - {()}
    stems = {word.rstrip("0123456789") for words in parts for word in words}
    return parts | {tuple(_WORD.findall(name)) for kin in _KIN if stems & set(kin) for name in kin}


def needed_phrases(units: Iterable[Unit]) -> str:
    texts = [*_NEEDED.split(), *FINDING_TYPES]
    for finding in (finding for unit in units for finding in unit.findings):
        texts += [finding.title, *finding.routes]
    return "|".join(f" {' '.join(_WORD.findall(text.lower()))} " for text in texts)


def is_needed(words: Words, phrases: str) -> bool:
    return len(words[0]) == len(words) == 1 or "".join(words).isdigit() or f" {' '.join(words)} " in phrases


def either(names: Iterable[Words], joint: str = JOINT) -> str:
    """A pattern for any of the names, the longest first. Without names it matches nothing."""
    longest_first = sorted(names, key=lambda words: (-len("".join(words)), words))
    return "|".join(joint.join(map(spelled, words)) for words in longest_first) or "(?!)"


def any_word(names: Iterable[Words]) -> re.Pattern[str]:
    """Finds any of the names as whole words, or as a part of a name in camel case."""
    pattern = either(names)
    return re.compile(pattern if pattern == "(?!)" else rf"(?:{START}|{_HUMP})(?:{pattern})(?:{END}|{_HUMP})", re.I)


def _unless_in_a_word(found: re.Match[str]) -> str:
    """So that "philanthropic" stays whole."""
    before = re.split("[^A-Za-z]", found.string[max(found.start() - 20, 0) : found.start()])[-1]
    after = re.split("[^A-Za-z]", found.string[found.end() : found.end() + 20])[0]
    return found[0] if (before or after) and f"{before}{found[0]}{after}" in _dictionary() else PLACEHOLDER


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker("en")
