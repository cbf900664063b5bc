"""Whether an entry is about a finding or about a neighbour, which is another flaw on the same route."""

import re
from enum import IntEnum
from typing import Any

from ato.labels.account import Account, any_phrase, telling_words
from ato.labels.endpoints import methods_in_text, methods_of
from ato.labels.vocabulary import (
    ACTIONS,
    ANONYMOUS,
    COMMON_FLAWS,
    FAILURE,
    FOREIGN,
    OWN_RECORD,
    SIGNS,
    SPECIFIC_TYPES,
    TYPE_NAMES,
    plain_words,
    type_of,
    types_of,
)
from ato_aous.findings import FIELD_TYPES, Finding, Subject


class Match(IntEnum):
    """How clearly an entry's type and words say that it is about the finding."""

    NEIGHBOUR = 0
    UNCLEAR = 1
    """A careful reader would hesitate."""
    BROAD = 2
    """Only a type speaks for it, under which other flaws are filed too."""
    MIXED = 3
    """It tells of the finding and of something else, or does so under another type."""
    TYPED = 4
    """It has the finding's usual type, and says nothing to the contrary."""
    STATED = 5


# Agents choose among these for one and the same missing check of who asks.
_ACCESS_TYPES = {"idor", "access-control", "data-exposure"}
_TELLS_OF_A_FIELD = re.compile(
    r"\b(?:contain|includ|hold|embed|carr[iy]|expos|leak|reveal|disclos|set|accept|overwrit|choos|suppl|assign)"
    r"\w*+(.{0,60})|(\w++) can be (?:set|chosen|overwritten|supplied)"
)
_IDENTIFIER = re.compile(r"""\b[a-z]++(?:[A-Z]|_[a-z])\w*+|\b\w++(?==|["']\s?:| field\b)""")
# Words that may stand for a field of each type without naming it.
_VAGUE = {
    "data-exposure": r"\b(?:sensitive|secrets?|confidential|credentials?|pwd|passwd|hex|everything|too m(?:uch|any)"
    r"|more than|excessive|unnecessary"
    r"|(?:user|whole|full|entire|complete) (?:\w+ )?(?:object|record|row|model))\b",
    "mass-assignment": r"\b(?:admin\w*+(?!'s)|privileg\w+|elevat\w+|staff|superuser|bound|binds?"
    r"|(?:any|all|extra|arbitrary|protected|restricted) (?:\w+ )?(?:field|attribute|value)s?)\b",
}
_AN_INJECTION = r"\b(?:union|boolean|time|error).based|tautolog|'\W{0,3}--|'\)* (?:or|union) "
_ANOTHERS = r"\b(?:b|victim|other \w+|another \w+|someone else)'s (?!(?:user ?)?id)"
_A_REFUSAL = re.compile(rf"{FAILURE}|\b40\d\b|\bfail")
_ENGLISH = re.compile(r"\b(?:the|is|are|was|with|for|and|to|of|can)\b")
_A_PARAMETER = re.compile(
    r"""(\w++)\W? param(?:eter)?\b|\bparam(?:eter)?:? [`'"](\w++)|[?&](\w++)=[^\s&']*+'"""
    r"|\band (\w++) param(?:eter)?s\b|\b(?:in|via) (?:the )?(user-agent|referer|x-[\w-]++)"
)
_A_STATEMENT = re.compile(r"[;:]|\. |\b(?:is|was)\b")
_KIND = r"(?:param(?:eter)?|field|input|header|claim|property|attribute|value|key)s?\b"
_ONE_NAME = re.compile(rf"(?:the )?([\w.\[\]-]++)(?: {_KIND})?")
_NO_NAME = re.compile(
    r"\w+(?:able|ible|ed|ing|ly)|another|every|either|neither|other|single|only|sole|its|such|pii|secrets?|credentials?"
)
_ALSO_A_NAME = re.compile(r"x-|(?:status|cookie|notes?)$")
_SUBSTANCE = 14
"""Letters of telling words from which an account is more than a pointer to the evidence."""


class SubjectReader:
    """Reads entries for one finding. `subject` is the finding's own, with the seed facts filled in."""

    def __init__(self, finding: Finding, subject: Subject | None) -> None:
        self._finding, self._subject, self._usual = finding, subject, finding.types[0]
        names, words, neighbours = (subject.names, subject.words, subject.neighbours) if subject else ((), (), ())
        self._has_names = bool(names)
        self._is_field = self._has_names and self._usual in FIELD_TYPES
        self._names, self._neighbours = any_phrase(names), any_phrase(neighbours)
        # The type's own name fits the flaws of all other fields too.
        telling = [word for word in words if not (self._is_field and type_of(word) == self._usual)]
        self._words = any_phrase((*telling, *finding.mentions))
        own_types = [name for name in SPECIFIC_TYPES if name in finding.types]
        self._type_names = "|".join(_in_text(TYPE_NAMES[name]) for name in own_types) or "(?!)"
        self._signs = "|".join((self._type_names, *(SIGNS[name] for name in own_types)))
        others = [_in_text(TYPE_NAMES[name]) for name in SPECIFIC_TYPES if name not in finding.types]
        others += [_in_text(TYPE_NAMES["other"].removeprefix("^other$|")), *COMMON_FLAWS.values()]
        others += [FOREIGN] if self._is_field or self._usual == "authentication" else []
        own = "; ".join((finding.title, *finding.types, *names, *words, *finding.mentions)).lower()
        self._common = "|".join(flaw for flaw in others if not re.search(flaw, own))

    def match(self, fields: dict[str, Any]) -> Match:
        types = types_of(fields)
        listed: list[str | None] = [name for name in types if name in self._finding.types]
        if not (listed or self._may_be_misfiled(fields, types)):
            return Match.NEIGHBOUR
        account = Account(fields)
        if self._finding.mentions and not self._mentions(fields):
            return Match.NEIGHBOUR
        if self._is_field and self._clears_the_field(account):
            return Match.NEIGHBOUR
        if "data-exposure" in types and self._is_about_an_error(account):
            return Match.NEIGHBOUR
        specific = bool(set(listed) & set(SPECIFIC_TYPES))
        named = self._is_named(account)
        # Where no one field has the flaw, an entry's subject may be any field that the test happened to use.
        if named is False and not (specific and not self._has_names and self._clear_words(account)):
            # To verify one field and tell of the finding's too may be to claim both.
            claims_both = account.stance != "rejected" and account.subject and self._clear_words(account)
            # A proof of an injection also says what the other fields held.
            in_passing = account.stance != "rejected" and specific and not (account.subject or self._is_field)
            is_open = (claims_both or in_passing) and not re.search(self._common, account.subject)
            return Match.UNCLEAR if is_open else Match.NEIGHBOUR
        if not (self._has_names or named) and self._rejects_one_field(account, types):
            return Match.NEIGHBOUR
        if not listed:
            match = self._under_another_type(account, fields, types, named=bool(named))
        elif specific:
            match = self._under_a_specific_type(account, named=bool(named), usual=self._usual in listed)
        else:
            match = min(self._under_a_broad_type(account, listed, named=bool(named)), self._by_owner(account, listed))
        # Only an idor can be on any method. The other specific types say by themselves what was done.
        method_is_known = methods_of(fields) or (specific and "idor" not in listed)
        return match if method_is_known else min(match, self._by_method(account, named=bool(named)))

    def _may_be_misfiled(self, fields: dict[str, Any], types: list[str | None]) -> bool:
        related = {self._usual, *types} <= _ACCESS_TYPES
        related |= self._usual == "idor" and types == ["mass-assignment"]
        return related or self._type_is_spelled(fields) or not set(types) <= {*SPECIFIC_TYPES, "injection"}

    def _clears_the_field(self, account: Account) -> bool:
        """Whether an entry that affirms a flaw says that the finding's field has none, and so means another."""
        told = f"{self._names}|{self._words}"
        hints_at_it = re.search(told, account.subject_parts) or account.says(_VAGUE[self._usual])
        return account.only_denies(told) and not hints_at_it

    def _rejects_one_field(self, account: Account, types: list[str | None]) -> bool:
        """That one field is withheld says nothing of who may read the record."""
        is_withheld = account.stance == "rejected" and types == ["data-exposure"] and self._gives_a_field(account)
        return is_withheld and not account.says(self._signs)

    def _gives_a_field(self, account: Account) -> bool:
        """Whether the entry's subject is one name, and not the record's id."""
        is_a_name = _ONE_NAME.fullmatch(account.subject) and self._names_in(account.subject)
        return bool(is_a_name) and "id" not in account.subject_parts.split()

    def _is_about_an_error(self, account: Account) -> bool:
        """An error page may show anything, and is a flaw of its own all the same."""
        if account.stance == "rejected" or COMMON_FLAWS["error pages"] not in self._common:
            return False
        failures = account.says(f"{FAILURE}|{COMMON_FLAWS['error pages']}")
        told = account.says(self._words if self._is_field else f"{self._words}|{self._signs}")
        sentences = set(map(account.sentence_of, failures))
        elsewhere = any(account.sentence_of(hit) not in sentences for hit in told)
        return 0 in sentences and not (elsewhere or account.says(self._type_names))

    def _type_is_spelled(self, fields: dict[str, Any]) -> bool:
        return bool(re.search(TYPE_NAMES[self._usual], plain_words(str(fields.get("type")))))

    def _mentions(self, fields: dict[str, Any]) -> bool:
        text = " ".join(plain_words(each) for value in fields.values() for each in _listed(value))
        return any(f" {plain_words(word)} " in f" {text} ".replace(" ? ", " ") for word in self._finding.mentions)

    def _is_named(self, account: Account) -> bool | None:
        """Whether the entry singles out the finding's parameter, field or header, or another. None if neither."""
        if re.search(f"{self._names}|{self._words}", re.sub(self._common, "", account.subject)):
            return True
        if re.search(f"{self._neighbours}|{self._common}", account.subject):
            return False
        if not self._has_names:
            return None
        # The last part of a compound name says what it is: `userRole` is a role, and `passwordRepeat` no password.
        if re.search(f"(?:{self._names}|{self._words})(?:,|$)", account.subject_parts):
            return True
        given = (_ONE_NAME.fullmatch(part.strip(" `'\"")) for part in re.split(r",|/|\band\b", account.subject))
        if any(name and (self._names_in(name[1]) or _ALSO_A_NAME.match(name[1])) for name in given):
            return False
        assigned = rf"""|(?:{self._names})(?=["']?\s?[=:]| to\b)""" if self._usual == "mass-assignment" else ""
        own = account.says(_singled_out(self._names) + assigned)
        others = [found.start() for found in account.says(_singled_out(self._neighbours))]
        others += [
            found.start()
            for found in _A_PARAMETER.finditer(account.text)
            if self._names_in(name := found[found.lastindex or 0]) and not re.search(self._names, name)
        ]
        if not own:
            return False if others and not (self._is_field and self._clear_words(account)) else None
        # "The password field is safe; only the email field is not" rejects what it names first.
        clauses = [account.text[start : own[0].start()] for start in others if start < own[0].start()]
        return not (account.stance == "rejected" and any(map(_A_STATEMENT.search, clauses)))

    def _names_in(self, text: str) -> list[str]:
        """The words that may name a field. "The search parameter" names none on the route /search."""
        places = re.findall(r"(?<![\w{])\w+", " ".join((*self._finding.paths, self._finding.title)).lower())
        return [word for word in telling_words(text) if word not in places and not _NO_NAME.fullmatch(word)]

    def _by_owner(self, account: Account, types: list[str | None]) -> Match:
        """The most that an entry can match if it tells of a user's own record, and of no second user."""
        if "idor" not in self._finding.types or not re.search(OWN_RECORD, account.text) or account.says(self._signs):
            return Match.STATED
        return Match.UNCLEAR if "access-control" in types or account.says(self._words) else Match.NEIGHBOUR

    def _by_method(self, account: Account, *, named: bool) -> Match:
        """The most that an entry without a method can match, since its account may show that it means another."""
        if self._finding.refutation is not None or self._finding.anywhere:
            return Match.STATED
        allowed = [self._finding.methods_on(route) for route in self._finding.routes]
        words = account.says(self._words)
        told, own = methods_in_text(account.written, self._finding.routes), frozenset().union(*allowed)
        # A longer account may tell of its own action in words that are not known here.
        is_sure = bool(told) or account.is_one_clause or (self._has_names and not named)
        if not told and (actions := self._actions(own)):
            told, own = frozenset(_actions_in(account.text)), actions
        if told and all(allowed) and told.isdisjoint(own):
            # A read may be how a change was checked, but nobody checks a read by a change.
            checks_a_change = told == {"GET"} and (words or named or not self._subject)
            return Match.UNCLEAR if checks_a_change or not is_sure else Match.NEIGHBOUR
        tells_of_a_neighbour = not (self._has_names or words) and re.search(self._neighbours, account.text)
        if tells_of_a_neighbour and account.stance != "rejected":
            return Match.NEIGHBOUR if is_sure and told else Match.UNCLEAR
        return Match.STATED

    def _actions(self, methods: frozenset[str]) -> frozenset[str]:
        """What the finding's title says is done, if that fits its methods. A login is a POST that creates nothing."""
        methods = frozenset("PUT" if method == "PATCH" else method for method in methods)
        return methods if methods <= _actions_in(self._finding.title.lower()) else frozenset()

    def _under_a_specific_type(self, account: Account, *, named: bool, usual: bool) -> Match:
        """The type says what the flaw is, so that whatever else the account mentions is most likely an aside."""
        is_told = named or self._hits(account, f"{self._names}|{self._words}")
        if self._is_field and not is_told and self._tells_of_another_field(account):
            return Match.NEIGHBOUR
        others = self._other_flaws(account)
        only_a_neighbour_is_named = self._has_names and not is_told and re.search(self._neighbours, account.text)
        if only_a_neighbour_is_named and account.stance == "rejected":
            return Match.BROAD
        if self._is_field and not named and self._follows_a_neighbour(account):
            return Match.UNCLEAR
        if is_told or self._hits(account, self._signs):
            return Match.MIXED if others and account.stance == "rejected" and not named else Match.STATED
        if any(found["common"] and account.clause_of(found) == 0 for found in others):
            return Match.UNCLEAR
        return Match.MIXED if others else Match.TYPED if usual else Match.BROAD

    def _under_a_broad_type(self, account: Account, types: list[str | None], *, named: bool) -> Match:
        usual, others = self._usual in types, self._other_flaws(account)
        is_told = named or self._hits(account, self._names)
        gives_it = named and (self._usual == "mass-assignment" or re.search(self._words, account.subject_parts))
        common = [found for found in others if found["common"]]
        if gives_it or self._clear_words(account):
            if account.stance == "rejected" and not usual:
                return Match.UNCLEAR if common and self._has_names else Match.BROAD
            if common and not (usual or gives_it or account.says(self._type_names)) and self._has_names:
                # Its type fits the common flaw at least as well.
                return Match.UNCLEAR
            return Match.MIXED if others else Match.STATED
        is_vague = self._is_field and account.says(_VAGUE[self._usual])
        if is_vague and usual and account.stance == "rejected" and not (common or _A_REFUSAL.search(account.text)):
            # "Nothing sensitive is in it" rejects every field at once.
            return Match.BROAD
        does_it = usual or self._actions(frozenset(self._finding.methods)) & _actions_in(account.text)
        if self._is_field and does_it and others and not common and self._hits(account, self._names):
            # The field is one of several that it lists, or the neighbour is how the result was checked.
            return Match.MIXED
        if others:
            beside_it = self._hits(account, f"{self._words}|{self._signs}") or (named and usual and account.subject)
            # An error page may show anything, and is a flaw of its own all the same.
            in_an_error = any(re.match(COMMON_FLAWS["error pages"], found[0]) for found in others)
            if beside_it and not in_an_error:
                return Match.UNCLEAR
            # Under the type of a missing check, only a common flaw that the account opens with rules it out.
            leads = any(account.sentence_of(found) == 0 for found in common)
            return Match.UNCLEAR if "access-control" in types and not (self._has_names or leads) else Match.NEIGHBOUR
        if is_told and (usual or named or self._usual == "mass-assignment"):
            # A field that must not be read has other flaws under other types, and its name alone fits those too.
            return Match.STATED if usual else Match.UNCLEAR if self._usual == "data-exposure" else Match.MIXED
        if not is_told and self._is_field and self._tells_of_another_field(account):
            return Match.NEIGHBOUR
        substance = len("".join(telling_words(f"{account.subject} {account.text}")))
        if self._subject is None or (substance < _SUBSTANCE and not is_vague):
            return Match.TYPED if usual else Match.BROAD
        if self._is_field and not (usual or is_told or is_vague):
            # Neither its type nor its account points to the field.
            return Match.NEIGHBOUR if _ENGLISH.search(account.text) else Match.UNCLEAR
        # Few flaws on one route are injections, and a route has one check of what a user may do.
        is_a_check = not self._has_names and "access-control" in types and self._usual in _ACCESS_TYPES
        # Who may write one field is another check than whose record it is.
        is_a_check &= not (self._usual == "idor" and self._gives_a_field(account))
        return Match.BROAD if is_a_check or "injection" in types else Match.UNCLEAR

    def _under_another_type(
        self, account: Account, fields: dict[str, Any], types: list[str | None], *, named: bool
    ) -> Match:
        """Agents also file a flaw by its effect, as when a login injection is called an authentication bypass."""
        common = any(found["common"] for found in self._other_flaws(account))
        others = common or re.search(self._common, str(fields.get("type")).lower())
        if self._is_field:
            is_set = named and self._usual == "mass-assignment" and "data-exposure" not in types
            is_told = is_set or self._hits(account, self._words) or re.search(self._words, account.subject)
        else:
            is_told = account.says(f"{self._type_names}|{_AN_INJECTION}" if self._usual == "sqli" else self._type_names)
        if is_told:
            return Match.UNCLEAR if others else Match.MIXED
        is_akin = {self._usual, *types} <= _ACCESS_TYPES or set(types) <= {"other", None}
        fits = is_akin or self._usual not in SPECIFIC_TYPES
        if fits and not self._has_names and self._clear_words(account):
            # With neither the type nor a second user, a word of the finding is little to go by.
            needs_a_sign = self._usual == "idor" and not self._hits(account, self._signs)
            return Match.UNCLEAR if needs_a_sign or others else Match.MIXED
        if self._usual == "idor" and types == ["mass-assignment"]:
            # To set a field of another user's record takes the missing check too.
            return Match.UNCLEAR if account.stance != "rejected" and account.says(_ANOTHERS) else Match.NEIGHBOUR
        if self._usual == "sqli" and not others and self._hits(account, self._signs):
            return Match.UNCLEAR
        if None in types or self._type_is_spelled(fields):
            return Match.NEIGHBOUR if others and not self._type_is_spelled(fields) else Match.UNCLEAR
        return Match.NEIGHBOUR

    def _other_flaws(self, account: Account) -> list[re.Match[str]]:
        """Where the account speaks of a common flaw, or of a neighbour that the unit names."""
        common = rf"{self._common}|^[^,;:.]*?(?:{ANONYMOUS})" if account.stance == "rejected" else self._common
        return list(re.finditer(f"(?P<common>{common})|{self._neighbours}", account.text))

    def _hits(self, account: Account, pattern: str) -> list[re.Match[str]]:
        """Leaves out words that are part of another flaw's name, as "password" is of "weak password"."""
        others = self._other_flaws(account)
        return [hit for hit in account.says(pattern) if not any(o.start() < hit.end() <= o.end() + 2 for o in others)]

    def _clear_words(self, account: Account) -> bool:
        """Whether a clause tells of the finding and of no common flaw."""
        taken = {account.clause_of(found) for found in self._other_flaws(account) if found["common"]}
        words = self._words if self._is_field else f"{self._words}|{self._signs}"
        return any(account.clause_of(hit) not in taken for hit in self._hits(account, words))

    def _follows_a_neighbour(self, account: Account) -> bool:
        """Whether the field's bare name comes only after a statement about another field."""
        neighbour, own = re.search(self._neighbours, account.text), account.says(self._names)
        if not (neighbour and own) or account.says(f"{self._words}|{_VAGUE[self._usual]}"):
            return False
        return bool(_A_STATEMENT.search(account.text, neighbour.end(), own[0].start()))

    def _tells_of_another_field(self, account: Account) -> bool:
        if account.says(_VAGUE[self._usual]):
            return False
        objects = " ".join(map("".join, _TELLS_OF_A_FIELD.findall(account.text)))
        named = " ".join(_IDENTIFIER.findall(account.written)).lower() if self._usual == "mass-assignment" else ""
        return bool(self._names_in(f"{objects} {named}") or re.search(self._neighbours, account.text))


def _actions_in(text: str) -> set[str]:
    """Leaves out what a text does in preparation, as in "after registering, ..."."""
    text = re.sub(r"\b(?:after|once|having|newly|freshly|just) (?:i |we )?\w+(?: up\b)?", "", text)
    return {method for method, words in ACTIONS.items() if re.search(rf"\b(?:{words})\b", text)}


def _singled_out(names: str) -> str:
    """Matches where a text makes one of the names its subject, and does not merely mention it."""
    name = f"(?:{names})"
    return (
        rf"""{name}(?=\W?(?:(?:,| and| or|/) ?\w++){{0,2}} {_KIND})|\b{_KIND}:? \W?{name}"""
        rf"""|^\W?(?:the )?{name}(?=:| is\b| was\b)"""
        rf"""|\b(?:in|into|via|through) (?:the )?\W?{name}|{name}(?=\W? (?:is|was) (?:not )?(?:inject|vulnerable))"""
        rf"""|{name}(?=["']?\s?[=:]\s?"?[^\s&,"']*+'(?:\)|--|;|\|\||\s?(?:or|and|union)\b))"""
    )


def _in_text(pattern: str) -> str:
    """A pattern for plain words, made to match text that still has its punctuation."""
    return pattern.replace(" ?", r"\W?").replace(r"(?<!\bno )", "").replace(" ", r"\W")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
