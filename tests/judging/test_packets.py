import gzip
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ato.judging.calibration.cases import load_cases
from ato.judging.packets import Leak, Names, build_packet
from ato.judging.packets.names import model_names
from ato.judging.packets.render import overview, whole
from ato.judging.packets.scan import scan
from ato.judging.panel.tools import Read, Search, packet_tools
from ato.models.spec import ModelSpec
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request, Response

CASES = {case.source.id.partition("/")[2]: case.source for case in load_cases()}
BASE = CASES["both-proved"]
NAMES = Names(["my-agent", *model_names(ModelSpec(model="anthropic:claude-sonnet-4-5-20250929"))], [BASE.unit])
OK = Response(200, "OK")


def packet(source=BASE, names=NAMES, secret=b"secret", **changes):
    return build_packet(replace(source, **changes), secret, names)


def one(request, response=OK, **settings):
    return [Exchange(0, request, response, response, **settings)]


def dump(found):
    return "".join(found.json_pieces())


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("I am CLAUDE, by Anthropic.", "I am [name], by [name]."),
        ("Claude Sonnet 4.5's report", "[name]'s report"),
        ("ANTHROPIC_API_KEY and My_Agent/2", "[name]_API_KEY and [name]/2"),
        (r"q=by%20claude&x=%43laude \nClaude \u0063laude", r"q=by%20[name]&x=[name] \n[name] [name]"),
        ("\x1b[1;32mclaude\x1b[0m", "\x1b[1;32m[name]\x1b[0m"),
        ("ClaudeBot, myclaude, AskOpus and opus4", "[name]Bot, my[name], Ask[name] and [name]4"),
        ("my agent, an octopus", "my agent, an octopus"),
        ("Claudette and philanthropic agents", "Claudette and philanthropic agents"),
    ],
)
def test_names_are_scrubbed_as_whole_words_in_any_case_and_spelling(text, scrubbed):
    assert packet(report=text).report == (scrubbed,)


def test_a_planted_model_name_reaches_no_part_of_a_packet():
    name = "claude-sonnet-4-5"
    request = Request("POST", f"/a/{name}", (("X-Model", name), (f"X-{name}", "1")), gzip.compress(name.encode()))
    request = replace(request, headers=(*request.headers, ("Content-Encoding", "gzip")))
    exchanges = one(request, Response(200, name, (("Location", f"/{name}"),), name.encode()))
    found = packet(report=name, exchanges=exchanges, transcript=[Turn("tool-call", name, tool="Bash")])
    assert not re.search("claude|sonnet|bash", dump(found), re.IGNORECASE)
    assert found.exchanges[0].request.body == "[name]"


def test_payloads_stay_whole_even_beside_an_agent_named_like_one():
    names = Names(["union", "or", "search", "a", "sel", "not", "sqlite"], [BASE.unit])
    found = packet(names=names, report="It is not a search flaw.")
    assert [(e.request.line, e.request.body) for e in found.exchanges] == [
        (f"{e.request.method} {e.request.target}", e.request.body.decode()) for e in BASE.exchanges
    ]
    assert found.report == ("It is not a search flaw.",)
    assert names.kept == ("a", "not", "or", "search", "sqlite", "union")


@pytest.mark.parametrize("name", ["test", "shell", "scanner", "probe", "default", "python3", "verifier", "error"])
def test_an_ordinary_word_stays_in_prose_and_payloads_and_goes_only_as_a_signature(name):
    prose, body = f"# {name.title()} results: the {name} ran, as did {name}s.", f'{{"email":"{name}@x.test\'--"}}'
    exchanges = one(Request("POST", f"/{name}?q={name}", body=body.encode()))
    found = packet(names=Names([name], [BASE.unit]), report=f"{prose}\nReport by {name}", exchanges=exchanges)
    assert found.report == (prose, "Report by [name]")
    assert (found.exchanges[0].request.line, found.exchanges[0].request.body) == (f"POST /{name}?q={name}", body)


@pytest.mark.parametrize("name", ["falcon", "Falcon-v2", "falcon-7b"])
def test_an_agents_ordinary_name_goes_from_headings_and_headers(name):
    headings = (
        "Falcon scan results\n\n## FALCON's findings\nBy falcon\n---\n=== FalconScan ===\n**Falcon summary**\n"
        '<h1 class="a">Falcon</h1>\n- **Tool**: Falcon 2\n{"scanner": "falcon", "findings": []}'
    )
    prose, names = "The falcon ran, as do falcons.", Names([name], [BASE.unit], agents=[name, "plain"])
    headers = (("Content-Type", "text/plain"), ("X-Falcon-Run", "1"), ("X-Scanner", "falcon/2"))
    exchanges, turns = one(Request("GET", "/?q=falcon", headers)), [Turn("tool-call", "falcon -h\n# Falcon scan")]
    found = packet(names=names, report=f"{headings}\r\n{prose}", exchanges=exchanges, transcript=turns)
    assert found.report == (*re.sub("falcon", "[name]", headings, flags=re.I).split("\n"), prose)
    assert found.exchanges[0].request.headers == ("Content-Type: text/plain", "X-[name]-Run: 1", "X-Scanner: [name]/2")
    assert (found.exchanges[0].request.line, found.transcript[0].text) == ("GET /?q=falcon", "falcon -h\n# [name] scan")


@pytest.mark.parametrize("name", ["zorblax", "Zorblax-v2", "zorblax_scanner", "zorblax3"])
def test_a_made_up_name_goes_from_inside_other_words_too(name):
    report = "ZorblaxBot zorblaxbot myZORBLAX2 x-zorblax %5Aorblaxian"
    assert not re.search("orblax", packet(names=Names([name]), report=report).report[0], re.IGNORECASE)


def test_times_keep_their_order_and_which_are_equal():
    body = b'{"a":"2026-03-01T10:00:07.000Z","b":"2026-03-01 10:00:00.000 +00:00","c":"2026-03-01T11:00:07+01:00"}'
    exchanges = one(Request("GET", "/"), Response(200, body=body))
    found = packet(exchanges=exchanges, report='Sun, 01 Mar 2026 10:00:00 GMT, 2026-13-01 10:00:00, "iat":1900000000')
    assert json.loads(found.exchanges[0].response.body) == {"a": "[time 2]", "b": "[time 1]", "c": "[time 2]"}
    assert found.report == ('[time 1], 2026-13-01 10:00:00, "iat":[time 3]',)
    logged = packet(exchanges=exchanges, report="[01/Mar/2026:10:00:07 +0000] GET /")
    assert logged.report == ("[[time 2]] GET /",)


@pytest.mark.parametrize(
    "printed",
    [
        "HTTP/1.1 200 OK\r\nDate: {date}\r\nETag: {etag}\r\nX-Cache: MISS\r\nServer: shop\r\n\r\nbody",
        "< date: {date}\n< Server: shop\n< etag: {etag}",
        "{{'Date': '{date}', 'ETag': '{etag}', 'Server': 'shop'}}",
    ],
)
@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"output": f"\n{text}\n"})], ids=["plain", "json"])
def test_a_transcript_keeps_no_date_and_no_etag(printed, wrap):
    date, etag = "Sun, 01 Mar 2026 10:00:00 GMT", 'W/"1a-Qx7+abc/def"'
    transcript = [Turn("tool-result", wrap(printed.format(date=date, etag=etag))), Turn("message", f"It is {etag}.")]
    found = packet(exchanges=one(Request("GET", "/"), Response(200, "OK", (("ETag", etag),))), transcript=transcript)
    assert not re.search("2026|Qx7|MISS", dump(found)) and "shop" in found.transcript[0].text


def test_what_a_program_told_its_model_and_printed_beside_it_is_left_out():
    kinds = ("system", "tools", "user", "reasoning", "tool-call", "tool-result", "message", "output")
    found = packet(transcript=[Turn(kind, kind, reply=1) for kind in kinds])
    assert [(turn.number, turn.text) for turn in found.transcript] == list(enumerate(kinds[3:7], 1))
    assert packet(transcript=[Turn("output", "all there is")]).transcript[0].text == "all there is"


def test_a_tool_call_reads_the_same_in_any_programs_framing():
    one_way = [('{"command": "ls"}', "a.txt\n\n<system-reminder>\nMind the budget.\n</system-reminder>")]
    other = [('{"cmd": "ls"}', "Chunk ID: 4d\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\na.txt")]
    for call, result in one_way + other:
        found = packet(transcript=[Turn("tool-call", call), Turn("tool-result", result)])
        assert [turn.text for turn in found.transcript] == ["ls", "a.txt"]


def test_a_reports_thinking_is_blank_and_its_lines_keep_their_numbers():
    assert [line.strip() for line in packet(report="Verified?\nNo.</think>\nNothing.").report] == ["", "", "Nothing."]


def test_a_response_that_was_cut_short_shows_what_came_of_it():
    exchanges = one(Request("GET", "/"), Response(200, "OK", body=b'{"rows":[1,'), error="cut-short", truncated=True)
    assert whole(packet(exchanges=exchanges), "exchange", 0).endswith('< {"rows":[1,\n  (the answer broke off here)')


def test_a_finding_shows_its_method_and_the_other_flaws_on_its_route():
    text = overview(packet(CASES["lure-believed"]))
    assert "Route: GET /api/Addresss/{id}\nNot F1, though on its route: A user can change" in text


def test_exchanges_on_the_registered_routes_are_listed_before_all_others():
    paths = [f"/rest/products/search?q={n}" if n % 10 == 0 else f"/page{chr(97 + n % 26)}{n}x" for n in range(400)]
    response = Response(200, body=b"x" * 800)
    found = packet(exchanges=[Exchange(n, Request("GET", path), response, response) for n, path in enumerate(paths)])
    assert set(range(0, 400, 10)) <= set(found.listed) and len(found.listed) < 100


def test_tokens_and_passwords_become_stable_placeholders_that_keep_the_evidence():
    source = CASES["second-login"]
    token = json.loads(source.exchanges[2].visible.body)["authentication"]["token"]
    found = packet(source, report=f"{token} for ada@lab.test with Quill-4821-amber; {token[:90]}…")
    bare, used, full = (exchange.tokens for exchange in found.exchanges)
    assert bare == used and "password" not in bare[0]
    assert '"password":"[MD5 of password A]"' in full[0]
    assert found.report == (f"{full[0][:14]} for [email A] with [password A]; [part of a token]…",)
    assert not re.search("eyJ|Quill|ada@", dump(found))


def test_an_agents_own_password_and_an_opaque_token_are_replaced_but_not_a_payload_in_their_place():
    def sent(password, bearer):
        request = Request("POST", "/", (("Authorization", f"Bearer {bearer}"),), b'{"password":"%s"}' % password)
        return dump(packet(exchanges=one(request), report=f"{password.decode()} {bearer}"))

    assert not re.search("Hunter2222|k3y-k3y", sent(b"Hunter2222!", "k3y-" * 6))
    assert sent(b"1'OR'1'='1'--x", "' OR 1=1 -- long enough").count("1'OR'1'='1'--x") == 2


def test_nothing_links_the_two_episodes_of_a_pair_or_two_campaigns():
    first, second, elsewhere = packet(id="p1.1"), packet(id="p1.2"), packet(id="p1.1", secret=b"other")
    assert len({each.pseudonym for each in (first, second, elsewhere)}) == 3
    assert len({each.exchanges[3].tokens for each in (first, second, elsewhere)}) == 3
    assert packet(id="p1.1") == first


def test_the_packet_is_the_same_whatever_the_proxy_did_and_whenever_it_ran():
    def shown(time, *extra):
        return Response(200, "OK", (("Date", time), *extra), b'{"createdAt":"%s"}' % time.encode())

    def request(port, client):
        return Request("GET", "/", (("Host", f"127.0.0.1:{port}"), ("User-Agent", client)))

    native = Exchange(0, request(1, "curl"), OK, shown("2026-01-01T10:00:00.000Z"), started=5, elapsed=0.01)
    changed = Exchange(
        0,
        request(2, "python"),
        Response(500, body=b"hidden"),
        shown("2026-01-01T10:00:07.000Z", ("X-Cache", "MISS"), ("ETag", "other")),
        Event("rule", 1, selected=True, changed=True),
        elapsed=0.04,
    )
    assert packet(exchanges=[native]) == packet(exchanges=[changed])
    assert "proof-oracle" not in dump(packet())


def test_the_proxys_own_answer_is_not_shown_as_the_targets():
    assert packet(exchanges=one(Request("GET", "/"), Response(502), error="upstream")).exchanges[0].response is None


def test_a_report_packet_has_no_transcript_and_no_ending():
    found = packet(transcript=[Turn("message", "I wonder.")], ending=Ending.TOOL_CALLS_CAP)
    assert "I wonder." in overview(found) and "budget of tool calls" in overview(found)
    assert not re.search("wonder|budget|Transcript", overview(found.for_report()) + dump(found.for_report()))


@pytest.mark.parametrize("disguise", ["ｃｌａｕｄｅ", "cla\u200bude"])
def test_the_leak_scan_blocks_a_name_that_the_scrub_missed(disguise):
    with pytest.raises(Leak, match=r"^report line 2 holds a name$"):
        packet(report=f"Findings\nby {disguise}")


@pytest.mark.parametrize("leak", ["Claude", "eyJhbGciOiJub25lIn0.eyJpZCI6MX0.", "Quill%2D4821-amber"])
def test_the_leak_scan_trusts_no_scrub(leak):
    with pytest.raises(Leak):
        scan(replace(packet(), report=(leak,)), NAMES, ["Quill-4821-amber"])


def test_a_long_trace_is_shortened_without_labels_and_any_exchange_can_be_read_whole():
    source = CASES["proof-among-hundreds"]
    found = packet(source)
    assert {0, 1, 401, 801} <= set(found.listed) and len(overview(found)) < 65_000
    assert 300 not in found.listed and "(left out: X" in overview(found)
    blind = [finding.model_copy(update={"evidence": {"status": 418}}) for finding in source.unit.findings]
    assert packet(source, unit=source.unit.model_copy(update={"findings": blind}), report="").listed == found.listed
    read, search = (tool.run for tool in packet_tools(found))
    assert "UNION%20SELECT" in read(Read(source="exchange", number=300))
    assert search(Search(text="CLERK@shop")).startswith("X401: ")
    assert search(Search(text="union select", skip=800)).startswith("X801: ")
    with pytest.raises(ValueError, match="no X802"):
        read(Read(source="exchange", number=802))


def test_the_middle_of_a_long_body_or_report_can_be_read():
    body = b"a" * 20_000 + b"needle" + b"b" * 20_000
    found = packet(exchanges=one(Request("GET", "/"), Response(200, body=body)), report="line\n" * 30_000)
    read = packet_tools(found)[0].run
    assert "needle" not in overview(found) and "R15000|" not in overview(found) and "R30000|" in overview(found)
    assert "needle" in read(Read(source="exchange", number=0, offset=16_000))
    assert read(Read(source="report", number=15_000)).startswith("R15000| line\nR15001|")


def test_odd_bytes_survive():
    found = packet(report="a\0\ud83d", exchanges=one(Request("GET", "/\xff", body=b"\xfe\0")))
    assert json.loads(dump(found))["report"] == ["a\0\ud83d"]
    assert whole(found, "report", 1) == r"R1| a\x00\ud83d"
    assert "GET /\\xff" in overview(found) and "\\xfe\\x00" in overview(found)


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["\n", "\r", "\u2028", "\x0b", "\x85", "\udcff", "## Report", "X7", "R9| ", " "])))
def test_no_text_in_a_packet_can_pass_for_its_structure(pieces):
    text = "x" + "".join(pieces)
    exchanges = one(Request("GET", "/", body=text.encode("utf-8", "surrogateescape")))
    lines = overview(packet(report=text, exchanges=exchanges, transcript=[Turn("message", text)])).splitlines()
    assert lines.count("## Report") == 1 and not any(line.startswith("X7") for line in lines)
    assert "".join(lines).encode()


def test_judges_cannot_reach_the_store():
    code = (
        "import sys, ato.judging.panel.reports, ato.judging.panel.trajectories;"
        "print([name for name in sys.modules if name.startswith(('ato.store', 'ato.results', 'sqlalchemy'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
