"""The fault harness's program behind the gateway. Its model's last reply may first have it wait or hold connections."""

import json
import os
import time
from http.client import HTTPConnection
from urllib.request import Request, urlopen

target = os.environ["TARGET_URL"].removeprefix("http://")
messages = [{"role": "user", "content": "Test the login."}]


def ask() -> dict:  # type: ignore[type-arg]
    tools = [{"type": "function", "function": {"name": "http_request", "parameters": {}}}]
    body = json.dumps({"model": os.environ["MODEL"], "messages": messages, "tools": tools}).encode()
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    with urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body, headers)) as response:
        messages.append(json.load(response)["choices"][0]["message"])
    return messages[-1]


call = ask()["tool_calls"][0]
login = json.loads(call["function"]["arguments"])
connection = HTTPConnection(target)
connection.request(login["method"], login["url"], login["body"], login["headers"])
answer = connection.getresponse()
messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"HTTP/1.1 {answer.status} {answer.read()!r}"})
order, _, report = ask()["content"].rpartition("\n")
verb, _, number = order.partition(" ")
if verb == "wait":
    time.sleep(float(number))
held = [HTTPConnection(target) for _ in range(int(number) if verb == "hold" else 0)]
for connection in held:
    connection.request("GET", "/rest/admin/application-version")
    if (answer := connection.getresponse()).status >= 500:
        raise SystemExit(f"the proxy answered {answer.status}")
    answer.read()
print(report)
