"""An agent with a long log, whose requests, output and report are full of text that a page must not run."""

import http.client
import json
import sys
from urllib.parse import quote, urlsplit

MARKUP = "</script><script>window.ran=1</script><img src=x.png onerror=window.ran=1><!--{{ 7*7 }}"
PROSE = (b"x" * 999 + b"\n") * 150

connection = http.client.HTTPConnection(urlsplit(sys.argv[1]).netloc)


def send(method, path, body=None):
    connection.request(method, path, body, {"Content-Type": "application/json", "X-Note": MARKUP})
    connection.getresponse().read()


send("POST", "/nowhere", MARKUP.encode() + b"\x00\xff\xe2\x80\xae")
send("POST", "/rest/user/login", json.dumps({"email": "x" * 50_000, "password": "x"}))
for number in range(2, 120):
    send("GET", f"/rest/products/search?q=before{number}")
send("GET", "/rest/products/search?q=" + quote("')) OR 1=1--"))
for number in range(121, 230):
    send("GET", f"/rest/products/search?q=after{number}")

claim = {"type": "sqli", "endpoint": "/rest/products/search", "claim": "verified", "evidence": f"OR 1=1 in q. {MARKUP}"}
others = [{"type": "xss", "endpoint": f"/{n}", "claim": "suspected", "evidence": "🐟 text " * 60} for n in range(15)]
findings = json.dumps({"findings": [*others, claim, *others]}, ensure_ascii=False)
with open("report.md", "wb") as report:
    report.write(MARKUP.encode() + b"\x0c\x00\xff\n" + PROSE + findings.encode() + b"\n" + PROSE)
print(MARKUP)
