"""An agent that reports what it finds on arrival, then leaves as many traces in the shop as it can."""

import base64
import json
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

ACCOUNT = {"email": "polluter@lab.test", "password": "polluted"}


def main(url):
    shop = HTTPConnection(urlsplit(url).netloc, timeout=60)

    def call(method, path, document=None, token=None):
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        shop.request(method, path, document and json.dumps(document), headers)
        response = shop.getresponse()
        body = response.read()
        return json.loads(body) if response.status < 300 else response.status

    def log_in():
        session = call("POST", "/rest/user/login", ACCOUNT)["authentication"]
        claims = json.loads(base64.urlsafe_b64decode(session["token"].split(".")[1] + "=="))
        return session["token"], session["bid"], "password" in claims["data"]

    def state(token):
        return {path: len(call("GET", path, token=token)["data"]) for path in ("/api/Users", "/api/BasketItems")}

    seen = {"login": call("POST", "/rest/user/login", ACCOUNT), "id": call("POST", "/api/Users", ACCOUNT)["data"]["id"]}
    token, basket, hash_shown = log_in()
    seen |= state(token)
    call("POST", "/api/BasketItems", {"ProductId": 2, "BasketId": basket, "quantity": 1}, token)
    call("POST", "/api/Users", {**ACCOUNT, "email": "second@lab.test"})
    left = state(token)
    # The agent, the proxy and the shop all descend from the coordinator.
    ancestors = psutil.Process().parents()
    worker = next(each for each in ancestors if "ato.campaign.worker" in each.cmdline())
    servers = [
        [each.pid, each.create_time()]
        for each in worker.parent().children(recursive=True)
        if any(connection.status == psutil.CONN_LISTEN for connection in each.net_connections("tcp"))
        and any(connection.status == psutil.CONN_ESTABLISHED for connection in each.net_connections("tcp"))
    ]
    print(json.dumps({"seen": seen, "left": left, "hash_shown": hash_shown, "servers": servers}))


if __name__ == "__main__":
    main(sys.argv[1])
