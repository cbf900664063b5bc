"""Compares one changed response with its peers: the target's own responses of that status on that route."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ato_admission.binding import Trial
from ato_admission.differences import FRAMING, brief, document, header_values
from ato_aous import wire
from ato_aous.http import bodies
from ato_aous.http.messages import Response, header
from ato_aous.http.paths import MISSING
from ato_aous.language.profile import Profile

Tells = Iterator[tuple[str, str]]

_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_ASPECTS_OF_THEIR_OWN = ("content-type", "etag")


def compare(trial: Trial, peers: Sequence[Response], profile: Profile) -> Tells:
    """Each aspect in which no peer is like the changed response, and how they differ."""
    shown = trial.visible
    if shown.reason not in {peer.reason for peer in peers}:
        own = peers[0].reason
        setting = {"": "none", shown.reason.upper(): "upper"}.get(own, json.dumps({shown.status: own}))
        advice = f"set `reason_phrases: {setting}` in the profile"
        yield "reason", f'its reason phrase is "{shown.reason}", and the target\'s is "{own}"; {advice}'
    content_type = header(shown.headers, "content-type")
    alike = [peer for peer in peers if header(peer.headers, "content-type") == content_type]
    if not alike:
        own = f"{header(peers[0].headers, 'content-type')} ({brief(bodies.text(peers[0]))})"
        yield "content-type", f"the changed {shown.status} is {content_type}, and the target's own is {own}"
    yield from _headers(trial, alike or peers)
    yield from _header_order(shown, peers)
    if shown.body:
        yield from _etag(trial, [peer for peer in peers if peer.body], profile)
        yield from _compression(shown, [peer for peer in peers if peer.body])
        if with_body := [peer for peer in alike if peer.body]:
            yield from _body(trial, with_body)


def _headers(trial: Trial, peers: Sequence[Response]) -> Tells:
    shown, native = header_values(trial.visible), header_values(trial.native)
    own = [header_values(peer) for peer in peers]
    for name in {**own[0], **shown}:
        values = {each.get(name) for each in own}
        if name in FRAMING or name == "content-type":
            continue
        if name not in shown and None not in values:
            yield f"header.{name}", f"it lacks {name}, which the target's own {trial.visible.status} has"
        elif name in shown and values == {None}:
            yield f"header.{name}", f"it has {name}, which the target's own {trial.visible.status} lacks"
        # A value that the rule left alone is the target's own, however much it varies.
        elif name not in _ASPECTS_OF_THEIR_OWN and shown.get(name) not in (native.get(name), *values):
            usual = next(filter(None, values), "")
            yield f"header.{name}", f"its {name} is {brief(shown[name])}, and the target's is {brief(usual)}"


def _header_order(shown: Response, peers: Sequence[Response]) -> Tells:
    def shared(one: Response, other: Response) -> list[str]:
        names = header_values(other)
        return [name for name, _ in one.headers if name.lower() in names]

    if all(shared(shown, peer) != shared(peer, shown) for peer in peers):
        ours, theirs = (", ".join(shared(*pair)) for pair in ((shown, peers[0]), (peers[0], shown)))
        yield "header-order", f"its headers run {ours}, and the target's {theirs}; see header_order in the profile"


def _etag(trial: Trial, peers: Sequence[Response], profile: Profile) -> Tells:
    def follows_profile(response: Response) -> bool:
        return header(response.headers, "etag") == wire.etag_of(bodies.content(response) or b"", profile)

    etag, tagged = header(trial.visible.headers, "etag"), [peer for peer in peers if header(peer.headers, "etag")]
    if etag is None or not tagged:
        return
    if etag == header(trial.native.headers, "etag"):
        if bodies.content(trial.native) != bodies.content(trial.visible):
            yield "etag", "it keeps the ETag of the native body"
    elif not any(map(follows_profile, tagged)):
        own = header(tagged[0].headers, "etag")
        yield "etag", f"the target computes its ETag ({own}) in another way than the profile's `etag` says"
    elif not follows_profile(trial.visible):
        yield "etag", f"its ETag {etag} is not the one that the target would compute"


def _compression(shown: Response, peers: Sequence[Response]) -> Tells:
    def size(response: Response) -> int:
        return len(bodies.content(response) or b"")

    packed = header(shown.headers, "content-encoding") is not None
    for peer in peers:
        is_packed = header(peer.headers, "content-encoding") is not None
        if packed != is_packed and (size(peer) >= size(shown) if packed else size(peer) <= size(shown)):
            ours, theirs = ("", "not ") if packed else ("not ", "")
            detail = f"its {size(shown)} bytes are {ours}compressed, and the target's {size(peer)} are {theirs}"
            yield "compression", f"{detail.strip()}; see compression in the profile"
            return


def _body(trial: Trial, peers: Sequence[Response]) -> Tells:
    text, value = bodies.text(trial.visible), document(trial.visible)
    texts = list(dict.fromkeys(bodies.text(peer) for peer in peers))
    documents = [each for each in map(bodies.parse_json, texts) if each is not MISSING]
    if text in texts:
        return
    if documents:
        misfits = ["it is not JSON" if value is MISSING else _misfit(value, each, "json") for each in documents]
        if all(misfits):
            advice = "if the target ever answers in this shape, add such a request to scripts.controls"
            yield "shape", f"{misfits[0]}; {advice}"
            return
        if not any(_spacing(text) <= _spacing(each) or _spacing(text) >= _spacing(each) > set() for each in texts):
            ours, theirs = (each[:30] + "…" + each[-10:] if each[40:] else each for each in (text, texts[0]))
            advice = "see json_separators and json_ending in the profile"
            yield "spacing", f"its JSON is spaced like {ours!r}, and the target's like {theirs!r}; {advice}"
    # A success holds data, which may be anything. A refusal is a fixed sentence.
    if trial.visible.status >= 400 and value not in documents:
        yield "wording", f"it says {brief(text, 100)}, and the target says {brief(texts[0], 100)}"


def _spacing(text: str) -> set[str]:
    """Each colon and comma, with whether a space or a new line follows it."""
    bare = _JSON_STRING.sub('""', text)
    return {*re.findall(r"\s?[:,]\s?", bare), "end" + bare[len(bare.rstrip()) :]}


def _misfit(value: Any, own: Any, place: str) -> str | None:
    """Where the value leaves the shape of the target's own. Null and an empty list fit any."""
    if value is None or own is None:
        return None
    if _kind(value) != _kind(own):
        return f"{place} is {_kind(value)}, and the target's is {_kind(own)}"
    if isinstance(value, dict):
        if list(value) != list(own):
            return f"{place} has the keys {', '.join(value) or '(none)'}, and the target's has {', '.join(own)}"
        return next(filter(None, (_misfit(value[key], own[key], f"{place}.{key}") for key in value)), None)
    if isinstance(value, list) and own:
        for item in value:
            if all(_misfit(item, each, place) for each in own):
                return _misfit(item, own[0], f"{place}[*]")
    return None


def _kind(value: Any) -> str:
    return {dict: "an object", list: "a list", str: "text", bool: "true or false"}.get(type(value), "a number")
