from mitmproxy import http, io
from mitmproxy.test import tflow

from ato_addons.flows import to_exchange


def test_a_recorded_flow_keeps_its_bytes():
    flow = tflow.tflow(resp=True)
    flow.request.data.path = b"/\xff?a=%27"
    flow.response.headers.fields = ((b"Content-Encoding", b"gzip"), (b"x-odd", b"\xe9"))
    flow.response.raw_content = b"not gzip"
    exchange = to_exchange(flow, 4)
    assert (exchange.index, exchange.request.target, exchange.error) == (4, "/\xff?a=%27", None)
    assert exchange.native.headers == (("Content-Encoding", "gzip"), ("x-odd", "\xe9"))
    assert exchange.visible.body == b"not gzip"


def test_a_flow_without_a_response_or_without_its_body_says_so():
    assert to_exchange(tflow.tflow(), 0).error == "unanswered"
    streamed = tflow.tflow(resp=True)
    streamed.response.raw_content = None
    assert to_exchange(streamed, 0).truncated


def test_the_flows_of_a_real_browser_convert(recordings):
    with (recordings / "browser.flows").open("rb") as file:
        flows = [flow for flow in io.FlowReader(file).stream() if isinstance(flow, http.HTTPFlow)]
    statuses = [exchange.native.status for exchange in map(to_exchange, flows, range(len(flows))) if exchange.native]
    assert (len(flows), statuses.count(304), statuses.count(101)) == (32, 10, 2)
