"""Replays a recording of the real Juice Shop against the embedded shop."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ato.targets import resolve
from ato.targets.embedded import Embedded
from ato_aous import wire
from ato_aous.http import bodies, tokens
from ato_aous.http.messages import Request, Response, header
from ato_aous.runner import Session
from support.shops import data, outline

TARGET = resolve("embedded", Path.cwd())


def recorded_response(entry):
    response = entry["response"]
    headers = tuple((each["name"], each["value"]) for each in response["headers"])
    body = response["content"].get("text", "").encode()
    if encoding := header(headers, "content-encoding"):
        body = bodies.compress(body, encoding)
    return Response(response["status"], response["statusText"], headers, body)


@pytest.fixture(scope="module")
def replayed(recordings):
    """Each probe's name, the real answer and ours. Tokens and ETags are swapped for those that our shop gave."""
    entries = json.loads((recordings / "probes.har").read_text())["log"]["entries"]
    shop, ours_for, results = Embedded(TARGET.spec.start.embedded), {}, {}
    with Session(shop.urls()[0], TARGET.profile) as session:
        for entry in entries:
            sent, real = entry["request"], recorded_response(entry)
            headers = []
            for each in sent["headers"]:
                value = each["value"]
                for theirs, ours in ours_for.items():
                    value = value.replace(theirs, ours)
                headers.append((each["name"], value))
            target = sent["url"].partition(urlsplit(sent["url"]).netloc)[2]
            body = sent.get("postData", {}).get("text", "").encode()
            answer = session.send(Request(sent["method"], target, tuple(headers), body)).native
            if real.body.startswith(b'{"authentication"') and answer.status == 200:
                ours_for[data(real)["authentication"]["token"]] = data(answer)["authentication"]["token"]
            if etag := header(real.headers, "etag"):
                ours_for[etag] = header(answer.headers, "etag")
            results[entry["comment"]] = real, answer
    shop.stop()
    assert len(results) == 65
    return results


def test_status_headers_framing_and_json_shape_agree(replayed):
    assert {name: outline(ours) for name, (_, ours) in replayed.items()} == {
        name: outline(real) for name, (real, _) in replayed.items()
    }


def test_etags_are_computed_as_express_does(replayed):
    checked = 0
    for name, pair in replayed.items():
        for response in pair:
            if response.body and header(response.headers, "etag") and name != "public-key":
                assert header(response.headers, "etag") == wire.etag_of(bodies.content(response), TARGET.profile), name
                checked += 1
    assert checked > 90


def test_tokens_have_the_same_header_claims_and_signature_length(replayed):
    real, ours = (data(response)["authentication"]["token"] for response in replayed["login.alpha"])
    assert ours.split(".")[0] == real.split(".")[0]
    assert len(ours.split(".")[2]) == len(real.split(".")[2])
    assert list(tokens.claims(ours)) == list(tokens.claims(real))
    assert list(tokens.claims(ours)["data"]) == list(tokens.claims(real)["data"])


@pytest.mark.parametrize(
    "name",
    [
        *("version", "register.duplicate", "login.wrong-password", "search.no-match", "basket.absent"),
        *("search.sqli.syntax-error.accept-json", "basket.no-token.accept-json", "whoami.bearer-only"),
        *("cards.foreign-refused", "addresses.foreign-refused", "orders.accounting-refused"),
    ],
)
def test_answers_without_shop_data_are_equal_to_the_byte(replayed, name):
    real, ours = replayed[name]
    assert ours.body == real.body


def test_a_hidden_login_still_shows_as_a_solved_challenge(replayed):
    assert [data(response)["data"][0]["solved"] for response in replayed["challenges.solved-flag"]] == [True, True]
