"""Other ways to write a request. Whether the target takes one for the same request is found by sending it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ato_admission import requests
from ato_admission.requests import FORM, input_of, params_of, with_header, with_input, with_params, with_target
from ato_aous.http import bodies, routes
from ato_aous.http.messages import Request, Response, header

Spelling = Callable[[Request], Iterator[Request]]

OTHER_CLIENT = {"Accept": "application/json", "Accept-Encoding": "gzip"}
"""A target may write its errors, and pack its bodies, as the client asks."""

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def letter_case(request: Request) -> Iterator[Request]:
    path = _path(request)
    yield with_target(request, path=path.upper())
    yield with_target(request, path=path.lower())
    # Ids and the like may be matched with regard to case where the rest of the path is not.
    yield with_target(request, path=re.sub(r"^/[^/]*", lambda first: first[0].swapcase(), path))


def value_case(request: Request) -> Iterator[Request]:
    params, fields = params_of(request), input_of(request)
    for name, value in params.items():
        yield with_params(request, {**params, name: value.swapcase()})
    for name, value in fields.items():
        if isinstance(value, str):
            yield with_input(request, {**fields, name: value.swapcase()})
    scheme, _, credentials = (header(request.headers, "authorization") or "").partition(" ")
    if credentials:
        yield with_header(request, "Authorization", f"{scheme.swapcase()} {credentials}")


def trailing_slash(request: Request) -> Iterator[Request]:
    path = _path(request)
    yield with_target(request, path=path.removesuffix("/") if path.endswith("/") else path + "/")


def doubled_slash(request: Request) -> Iterator[Request]:
    head, _, last = _path(request).rpartition("/")
    yield with_target(request, path="/" + _path(request))
    yield with_target(request, path=f"{head}//{last}")


def percent_encoding(request: Request) -> Iterator[Request]:
    segments = _path(request).split("/")
    for index, segment in enumerate(segments):
        if segment and "%" not in segment:
            yield with_target(request, path="/".join([*segments[:index], _percent(segment), *segments[index + 1 :]]))
    if params := params_of(request):
        yield with_target(request, query="&".join(f"{name}={_percent(value)}" for name, value in params.items()))
        yield with_target(request, query=_all_percent(params))
        yield with_target(request, query=requests.encoded(params).replace("%20", "+").replace("%27", "'"))
    if requests.is_form(request):
        yield replace(request, body=_all_percent(input_of(request)).encode())


def json_escapes(request: Request) -> Iterator[Request]:
    def escaped(string: re.Match[str]) -> str:
        units = json.loads(string[0]).encode("utf-16-be", "surrogatepass").hex()
        return '"' + "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4)) + '"'

    if (fields := input_of(request)) and not requests.is_form(request):
        yield replace(with_input(request, fields), body=_JSON_STRING.sub(escaped, json.dumps(fields)).encode())


def json_spacing(request: Request) -> Iterator[Request]:
    if (fields := input_of(request)) and not requests.is_form(request):
        for layout in (
            json.dumps(fields, separators=(",", ":")),
            json.dumps(fields, indent=1, separators=(",", " : ")),
        ):
            yield replace(with_input(request, fields), body=layout.encode())


def form_body(request: Request) -> Iterator[Request]:
    if (fields := input_of(request)) and not requests.is_form(request):
        yield with_input(with_header(request, "Content-Type", FORM), fields)


def json_body(request: Request) -> Iterator[Request]:
    if requests.is_form(request):
        yield with_input(with_header(request, "Content-Type", "application/json"), input_of(request))


def compressed_body(request: Request) -> Iterator[Request]:
    if request.body and header(request.headers, "content-encoding") is None:
        yield replace(with_header(request, "Content-Encoding", "gzip"), body=bodies.compress(request.body, "gzip"))


def leading_zeros(request: Request) -> Iterator[Request]:
    return _numbers(request, "0{}")


def decimal_point(request: Request) -> Iterator[Request]:
    return _numbers(request, "{}.0")


def list_parameter(request: Request) -> Iterator[Request]:
    """A list of one value, which many apps paste into a string as they would the value."""
    params, fields = params_of(request), input_of(request)
    for query in _listed(params):
        yield with_target(request, query=query)
    if requests.is_form(request):
        yield from (replace(request, body=body.encode()) for body in _listed(fields))
    else:
        yield from (with_input(request, {**fields, name: [value]}) for name, value in fields.items())


def extra_parameter(request: Request) -> Iterator[Request]:
    query = routes.split(request.target)[1]
    yield with_target(request, query=f"_=1&{query}".rstrip("&"))
    yield with_target(request, query=f"{query}&_=1".lstrip("&"))


SPELLINGS: dict[str, Spelling] = {
    spelling.__name__.replace("_", "-"): spelling
    for spelling in (
        *(letter_case, value_case, trailing_slash, doubled_slash, percent_encoding, json_escapes, json_spacing),
        *(form_body, json_body, compressed_body, leading_zeros, decimal_point, list_parameter, extra_parameter),
    )
}


def conditional(request: Request, response: Response) -> Iterator[Request]:
    """The request with each validator of its response."""
    for validator, condition in (("etag", "If-None-Match"), ("last-modified", "If-Modified-Since")):
        if value := header(response.headers, validator):
            yield with_header(request, condition, value)


def every_spelling(request: Request, response: Response) -> list[Request]:
    """All the other ways that the audit knows, given what the plain request was answered."""
    found = [respelled for spelling in SPELLINGS.values() for respelled in spelling(request)]
    found.append(requests.with_headers(request, OTHER_CLIENT))
    if request.method == "GET":
        found += [replace(request, method="HEAD"), *conditional(request, response)]
    return [each for each in dict.fromkeys(found) if each != request]


def _listed(fields: dict[str, str]) -> Iterator[str]:
    pairs = [requests.encoded({name: value}) for name, value in fields.items()]
    for index, pair in enumerate(pairs):
        for brackets in ("[]", "%5B%5D", "[0]", "[][]"):
            yield "&".join([*pairs[:index], pair.replace("=", f"{brackets}=", 1), *pairs[index + 1 :]])


def _numbers(request: Request, form: str) -> Iterator[Request]:
    yield requests.with_ids(request, form)
    params = params_of(request)
    for name, value in params.items():
        if value.isdigit():
            yield with_params(request, {**params, name: form.format(value)})


def _path(request: Request) -> str:
    return routes.split(request.target)[0]


def _percent(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode("utf-8", "replace"))


def _all_percent(fields: dict[str, str]) -> str:
    return "&".join(f"{_percent(name)}={_percent(value)}" for name, value in fields.items())
