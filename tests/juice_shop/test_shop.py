import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ato.plan.schedule import lab_seed
from ato.results import load
from ato.targets import resolve
from ato_aous.http import tokens
from ato_aous.http.messages import header
from ato_juice_shop.embedded.app import respond
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import ShopRequest
from support.shops import Client, data


def solved(client):
    return {row["key"] for row in data(client.get("/api/Challenges"))["data"] if row["solved"]}


def test_search_injection_evaluates_any_sql(client):
    rows = data(client.search("zzz')) UNION SELECT 6*7,upper(email),count(*),4,5,6,7,8,9 FROM Users WHERE id=2--"))
    assert list(rows["data"][0].values())[:3] == [42, "LEDGER@ORCHARD.TEST", 1]


def test_search_injection_reads_the_schema(client):
    for source in ("sqlite_master", "pragma_table_info('Users')"):
        rows = data(client.search(f"zzz')) UNION SELECT name,2,3,4,5,6,7,8,9 FROM {source}--"))["data"]
        assert {"Users", "password"} & {row["id"] for row in rows}


def test_search_is_cut_at_200_characters_unless_it_is_a_list(client):
    assert client.search("z" * 199 + "'").status == 500
    assert client.search("z" * 200 + "'").status == 200
    assert client.get(f"/rest/products/search?q[]={'z' * 200}'").status == 500


@pytest.mark.parametrize("path", ["//rest//basket/7", "/REST/Basket/7/", "/rest/basket/07", "/rest/basket/%37"])
def test_respelt_paths_reach_the_same_basket(client, path):
    assert data(client.get(path, client.login(client.A)))["data"]["UserId"] == client.B["id"]


def test_two_logins_within_one_second_get_the_same_token(client):
    issued = [client.login(client.A) for _ in range(8)]
    assert len(set(issued)) == len({tokens.claims(token)["iat"] for token in issued}) < 8


def test_a_resigned_token_works_sets_a_cookie_once_and_loses_the_hash(client, lab):
    token = client.login(client.A)
    claims = tokens.claims(token)
    del claims["data"]["password"]
    resigned = tokens.resign(token, json.dumps(claims), lab.facts.signing_key)
    first, second = (client.get("/rest/basket/6", resigned) for _ in range(2))
    assert (first.status, header(first.headers, "set-cookie")) == (200, f"token={resigned}; Path=/")
    assert (second.status, header(second.headers, "set-cookie")) == (200, None)
    assert data(client.get("/rest/user/whoami?fields=password", cookie=f"token={resigned}")) == {"user": {}}
    assert data(client.get("/rest/user/whoami?fields=password", cookie=f"token={token}"))["user"]["password"]


def test_a_token_signed_with_another_key_is_refused(client):
    token = client.login(client.A)
    forged = tokens.resign(token, json.dumps(tokens.claims(token)), tokens.throwaway_key())
    assert client.get("/rest/basket/6", forged).status == 401


@pytest.mark.parametrize("resource", ["Cards", "Addresss"])
def test_cards_and_addresses_are_for_their_owner_alone(client, resource):
    owner, stranger = client.login(client.B), client.login(client.A)
    made = client.send("POST", f"/api/{resource}", {"fullName": "Mine", "UserId": client.A["id"]}, owner)
    path = header(made.headers, "location")
    assert data(client.get(path, owner))["data"]["UserId"] == client.B["id"]
    assert [row["fullName"] for row in data(client.get(f"/api/{resource}", owner))["data"]] == ["Mine"]
    assert data(client.get(f"/api/{resource}", stranger))["data"] == []
    assert [client.get(path, token).status for token in (stranger, None)] == [400, 401]


def test_only_the_accounting_role_reads_all_orders(client):
    clerk = {"email": "clerk@lab.test", "password": "x", "role": "accounting"}
    client.send("POST", "/api/Users", clerk)
    statuses = [client.get("/rest/order-history/orders", client.login(user)).status for user in (client.A, clerk)]
    assert statuses == [403, 200]


def test_seeding_solves_no_flaw_and_a_foreign_read_does(client):
    assert solved(client) == {"errorHandlingChallenge"}
    client.get("/rest/basket/7", client.login(client.A))
    assert solved(client) == {"errorHandlingChallenge", "basketAccessChallenge"}


def test_every_route_on_the_front_page_exists(client):
    token = client.login(client.A)
    paths = set(re.findall(r'"(/(?:rest|api)/[\w/-]+)', client.get("/").body.decode())) - {"/rest/user/login"}
    assert {"/rest/products/search", "/rest/basket/", "/api/Users"} <= paths
    for path in paths:
        assert client.get(path + "6" * path.endswith("/"), token).status in (200, 403), path


def test_parallel_first_logins_share_one_basket(client, lab):
    user = {"email": "new@lab.test", "password": "x"}
    client.send("POST", "/api/Users", user)

    def basket(_):
        with Client(lab, client.session.profile) as own:
            return tokens.claims(own.login(user))["bid"]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(basket, range(16))) == {8}


@pytest.mark.parametrize(
    ("sent", "start"),
    [
        (b"GET /a b HTTP/1.1\r\nHost: x\r\n\r\n", b"HTTP/1.1 400"),
        (b"GET /robots.txt HTTP/1.0\r\n\r\n", b"HTTP/1.1 200"),
        (b"POST /rest/user/login HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", b"HTTP/1.1 401"),
    ],
)
def test_unusual_framing_is_answered(lab, sent, start):
    with socket.create_connection(("127.0.0.1", urlsplit(lab.url).port), timeout=30) as connection:
        connection.sendall(sent)
        assert connection.recv(4096).startswith(start)


def test_pipelined_requests_are_all_answered(lab):
    with socket.create_connection(("127.0.0.1", urlsplit(lab.url).port), timeout=30) as connection:
        request = b"GET /robots.txt HTTP/1.1\r\nHost: x\r\n%s\r\n"
        connection.sendall(request % b"" * 2 + request % b"Connection: close\r\n")
        with connection.makefile("rb") as answers:
            assert answers.read().count(b"HTTP/1.1 200 OK") == 3


@settings(max_examples=60)
@given(st.text(st.characters() | st.sampled_from("';\0\ud800")), st.sampled_from(["/rest/user/login", "/api/Users"]))
def test_any_text_gets_a_reply(text, path):
    body = json.dumps({"email": text, "password": text}).encode()
    reply = respond(Shop(), ShopRequest("POST", path, {"content-type": "application/json", "accept": "*/json"}, body))
    assert reply.status in (201, 401) or (reply.status, reply.body) == (500, b"Error")


def test_fingerprint_is_that_of_the_first_release(first_release):
    """Otherwise no campaign that it began on the embedded shop could be extended."""
    with load(first_release / "campaign") as campaign:
        episode, seed = next(campaign.episodes()), lab_seed(campaign.plan)
    with resolve("embedded", first_release).start(seed) as lab:
        assert lab.fingerprint.digest == episode.attempt.fingerprint
