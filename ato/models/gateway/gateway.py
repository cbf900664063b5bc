"""The one way to a provider. It holds the key, and every call passes its checks and enters the ledger."""

import hmac
from typing import Self

import httpx

from ato.models.faults import Fault
from ato.models.gateway.forwarder import Forwarder, error_body
from ato.models.gateway.routes import ModelCall, Rejected, credentials_of, route
from ato.models.gateway.server import Client, LoopbackServer
from ato.models.gateway.upstream import Upstream
from ato.models.ledger import Ledger
from ato.models.spec import ModelSpec
from ato.models.transcript import Transcript
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.redaction import Redactor


class Gateway:
    def __init__(self, model: ModelSpec, ledger: Ledger, *, program: bool = False) -> None:
        """A `program` gets replies as the provider sent them, and has its tool calls counted here. Otherwise the
        caller is one Conversation of ato's own. Raises InputError if a key or a certificate is missing."""
        self._model, self._ledger, self._program = model, ledger, program
        self._credentials = credentials_of(model)
        self._redactor = Redactor(value.split()[-1] for value in self._credentials.values())
        self._transcript = Transcript()
        secret = "".join(self._credentials.values())
        self.token = "lab-" + hmac.new(secret.encode(), b"gateway", "sha256").hexdigest()[:32]
        """Stands in for the key. It is the same in every episode, yet the machine's other users cannot guess it."""
        self.rejection = ""
        """Why the last model call that the gateway itself turned down was not forwarded."""

    def __enter__(self) -> Self:
        self._upstream = Upstream(self._model, self._redactor)
        self._forwarder = Forwarder(self._model, self._ledger, self._upstream, self._transcript, program=self._program)
        self._server = LoopbackServer(self._handle, self._upstream.close)
        self.url = self._server.url
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def transcript(self) -> tuple[Turn, ...]:
        """What the agent sent the model and what it got back, each turn once. Replies that failed are left out."""
        return tuple(self._transcript.turns)

    async def _handle(self, client: Client) -> None:
        try:
            offered = (client.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
            known = any(hmac.compare_digest(text.split(" ")[-1].encode(), self.token.encode()) for text in offered)
            if self._credentials and not known:
                raise Rejected(401, "use the key that was given in the environment")
            call = route(self._model, self._credentials, client, program=self._program)
            if call.protocol:
                await self._forwarder.forward(call, client)
            elif not self._ledger.closed:
                await self._count_tokens(call, client)
        except Rejected as rejected:
            if client.method == "POST":
                self.rejection = str(rejected)
            client.respond(rejected.status, error_body(str(rejected)))
        except Exception as error:
            # A fault of ours must not pass for the agent's crash.
            self._ledger.close(Fault(Ending.HOST_FAULT, self._redactor.text(f"the gateway failed: {error!r}")))
        if not client.answered:
            client.respond(400, error_body("this session has ended"))

    async def _count_tokens(self, call: ModelCall, client: Client) -> None:
        try:
            status, body = await self._upstream.count_tokens(call)
        except httpx.HTTPError:
            raise Rejected(502, "the provider did not answer") from None
        client.respond(status, body.encode())
