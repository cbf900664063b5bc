"""Tells a secret by its name, and finds the secrets inside a longer value."""

import re
from urllib.parse import unquote, unquote_plus

_SECRET_NAME = re.compile(
    r"((?<!MON)(?<!HOT)KEY|(API|ACCESS)_?KEYS|(?<!TIK)TOKEN|(API|ACCESS|AUTH)_TOKENS|SECRETS?|PASSW(OR)?DS?"
    r"|PASS_?(PHRASE|CODE|WORD)|CREDENTIALS?)\d*(_|$)"
    r"|(^|_)((DB|PG|SSH|SMTP|PROXY|USER|ADMIN|ROOT)?PASS|PW|PSK|PAT|JWT|AUTH|AUTH_HEADER|AUTHORIZATION|BEARER|COOKIES?|CREDS)(_?\d+)?$"
    r"|_PWD$"
)
_ABOUT_A_SECRET = re.compile(r"^(MAX|MIN)_|_(FILE|PATH|DIR|URL|ENV|NAME|FIELD|TYPE|LIMIT|BUDGET|COUNT|LENGTH|TTL)$")
_PARTS = (
    re.compile(r"://[^\s/:]*:(?P<part>[^\s]*?)@(?=[^\s/@]*(?:[\s/]|$))"),
    # A password that is not escaped may hold an @ and then a slash.
    re.compile(r"://[^\s/:]*:(?!\d+/)(?P<part>\S*)@"),
    # Oracle writes user/password@host.
    re.compile(r"^jdbc:oracle:\w+:\w+/(?P<part>\S+)@"),
    # A signed URL.
    re.compile(r"(?i)[?&](?:sig|[\w-]*signature)=(?P<part>[^\s&#]+)"),
    # A token may stand in the place of the user.
    re.compile(r"://(?P<part>[^\s/:@]{16,})[:@]\S*?(?<=@)"),
    # Proxies and Go's database drivers are given without a scheme.
    re.compile(r"^[\w.-]+:(?!//)(?P<part>\S+)@(?:(?:tcp|unix)\(|[\w.-]+:\d+(?:/|$))"),
    re.compile(r"(?i)(?:^|: *)(?:bearer|basic|token) +(?P<part>\S+)$"),
)
# It only looks ahead, since one setting's value may run on over the next setting.
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]+)(?: *=|" *:) *(?=(?:'((?:\\.|[^'\\])*)'|"([^"]*)"|(\S+)))""")
_NEXT_SETTING = re.compile(r"[&;,](?=[\w. -]+=|$)")


def speaks_of_secret(name: str) -> bool:
    """True of API_KEY, dbPassword and SECRET_1, but not of MAX_TOKENS, KEY_FILE or TOKEN_LIMIT."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).upper()
    return bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def secrets_in(value: str) -> set[str]:
    """The parts of a URL, a connection string, a JSON object or a header that are secrets by themselves."""
    parts = {match["part"] for pattern in _PARTS for match in pattern.finditer(value)}
    for setting in _SETTING.finditer(value):
        name, single_quoted, double_quoted, bare = setting.groups("")
        if speaks_of_secret(name) or name.lower() == "pwd":
            # A space ends the value for libpq, and the next setting does for a query or for ODBC.
            cut = _NEXT_SETTING.split(value[setting.end() :])[0][: len(bare)]
            parts |= {re.sub(r"\\(.)", r"\1", single_quoted), double_quoted, bare, cut, unquote_plus(cut)}
    # A password such as "postgres", which is also the URL's scheme or user, is an ordinary word of reports.
    parts = {part for part in parts if not (part.isalpha() and (value.count(part) > 1 or part.lower() == "password"))}
    return (parts | set(map(unquote, parts))) - {""}
