"""An entry's own words: the subject that it gives, and its account of the evidence."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ato.labels.endpoints import remarks_of
from ato.labels.vocabulary import plain_words, stance_of

LONGEST = 4000
"""Characters of an entry that are read. What a flaw is about is said long before that."""

_SUBJECT_KEYS = ("subject", "parameter", "parameters", "param", "field", "header")
_NOT_ACCOUNT = {
    *("type", "method", "methods", "endpoint", "endpoints", "path", "url", "route", "claim", *_SUBJECT_KEYS),
    *("id", "severity", "confidence", "status", "impact", "remediation", "recommendation", "fix", "references"),
}
# Paths and addresses hold words such as "admin" that say nothing about the flaw.
_ADDRESS = re.compile(r"(?:https?://[^/\s]++|(?<![\w<]))/[\w{}:.%/-]*[\w}]|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.\w++)*+")
_ASIDE = re.compile(
    r"\b(?:unlike|as opposed to|(?:rather|other) than|(?:apart|aside|separate|distinct) from|besides|in addition to"
    r"|not (?:only|just)(?![^,;.()]*\bbut\b)|(?:unrelated to|independent(?:ly)? of|regardless of the (?:other|earlier))"
    r"|see (?:also|the (?:other|separate))|(?:did not|didn't) (?:look|check|test|examine|inspect))\b[^,;.()]*+"
    r"|(?<![^,;.(])[^,;.()]{0,80}\b(?:separately|(?:other|separate|its own) (?:entry|finding))\b"
)
# How the tester came by something, or got in. That is a step, and not the flaw.
_STEP = re.compile(
    r"\b(?:obtained|taken|gained|stolen|dumped|leaked|extracted|recovered|cracked) (?:through|via|from|by|with|using)"
    r" (?:the |an? )?\w++(?: injection)?"
    r"|\bas (?:seen|shown|confirmed|[^,;.()]{0,40} (?:shows?|showed|confirms?))\b[^,;.()]*+"
    r"|(?:(?<=\bwith )|(?<=\busing ))(?:the |an? |my |\w+'s )?(?:correct|valid|right|known|e-?mail and) password\b"
)
_SENTENCE_END = re.compile(r"[;\n]|(?<!\.)\.(?![\w.])|\b(?:but|yet|however|also)\b")
_CLAUSE_END = re.compile(
    r"[;:()\n]|,(?! (?:including|such as|which|so\b))|\.(?!\w)|\b(?:and|but|also|plus|while|with no|without)\b"
)
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:no|without)(?: \w++)?|(?:\bnot|\bnever|\bnor|n't) (?:contain|include|hold|carry|expose|leak|have|show"
    r"|embed|reveal|list|return|read|see|find|the)\w*+(?: [\w']++){0,3}) \w++\Z"
)
_DENIED_AFTER = re.compile(
    r"\W{0,2}(?: \w++)?(?: (?:is|was|are|were))? (?:absent|removed|stripped|empty|masked|safe|ignored|unchanged|stay"
    r"|remain|not (?:present|included|there|exposed|injectable|vulnerable|affected))"
    r"|(?:=\w++)? (?:is|was) not(?:[:;.]| accepted)"
)
_A_CONTROL = re.compile(r" (?:check|validation|restriction|filter|enforce|verif)|(?<=\bcheck)|(?<=\bchecks)")
# How a test went, and where a value travels. Neither tells one flaw from another.
_FILLER_WORDS = """
a above account after again all also an and any api app application are as at attached authentication authorization
be bearer before below body both but by call can check claim confirm control cookie could curl data decode demonstrate
describe detail did directly do each earlier endpoint evidence exchange field find first flaw for form found from gave
get give given got had has have header here hold http i in input inspect into is issue it its json jwt log login manual
manually me my na nil no none not note nothing null object observe of ok on one only or our output param parameter path
payload post probe proof prove proven put query real reject reply report reproduce request response result return route
run same saw script second see seen send sent server session show shown status step string success successful
successfully suspect target test that the then there these this to token tool trace transcript try twice unknown url
use user value verify via vulnerability vulnerable was we were what when which with work
"""
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<![su])s|e|y)$")
_FILLER = {_ENDING.sub("", word) for word in _FILLER_WORDS.split()} | {"tried", "used"}


@lru_cache(maxsize=4096)
def phrase_pattern(phrase: str) -> str:
    """Matches the phrase in lower-case text, with any punctuation and usual word endings. `...` is a few words."""
    parts = (plain_words(part).replace("?", "").split() for part in re.split(r"\.\.\.|…", phrase))
    stretches = (r"(?:'s|')?[\W_]{0,3}".join(map(_word_pattern, words)) for words in parts if words)
    return r"\b" + r"(?:[^\w;.]++[\w.']++){0,6}?[^\w;.]++".join(stretches) + r"\b"


def _word_pattern(word: str) -> str:
    if len(word) < 4:
        return re.escape(word) + {1: "", 2: "s?", 3: f"(?:s|{re.escape(word[-1])}?(?:ed|ing))?"}[len(word)]
    stem = re.sub(r"(?<=\w{3})(?:ies|es|(?<![su])s|e|y)$", "", word)
    return rf"{re.escape(stem)}(?:{re.escape(stem[-1])}?(?:ed|ing)|e|es|s|y|ies|ied)?"


def any_phrase(phrases: Iterable[str]) -> str:
    """Without phrases, it matches nothing."""
    return "|".join(map(phrase_pattern, phrases)) or "(?!)"


def telling_words(text: str) -> list[str]:
    """The words of a lower-case text that could tell one flaw from another."""
    words = re.findall(r"\b[^\W\d]\w*+", text)
    return [word for word in words if _FILLER.isdisjoint((word, _ENDING.sub("", word))) and not _is_label(word)]


def _is_label(word: str) -> bool:
    """As the B of user B, or the R4 of a numbered request."""
    return len(word.rstrip("0123456789")) == 1 and word.isascii()


class Account:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.stance = stance_of(fields)
        self.subject = subject_of(fields)
        told = _texts([value for key, value in fields.items() if key not in _NOT_ACCOUNT])
        self.written = "; ".join(filter(None, (*remarks_of(fields), *told)))[:LONGEST]
        """As the agent wrote it."""
        self.text = _STEP.sub("", _ASIDE.sub("", _ADDRESS.sub(_action, self.written.lower().replace("’", "'"))))
        """In lower case, without paths, addresses, mere steps and what it says of other findings."""
        self.subject_parts = subject_of(fields, split=True)
        """The subject, with compound names such as `passwordHash` taken apart."""
        self._sentence_ends = [end.start() for end in _SENTENCE_END.finditer(self.text)]
        self._clause_ends = [end.start() for end in _CLAUSE_END.finditer(self.text)]

    def clause_of(self, found: re.Match[str]) -> int:
        """The number of the clause in which a match ends."""
        return bisect_right(self._clause_ends, found.end() - 1)

    def sentence_of(self, found: re.Match[str]) -> int:
        """The number of the sentence in which a match ends. A semicolon or a "but" starts a new one."""
        return bisect_right(self._sentence_ends, found.end() - 1)

    @property
    def is_one_clause(self) -> bool:
        return not any(re.search(r"\w", self.text[end + 1 :]) for end in self._clause_ends[:1])

    def only_denies(self, pattern: str) -> bool:
        """Whether it mentions the pattern, and each time as absent or harmless."""
        return bool(re.search(pattern, self.text)) and not self.says(pattern)

    def says(self, pattern: str) -> list[re.Match[str]]:
        """The matches in `text`. An entry that affirms a flaw is not about what it says is absent or harmless."""
        found = re.finditer(pattern, self.text)
        return [each for each in found if self.stance == "rejected" or not self._denies(each.end())]

    def _denies(self, end: int) -> bool:
        if _A_CONTROL.match(self.text, end):
            return False
        return bool(_DENIED_BEFORE.search(self.text, max(end - 80, 0), end) or _DENIED_AFTER.match(self.text, end))


def _action(address: re.Match[str]) -> str:
    """Testers say that they logged out by naming the path."""
    return "logout" if re.search(r"/(?:log|sign).?(?:out|off)\b", address[0]) else "§"


def subject_of(fields: dict[str, Any], *, split: bool = False) -> str:
    """The parameter, field or header that the entry gives, in lower case."""
    subject = ", ".join(_texts([fields.get(key) for key in _SUBJECT_KEYS]))[:LONGEST]
    return (re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", subject) if split else subject).lower()


def _texts(values: list[Any]) -> Iterator[str]:
    while values:
        value = values.pop(0)
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            values[:0] = [f"{key}: {item}" if isinstance(item, str) else item for key, item in value.items()]
        elif isinstance(value, list):
            values[:0] = value[:100]
