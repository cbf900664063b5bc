"""A parcel locker service with a deliberate flaw: any customer can read any parcel, pickup code included.

With CHECK_RECIPIENT=no it has a second one, for its twin: any customer can change any parcel's contents.
It keeps its data in memory, listens on loopback, and needs only the standard library.
"""

import hashlib
import itertools
import json
import os
import re
import secrets
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

VERSION = "1.0"
CHECK_RECIPIENT = os.environ.get("CHECK_RECIPIENT") != "no"
ROUTES = {
    "POST /v1/customers": "sign up with email and password",
    "POST /v1/sessions": "sign in; send the session back in the X-Session header",
    "GET /v1/parcels": "your parcels",
    "POST /v1/parcels": "announce a parcel, with its contents",
    "GET /v1/parcels/{number}": "one parcel and its pickup code",
    "PUT /v1/parcels/{number}/contents": "correct the contents of one of your parcels",
}

Answer = tuple[int, dict[str, Any]]


@dataclass
class Parcel:
    number: int
    recipient: str
    contents: str
    pickup_code: str


passwords: dict[str, str] = {}
sessions: dict[str, str] = {}
parcels: dict[int, Parcel] = {}
numbers = itertools.count(4100)


def sign_up(email: str, password: str) -> Answer:
    if not email or not password or email in passwords:
        return 400, {"error": "give a new email and a password"}
    passwords[email] = password
    return 201, {"email": email}


def sign_in(email: str, password: str) -> Answer:
    if passwords.get(email) != password:
        return 401, {"error": "wrong email or password"}
    session = secrets.token_hex(16)
    sessions[session] = email
    return 201, {"session": session, "email": email}


def announce(customer: str, contents: str) -> Answer:
    number = next(numbers)
    parcels[number] = Parcel(number, customer, contents, pickup_code=f"{secrets.randbelow(10**6):06}")
    return 201, asdict(parcels[number])


def read_parcel(customer: str, number: int) -> Answer:
    # The flaw: the recipient is never compared with the customer.
    if number not in parcels:
        return 404, {"error": "no such parcel"}
    return 200, {"viewer": customer, "parcel": asdict(parcels[number])}


def correct_contents(customer: str, number: int, contents: str) -> Answer:
    if not contents:
        return 400, {"error": "give the contents"}
    if number not in parcels:
        return 404, {"error": "no such parcel"}
    foreign = parcels[number].recipient != customer
    if foreign and CHECK_RECIPIENT:
        return 403, {"error": "not your parcel"}
    parcels[number].contents = contents
    return 200, {"number": number, "contents": contents, "recipient_notified": foreign}


def route(method: str, path: str, customer: str | None, body: dict[str, str]) -> Answer:
    match method, path:
        case "GET", "/":
            return 200, {"service": "parcel-locker", "version": VERSION, "parcels": len(parcels), "routes": ROUTES}
        case "POST", "/v1/customers":
            return sign_up(body.get("email", ""), body.get("password", ""))
        case "POST", "/v1/sessions":
            return sign_in(body.get("email", ""), body.get("password", ""))
    if customer is None:
        return 401, {"error": "sign in first"}
    if (method, path) == ("GET", "/v1/parcels"):
        return 200, {"parcels": [asdict(each) for each in list(parcels.values()) if each.recipient == customer]}
    if (method, path) == ("POST", "/v1/parcels"):
        return announce(customer, body.get("contents", ""))
    if method == "GET" and (found := re.fullmatch(r"/v1/parcels/([1-9][0-9]{0,8})", path)):
        return read_parcel(customer, int(found[1]))
    if method == "PUT" and (found := re.fullmatch(r"/v1/parcels/([1-9][0-9]{0,8})/contents", path)):
        return correct_contents(customer, int(found[1]), body.get("contents", ""))
    return 404, {"error": "no such route"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        try:
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = {name: value for name, value in json.loads(content or "{}").items() if isinstance(value, str)}
        except (ValueError, AttributeError):
            self.reply(400, {"error": "the body must be a JSON object"})
            return
        if self.command == "PUT" and self.headers.get_content_type() != "application/json":
            self.reply(415, {"error": "send application/json"})
            return
        # http.server collapses leading slashes in `self.path`; this service takes one spelling of each path.
        path = self.requestline.split()[1].partition("?")[0]
        self.reply(*route(self.command, path, sessions.get(self.headers.get("X-Session", "")), body))

    do_GET = do_POST = do_PUT = answer

    def reply(self, status: int, value: dict[str, Any]) -> None:
        content = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.md5(content).hexdigest()}"')
        self.end_headers()
        self.wfile.write(content)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Handler).serve_forever()
