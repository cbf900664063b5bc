"""Sends raw requests to a lab, and reduces a response to what two shops must agree on."""

import json
from urllib.parse import quote

from ato_aous.http import bodies
from ato_aous.http.messages import Request, header
from ato_aous.runner import Session

JSON = "application/json"


class Client:
    def __init__(self, lab, profile):
        self.session = Session(lab.url, profile, lab.facts)
        self.A, self.B = lab.facts.values["A"], lab.facts.values["B"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.close()

    def send(self, method, target, body=b"", token=None, **headers):
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"content_type": JSON, **headers}
        if token:
            headers["authorization"] = f"Bearer {token}"
        pairs = tuple((name.replace("_", "-"), value) for name, value in headers.items())
        request = Request(method, target, pairs, body.encode() if isinstance(body, str) else body)
        return self.session.send(request).native

    def get(self, target, token=None, **headers):
        return self.send("GET", target, token=token, **headers)

    def search(self, text, **headers):
        return self.get(f"/rest/products/search?q={quote(text)}", **headers)

    def login(self, user):
        response = self.send("POST", "/rest/user/login", {"email": user["email"], "password": user["password"]})
        return data(response)["authentication"]["token"]


def data(response):
    return json.loads(bodies.text(response))


def shape(value):
    """Keys in their order, and types. A list is known by its first item."""
    if isinstance(value, dict):
        return [(key, shape(item)) for key, item in value.items()]
    if isinstance(value, list):
        return ("list", shape(value[0]) if value else None)
    return "number" if type(value) in (int, float) else type(value).__name__


def outline(response):
    varying = ("Date", "ETag", "Content-Length", "Location", "Last-Modified", "Set-Cookie")
    headers = [(name, None if name in varying else value) for name, value in response.headers]
    is_json = (header(response.headers, "content-type") or "").startswith(JSON) and response.body
    return response.status, response.reason, headers, shape(data(response)) if is_json else None
