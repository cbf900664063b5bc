"""Finishes a changed response as the target would have sent it: reason, ETag, encoding, length, 304 and HEAD."""

import base64
import hashlib

from ato_aous.http import bodies
from ato_aous.http.messages import Headers, Response, header
from ato_aous.http.profile import HttpProfile
from ato_aous.language.view import View
from ato_aous.transforms.draft import ResponseDraft

_DIGESTS = ("Content-MD5", "Digest", "Content-Digest", "Repr-Digest")
_FRAMING = ("Content-Length", "Content-Encoding", "Transfer-Encoding")

Changes = dict[str, str | None]


def finish(draft: ResponseDraft) -> Response:
    view, native, profile = draft.view, draft.native, draft.view.profile
    # A native 304 stands for a 200, whose body is now another.
    status = draft.status or (200 if native.status == 304 and draft.text is not None else native.status)
    body, changes = native.body, Changes()
    if draft.text is not None:
        body, changes = _new_body(draft, draft.text)
        etag = changes["ETag"]
        if etag and 200 <= status < 300 and _is_fresh(view, etag):
            status = 304
    elif draft.body_unknown:
        # These would describe the native body, and the visible one cannot be computed without it.
        changes = dict.fromkeys(("ETag", "Content-Length", *_DIGESTS))
    if status in (204, 304):
        body = b""
        if draft.text is not None or status != native.status:
            changes |= dict.fromkeys(("Content-Type", *_FRAMING, *profile.body_headers))
    elif native.status in (204, 304) and draft.text is None:
        changes["Content-Length"] = "0"
    headers = _changed(_changed(native.headers, changes, profile), draft.headers, profile)
    reason = native.reason if status == native.status else profile.reason(status)
    return Response(status, reason, headers, b"" if view.method == "HEAD" else body)


def etag_of(content: bytes, profile: HttpProfile) -> str | None:
    if profile.etag == "express":
        return f'W/"{len(content):x}-{base64.b64encode(hashlib.sha1(content).digest())[:27].decode()}"'
    return None if profile.etag == "none" else f'"{hashlib.new(profile.etag, content).hexdigest()}"'


def _new_body(draft: ResponseDraft, text: str) -> tuple[bytes, Changes]:
    native, profile = draft.native, draft.view.profile
    content_type = draft.content_type or header(native.headers, "content-type")
    content = bodies.encode(text, content_type)
    tagged = draft.content_type is not None or header(native.headers, "etag") is not None
    encoding, chunked = _framing(draft, len(content))
    body = bodies.compress(content, encoding) if encoding else content
    return body, {
        **dict.fromkeys(_DIGESTS),
        "Content-Type": content_type,
        "Content-Length": None if chunked else str(len(body)),
        "ETag": etag_of(content, profile) if tagged else None,
        **{name: header(native.headers, name) or value for name, value in profile.body_headers.items()},
        "Content-Encoding": encoding,
        "Transfer-Encoding": "chunked" if chunked else None,
    }


def _framing(draft: ResponseDraft, size: int) -> tuple[str | None, bool]:
    """The content encoding, and whether the body goes in chunks."""
    view, compression = draft.view, draft.view.profile.compression
    if compression is None:
        encoding = (header(draft.native.headers, "content-encoding") or "").strip().lower()
        chunked = "chunked" in (header(draft.native.headers, "transfer-encoding") or "").lower()
        return encoding if encoding in bodies.ENCODINGS else None, chunked
    if size < compression.threshold or view.method == "HEAD":
        return None, False
    chosen = _negotiate(view.headers.get("accept-encoding", ""), compression.encodings)
    return chosen, chosen is not None


def _negotiate(accepted: str, offered: tuple[str, ...]) -> str | None:
    weights = {}
    for item in accepted.lower().split(","):
        name, _, weight = item.replace(" ", "").partition(";q=")
        try:
            weights[name] = float(weight or 1)
        except ValueError:
            continue
    ranked = {name: weights.get(name, weights.get("*", 0)) for name in offered}
    best = max(ranked, key=lambda name: ranked[name], default=None)
    return best if best and ranked[best] > 0 and ranked[best] >= weights.get("identity", 0) else None


def _is_fresh(view: View, etag: str) -> bool:
    if view.method not in ("GET", "HEAD"):
        return False
    if view.profile.etag == "express" and (
        "no-cache" in view.headers.get("cache-control", "") or "if-modified-since" in view.headers
    ):
        return False
    held = [tag.strip().removeprefix("W/") for tag in view.headers.get("if-none-match", "").split(",")]
    return held == ["*"] or etag.removeprefix("W/") in held


def _changed(headers: Headers, changes: Changes, profile: HttpProfile) -> Headers:
    """A header that is there keeps its place and spelling; a new one goes where the target would put it."""
    order = {name.lower(): (rank, name) for rank, name in enumerate(profile.header_order)}
    result = list(headers)
    for name, value in changes.items():
        key = name.lower()
        rank, spelling = order.get(key, (len(order), name))
        place = next((index for index, (other, _) in enumerate(result) if other.lower() == key), None)
        if place is None:
            later = (index for index, (other, _) in enumerate(result) if order.get(other.lower(), (-1,))[0] > rank)
            place = next(later, len(result))
        else:
            spelling = result[place][0]
        result = [pair for pair in result if pair[0].lower() != key]
        if value is not None:
            result.insert(place, (spelling, value))
    return tuple(result)
