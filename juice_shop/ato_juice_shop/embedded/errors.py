"""Errors that reach the client, as a page, JSON or text, according to what it accepts."""

import html
from typing import Any

from ato_juice_shop.embedded.wire import HTML, JSON, TEXT, ShopReply, ShopRequest, negotiate, to_json

_KINDS = ("text/html", "application/json", "text/plain")
_PAGE = """<html>
  <head>
    <meta charset='utf-8'>
    <title>{title}</title>
  </head>
  <body>
    <h1>Orchard Stall</h1>
    <h2><em>{status}</em> {title}</h2>
  </body>
</html>
"""


class ShopError(Exception):
    def __init__(self, status: int, title: str, details: dict[str, Any]) -> None:
        self.status = status
        self.title = title
        self.details = details

    def reply(self, request: ShopRequest) -> ShopReply:
        accepted = request.headers.get("accept", "*/*")
        # Among equal weights, the type that the client names first wins.
        kind = negotiate(accepted, sorted(_KINDS, key=lambda kind: f"{accepted} {' '.join(_KINDS)}".index(kind)))
        if kind == "application/json":
            content_type, body = JSON, to_json({"error": self.details}, indent=2)
        elif kind == "text/html":
            title = html.escape(self.title).replace("&#x27;", "&#39;")
            content_type, body = HTML, _PAGE.format(title=title, status=self.status).encode(errors="replace")
        else:
            content_type, body = TEXT, self.title.encode(errors="replace")
        return ShopReply(self.status, (("Content-Type", content_type),), body)


def failure(message: str, *, kind: str = "Error", status: int = 500) -> ShopError:
    title = f"{kind}: {message}"
    return ShopError(status, title, {"message": message, "stack": title})


def unauthorized(message: str, code: str) -> ShopError:
    details = {"message": message, "name": "UnauthorizedError", "code": code, "status": 401}
    return ShopError(401, f"UnauthorizedError: {message}", details | {"inner": {"message": message}})
