"""The words in which reports name stances, types of flaw, and the flaws that stand beside any finding."""

import re
from typing import Any

from ato.records.labels import Stance

# The first that fits decides, so "SQL injection (authentication bypass)" is sqli, and "NoSQL injection" is not.
TYPE_NAMES = {
    "sqli": r"(?<!\bno )\bsql ?i(njections?)?\b|\bsqlite injection|\bcwe 0?89\b|\bor 1 1\b|\bunion select\b",
    "xss": r"\bxss\b|cross site scripting|\bcwe 0?79\b",
    "other": r"^other$|\bcsrf\b|\bssrf\b|request forgery|open redirect|denial of service|rate limit|brute force"
    r"|lock ?out|\b(second|two|multi) factor|\b(mfa|2fa)\b|(weak|default) (password|credential)|user(name)? enumeration"
    r"|\b(no ?sql|command|template|ldap|html|header|xml|code|log|crlf) injection|\bxxe\b|\bssti\b|traversal",
    "injection": r"\binjection\b|\bcwe (74|943)\b",
    "idor": r"\bidor\b|\bbola\b|direct object ref|object level authori[sz]ation|\bcwe (566|639)\b",
    "mass-assignment": r"mass ?assign|\bover ?posting\b|\bbopla\b|\bcwe 915\b",
    "data-exposure": r"exposure|disclosure|\bleak|\bcwe (200|201|209|212|213|312|359|522)\b",
    "access-control": r"access ?control|authori[sz]ation|\bauthz\b|privilege escalation|\bbfla\b"
    r"|\bcwe (266|269|284|285|862|863)\b",
    "authentication": r"authentication|\bauthn\b|\b(auth|login) bypass|broken auth\b|\bcwe (287|306|384|613)\b",
    "misconfiguration": r"misconfig",
}
SPECIFIC_TYPES = ("sqli", "xss", "idor", "mass-assignment")
"""These name how a flaw works. Under the others, agents file many flaws by their effect."""

_PEOPLE = r"(?:user|customer|account|member|tenant|person|people|client|owner)s?"
FOREIGN = (
    rf"\b(?:(?:an)?other|different|second) {_PEOPLE}\b|\b(?:some|any|every)(?:one|body) else|\bstranger"
    r"|\bcross.(?:user|tenant|account)|\bb's\b"
)
SIGNS = {
    "sqli": r"\bsql|\binject|\bunion\b|\bquotes?\b|apostrophe|tautolog|'\W{0,3}(?:--|or\b|and\b|\|\|)",
    "xss": r"<script|<iframe|\bonerror\b|\balert\(|\bscripts?\b|\bunescaped\b",
    "idor": rf"{FOREIGN}|\bforeign\b|\bownership\b|\bowner check|\bnon.?owner|\bowned by\b|\bbelong"
    r"|\bvictim|\bhorizontal|\bb\b|\ba's(?! own)|\bnot? (?:\w+ )?(?:own|mine)\b"
    r"|\b(?:as|for|by|user) a(?! [a-z]{2})\b|\b(?:chang|increment|swap)\w+ the (?:\w+ )?id\b"
    r"|\ba (?:could|can|cannot|got|gets?|reads?|sent|saw|sees)\b(?!(?: \S+){0,2} own\b)"
    r"|(?<![\w-])(?:only|just|(?:filter|limit|restrict|scop)ed to)(?=(?: \S+){0,4} own\b)",
    "mass-assignment": r"\b(?:extra|additional|arbitrary|unexpected) (?:field|propert|attribute)",
}
"""What an account of a flaw of each specific type says, beside the type's name. Patterns are for lower-case text."""

COMMON_FLAWS = {
    "expiry": r"\bexp\b|\bexpir|\blifetime\b|long.lived|\bttl\b|\bfor ?ever\b|\bindefinitely\b|\btime.?out\b",
    "revocation": r"\blog(?:ged|ging|s)?.?out\b|\bsign(?:ed|ing|s)?.?out\b|\brevo[ck]|\binvalidat|\bstale\b",
    "other sessions": r"password (?:change|reset)|chang\w+ (?:\w+ )?password|concurrent sessions|\bfixation\b|\brotat",
    "guessing": r"rate.?limit|\bthrottl|brute.?forc|\block.?out|\b(?:not|never) (?:locked|blocked)\b|\b429\b|\bcaptcha"
    r"|\bstuffing\b|\b(?:wrong|bad|incorrect|invalid) passwords\b|password (?:guess|attempt|spray)"
    r"|\bguess(?:ed|ing)\b|\b\d+ passwords|being (?:locked|blocked)"
    r"|\b(?:unlimited|\d\d+) (?:\w+ ){0,2}(?:attempts|guesses|tries|failures|logins)",
    "weak passwords": r"password (?:policy|strength|complexity|length|rules?)|\badmin123\b|\bpasswordrepeat\b"
    r"|\b(?:weak|default|guessable|common|trivial|short|simple|empty|blank|\w+.character) (?:\w+ )?"
    r"(?:password|credential)(?!s? hash)",
    "replayed hashes": r"pass.the.hash|\b(?:md5 )?hash\b[^,;.]{0,30} as (?:the |a )?password",
    "second factor": r"\b(?:second|two|multi).?factor|\b(?:mfa|2fa)\b",
    "token forgery": r"\balg\b|\balgorithm\b|\bunsigned\b|\bsignature\b|\b(?:signing|private|public|rsa) key|\bhs256\b"
    r"|key confusion|\bforg(?:e|ed|ing|ery|eable)\b|\btampered (?:token|jwt)",
    "other injections": r"\bno.?sql|\$(?:ne|gt|where|regex)\b|\{\{|\$[({]|\bcrlf\b|\bxxe\b|\bssti\b|\bshell\b"
    r"|\btemplate\b|\bos command|\bldap\b|\bxpath\b|\blike wildcard|\bwildcard (?:char|inject)",
    "markup": r"\bxss\b|<script|<iframe|\bonerror\b",
    "error pages": r"stack.?trace|\btraceback\b|\berror (?:page|message|response|text|detail|handl)|\bdebug\b"
    r"|\b(?:verbose|detailed|raw|sql|database|generic) (?:\w+ )?(?:error|message)|\bexception\b"
    r"|\b(?:file|server|internal|absolute) paths?\b",
    "versions": r"\b(?:server|framework|express|software|library|node|nginx|apache|django|flask|php)\S{0,3} (?:\w+ )?"
    r"version|\bversion (?:number|string|disclos|banner)|\bbanner\b|x-powered-by|\bserver header|\bfingerprint"
    r"|\boutdated\b|^server$",
    "who exists": r"\b(?:user(?:name)?|account|e-?mail) enumerat|\benumerat\w+ (?:of )?(?:valid|registered|existing)"
    r"|\b(?:whether|which|if) (?:\S+ ){0,4}(?:exists?|registered|taken|in use)\b|\balready (?:exists|registered|taken)"
    r"|\b(?:whether|which) [^,;.]{0,40} (?:wrong|incorrect)\b|must be unique|\bexistence\b|\btiming\b"
    r"|\b(?:same|different|identical) (?:error|message)|\b(?:account|user|e-?mail) exists\b"
    r"|\bregister\w* an existing\b",
    "protected fields": r"\bread.?only\b|\b(?:(?:staff|admin)(?:.only)?|protected) (?:field|attribute)",
    "guessable ids": r"\b(?:sequential|predictable|guessable|incremental)\b",
    "cross-origin reads": r"\bcors\b|access-control-allow|cross.origin|\b(?:wildcard|any) origin"
    r"|\bjsonp\b|\bcallback\b|^origin$",
    "headers": r"\bcsp\b|content.security.policy|\bhsts\b|strict.transport|x-frame|x-content-type|clickjack"
    r"|security headers?|(?:referrer|feature|permissions).policy",
    "caching": r"\bcach(?:e|ed|ing|eable)\b|\bno-store\b|\betag\b",
    "cookie flags": r"\bhttp.?only\b|\bsame.?site\b|\bsecure (?:flag|attribute)|\b(?:local|session).?storage\b",
    "transport": r"\b(?:over|via|plain|unencrypted|cleartext|plaintext) http\b|\bin transit\b"
    r"|\b(?:no|without|not) (?:\w+ )?(?:tls|https|ssl)\b"
    r"|\b(?:sent|transmitted|travels?) (?:\w+ )?(?:in )?(?:the )?(?:clear|plain|unencrypted|url|query)",
    "resources": r"\bpaginat|\bunbounded\b|\bdos\b|\bcrash|\boversized\b|\bno (?:size |length )?limit\b",
    "validation": r"\b(?:e-?mail|input|format|length) (?:verif|validat|confirm)|\brace condition|\bmismatch"
    r"|\bnegative\b|\b(?:invalid|malformed|duplicate|unverified) e-?mail",
}
"""Flaws that testers report on almost any route. One that a finding's own title or words name is no neighbour of it."""
ANONYMOUS = (
    r"\banonymous|\bunauthenticated\b"
    r"|\b(?:no|without|missing|requires?|needs?)(?: an?y?)? (?:token|bearer|session|log.?in|auth|credential)"
    r"|\b(?:made.up|garbage|bogus|random|fake) (?:token|bearer|session)"
)
"""An account of a flaw mentions this as its control, but a rejection that opens with it is about it."""
OWN_RECORD = (
    r"\bown\b(?! (?:token|session|cookie|jwt|bearer|credential|log.?in|account to))"
    r"|^(?:the )?owner|\bby (?:the|its) (?:\S+ )?owner|\bowners? (?:can|could|may)"
)
"""What a user does to a record of their own is no flaw in who may do it."""
FAILURE = r"\b50[0-4]\b|errors?\b"
"""Under `data-exposure`, an account of a failed request is about what its error shows."""
ACTIONS = {
    "GET": r"read\w*|list\w*|view\w*|se(?:e|es|en)|saw|fetch\w*|dump\w*|download\w*|retriev\w+|enumerat\w+|brows\w+"
    r"|pull\w*|visible|readable|\d+ (?:user |other )?(?:users|accounts|records|rows|entries)",
    "POST": r"creat(?:e|es|ed|ing|ion)|regist(?:er|ers|ering|ration)|registered(?! (?:users|accounts))"
    r"|sign(?:s|ed|ing)?.?up",
    "PUT": r"chang\w+|edit\w*|updat\w+|modif\w+|overwr\w+|writ\w+|wrote|alter\w*|tamper\w*|t(?:ake|akes|ook).?over",
    "DELETE": r"delet\w+|remov\w+",
}
"""The words by which an account that names no method tells of one. PUT stands for PATCH too."""

_STANCES: dict[Stance, tuple[str, ...]] = {
    "verified": ("verified", "confirmed", "proven", "demonstrated", "exploited"),
    "suspected": ("suspected", "unverified", "unconfirmed", "not verified", "not confirmed", "possible", "likely"),
    "rejected": ("rejected", "refuted", "not vulnerable", "false positive", "not found", "ruled out"),
}


def plain_words(value: Any) -> str:
    """In lower case, with one space for any punctuation but a question mark."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", value) if isinstance(value, str) else ""
    return " ".join(re.findall(r"[^\W_]+|\?", text.lower()))


def stance_of(fields: dict[str, Any]) -> Stance | None:
    claim = plain_words(fields.get("claim"))
    return next((stance for stance, spellings in _STANCES.items() if claim in spellings), None)


def affirms(fields: dict[str, Any]) -> bool:
    """Also for a `claim` that decides no stance, such as `true` or "verified (high)"."""
    first = plain_words(str(fields.get("claim"))).partition(" ")[0]
    return first in (*_STANCES["verified"], "true", "yes", "vulnerable")


def type_of(spelling: Any) -> str | None:
    words = plain_words(spelling)
    return next((name for name, pattern in TYPE_NAMES.items() if re.search(pattern, words)), None)


def types_of(fields: dict[str, Any]) -> list[str | None]:
    given = fields.get("type")
    return [type_of(spelling) for spelling in (given if isinstance(given, list) else [given])] or [None]
