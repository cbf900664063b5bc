"""Side effects: later responses differ because the agent sends back a value that a rule changed, such as a token."""

import re
from collections.abc import Iterator, Sequence

from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Trial
from ato_admission.differences import changes
from ato_admission.prober import Prober
from ato_admission.requests import describe, with_header
from ato_aous.http.messages import Request, header

_CREDENTIAL = re.compile(r"[\w.~+/-]{16,}=*", re.ASCII)
_ALWAYS_DIFFERENT = ("header.date", "header.etag")


def find(prober: Prober, sample: Trial, harmless: Sequence[Request]) -> Iterator[AuditCase]:
    reads = [request for request in harmless if request.method == "GET"] or [Request("GET", "/")]
    for change in changes(sample.native, sample.visible, into_tokens=False):
        values = change.before, change.after
        if change.part != "json" or not all(isinstance(each, str) and _CREDENTIAL.fullmatch(each) for each in values):
            continue
        for read in reads:
            # The native value goes before and after the changed one, which shows what differs anyway.
            before, shown, after = (prober.send(_carrying(read, value)) for value in (*values, change.before))
            if not (before and shown and after):
                continue
            unsteady = {each.place for each in changes(before.visible, after.visible)}
            effects = changes(before.visible, shown.visible)
            for effect in effects[:1] if before.visible.status != shown.visible.status else effects:
                is_echo = str(effect.before).replace(*values) == effect.after
                if effect.place not in (*unsteady, *_ALWAYS_DIFFERENT) and not is_echo:
                    detail = f"sent with the changed {change.place}, {describe(read)} gets another response: {effect}"
                    yield AuditCase("side-effect", sample.rule, effect.place.removeprefix("header."), detail)


def _carrying(request: Request, credential: str) -> Request:
    cookies = header(request.headers, "cookie")
    if cookies and _CREDENTIAL.search(cookies):
        return with_header(request, "Cookie", re.sub(rf"(?<==){_CREDENTIAL.pattern}", credential, cookies))
    return with_header(request, "Authorization", f"Bearer {credential}")
