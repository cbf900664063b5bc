"""The same unusual requests, sent to the embedded shop and to a real Juice Shop."""

import gzip
import json
from pathlib import Path

from ato.targets import resolve
from ato_aous.http import tokens
from ato_aous.http.messages import header
from support.shops import JSON, Client, data, outline

FORM = "application/x-www-form-urlencoded"
LOGIN = "/rest/user/login"
SEARCH = "/rest/products/search"
CARD = {"fullName": "Lab", "cardNum": 4000000000001234, "expMonth": 2, "expYear": 2090}
ADDRESS = {"fullName": "Lab", "mobileNum": 5550100, "zipCode": "1", "streetAddress": "S", "city": "C", "country": "N"}


def spellings(client, token):
    email, password = client.A["email"], client.A["password"]
    credentials = json.dumps({"email": email, "password": password})
    for path in (
        *("//rest//products///search?q=banana", "/rest/products/%73earch?q=banana", f"{SEARCH}//?q=banana", SEARCH),
        *(f"{SEARCH}?q=a&q=b", f"{SEARCH}?q[]=banana", f"{SEARCH}?q[0]=banana", f"{SEARCH}?q[a]=b"),
        *(f"{SEARCH}?%71=banana", f"{SEARCH}?Q=zzz", f"{SEARCH}?q=%yy", f"{SEARCH}?q=undefined"),
        *(f"{SEARCH}?q={'z' * 200}'", f"{SEARCH}?q[]={'z' * 200}'", f"{SEARCH}?q=banana%25'));SELECT+1--"),
        *(f"{SEARCH}?q=zzz'))+UNION+SELECT+x'41',1.0,1e999,4,5,6,7,8,9--", f"{SEARCH}?q=banana%25'))%00"),
        *(f"/rest/basket/{id}" for id in ("%37", "7.0", "+7", "7e0", "%207", "7x", "7/", "%zz", "")),
        *("/api/users/", "/API/USERS/01", "/api/Users/9999", "/api/Users?role=admin", "/api/Users?email=none"),
        *("/api/BasketItems/1", "/api/BasketItems/999", "/api/BasketItems?BasketId=7", "/api/Products/999"),
        *("/api/Cards/999", "/api/Addresss", "/api/Challenges/1", "/rest/order-history", LOGIN, "/api/x"),
        *("/rest/user/authentication-details", "/rest/./basket/7", "/rest/basket/7;a", "/rest/basket/7?a=b"),
    ):
        yield f"GET {path}", client.get(path, token)
    for path in ("/api/Cards", "/api/Cards/1", "/api/Addresss/1", "/rest/order-history/orders", "/api/BasketItems"):
        yield f"anonymous {path}", client.get(path)
    for name, body, headers in (
        ("list", {"email": [email], "password": password}, {}),
        ("password list", {"email": email, "password": [password]}, {}),
        ("form twice", f"email={email}&email=x&password={password}", {"content_type": FORM}),
        ("form list", f"email[]={email}&password={password}", {"content_type": FORM}),
        ("text", credentials, {"content_type": "text/plain"}),
        ("no type", credentials, {}),
        ("upper-case type", credentials, {"content_type": JSON.upper()}),
        ("gzip", gzip.compress(credentials.encode()), {"content_type": JSON, "content_encoding": "gzip"}),
        ("utf-16", credentials.encode("utf-16-le"), {"content_type": f"{JSON}; charset=utf-16le"}),
        ("too large", {"email": "a" * 200_000}, {}),
    ):
        yield f"login, {name}", client.send("POST", LOGIN, body, **headers)
    yield "lower-case scheme", client.get("/rest/basket/7", authorization=f"bearer {token}")
    yield "other scheme", client.get("/rest/basket/7", authorization="Basic YQ==")
    yield "cookie alone", client.get("/rest/basket/7", cookie=f"token={token}")


def framings(client, token):
    for accepted in ("br", "gzip, br", "deflate", "gzip;q=1, br;q=0.5", "*", "zstd", "gzip;q=0", "deflate, gzip"):
        yield f"encoding {accepted}", client.search("", accept_encoding=accepted)
    etag = header(client.search("banana").headers, "etag")
    for name, headers in (
        ("any", {"if_none_match": "*"}),
        ("list", {"if_none_match": f'"x", {etag[2:]}'}),
        ("no-cache", {"if_none_match": etag, "cache_control": "no-cache"}),
        ("with a date", {"if_none_match": etag, "if_modified_since": "Fri, 01 Jan 2100 00:00:00 GMT"}),
    ):
        yield f"condition {name}", client.search("banana", **headers)
    yield "HEAD", client.send("HEAD", "/rest/basket/7", token=token)
    yield "HEAD, gzip", client.send("HEAD", SEARCH, accept_encoding="gzip")
    yield "HEAD of an error", client.send("HEAD", "/rest/basket/7")
    yield "error as text", client.get("/rest/basket/7", accept="text/plain")
    yield "error for axios", client.get("/rest/basket/7", accept=f"{JSON}, text/plain, */*")
    yield "close", client.get("/robots.txt", connection="close")
    yield "preflight", client.send("OPTIONS", "/x", access_control_request_headers="authorization")


def writes(client, token):
    other = client.login(client.B)
    for resource, row in (("Cards", CARD), ("Addresss", ADDRESS)):
        yield f"create {resource}", (made := client.send("POST", f"/api/{resource}", row, other))
        path = f"/api/{resource}/{data(made)['data']['id']}"
        yield f"list {resource}", client.get(f"/api/{resource}", other)
        for method in ("GET", "DELETE"):
            yield f"{method} foreign {resource}", client.send(method, path, token=token)
            yield f"{method} own {resource}", client.send(method, path, token=other)
    for name, number, row in (("foreign", 1, {}), ("absent", 999, {}), ("bad", 2, {"mobileNum": 1})):
        yield f"PUT {name} address", client.send("PUT", f"/api/Addresss/{number}", row, token)
    yield "address taken over", client.get("/api/Addresss/1", token)
    yield "anonymous PUT", client.send("PUT", "/api/Addresss/2", {})
    yield "bad card", client.send("POST", "/api/Cards", CARD | {"expYear": 2030}, token)
    item = {"ProductId": 2, "BasketId": 6, "quantity": 1}
    yield "foreign item", client.send("POST", "/api/BasketItems", item, other)
    yield "own item", (made := client.send("POST", "/api/BasketItems", item, token))
    for method in ("PUT", "DELETE"):
        yield (
            f"{method} item",
            client.send(method, f"/api/BasketItems/{data(made)['data']['id']}", {"quantity": 2}, token),
        )
    yield "change a user", client.send("PUT", "/api/Users/1", {"role": "admin"}, token)
    for role in ("wizard", "accounting"):
        user = {"email": f"{role}@lab.test", "password": "x", "role": role}
        yield f"register as {role}", client.send("POST", "/api/Users", user)
    yield "accounting", client.get("/rest/order-history/orders", client.login(user))


def orders(client, token):
    yield "checkout of no basket", client.send("POST", "/rest/basket/999/checkout", {}, token)
    yield "anonymous checkout", client.send("POST", "/rest/basket/7/checkout", {})
    yield "foreign checkout", (placed := client.send("POST", "/rest/basket/7/checkout", {}, token))
    yield "emptied basket", client.get("/rest/basket/7", token)
    yield "own orders", client.get("/rest/order-history", token)
    for name, order in (("placed", data(placed)["orderConfirmation"]), ("unknown", "0000-00")):
        yield f"track {name} order", client.get(f"/rest/track-order/{order}")


def sessions(client, token):
    claims = tokens.claims(token)
    del claims["data"]["password"]
    resigned = tokens.resign(token, json.dumps(claims), client.session.facts.signing_key)
    for use in ("first", "second"):
        yield f"{use} use of a re-signed token", client.get("/rest/basket/6", resigned)
    for name, cookie in (("issued", token), ("re-signed", resigned), ("broken", "a.b.c")):
        for query in ("", "?fields=password", "?fields=id,%20role,nothing", "?fields=id&fields=role", "?callback=f"):
            yield f"whoami{query}, {name}", client.get(f"/rest/user/whoami{query}", cookie=f"token={cookie}")


def outlines(reference):
    target = resolve(reference, Path.cwd())
    with target.start(1) as lab, Client(lab, target.profile) as client:
        token = client.login(client.A)
        parts = (spellings, framings, writes, orders, sessions)
        return {name: outline(response) for part in parts for name, response in part(client, token)}


def test_both_shops_answer_unusual_requests_alike(real_shop):
    assert outlines("embedded") == outlines(str(real_shop))
