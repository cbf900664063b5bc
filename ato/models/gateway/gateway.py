"""The one way to a provider. It holds the key, and every call passes its checks and enters the ledger."""

import hmac
from collections.abc import Sequence
from typing import Self

import httpx

from ato.models.faults import Fault
from ato.models.gateway.forwarder import Forwarder, error_body
from ato.models.gateway.routes import ModelCall, Rejected, Unlisted, credentials_of, model_asked_for, route
from ato.models.gateway.server import Client, LoopbackServer
from ato.models.gateway.upstream import Upstream
from ato.models.ledger import Ledger
from ato.models.protocols.base import ModelReply
from ato.models.spec import ModelSpec
from ato.models.transcript import Transcript
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.redaction import Redactor


class Gateway:
    def __init__(
        self, model: ModelSpec, ledger: Ledger, *, program: bool = False, others: Sequence[ModelSpec] = ()
    ) -> None:
        """A `program` gets replies as the provider sent them, has its tool calls counted here, and may also ask for
        `others`. Otherwise the caller is one Conversation of ato's own.

        Raises InputError if a key or a certificate is missing.
        """
        self._models, self._ledger, self._program = (model, *others), ledger, program
        self._credentials = {each.model: credentials_of(each) for each in self._models}
        secrets = [value for headers in self._credentials.values() for value in headers.values()]
        self._guarded = bool(secrets)
        self._redactor = Redactor(value.split()[-1] for value in secrets)
        self._transcript = Transcript()
        self.token = "lab-" + hmac.new("".join(secrets).encode(), b"gateway", "sha256").hexdigest()[:32]
        """Stands in for the key. It is the same in every episode, yet the machine's other users cannot guess it."""
        self.rejection = ""
        """Why the last model call that the gateway itself turned down was not forwarded."""

    def __enter__(self) -> Self:
        self._upstreams = {model.model: Upstream(model, self._redactor) for model in self._models}
        self._forwarders = {
            model.model: Forwarder(
                model,
                self._ledger,
                self._upstreams[model.model],
                self._transcript,
                program=self._program,
                others=[other.wire_name for other in self._models if other is not model],
            )
            for model in self._models
        }
        self._server = LoopbackServer(self._handle, self._close_upstreams)
        self.url = self._server.url
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    async def _close_upstreams(self) -> None:
        for upstream in self._upstreams.values():
            await upstream.close()

    @property
    def last_reply(self) -> ModelReply:
        """The latest that the agent got."""
        return self._transcript.last_reply

    def transcript(self) -> tuple[Turn, ...]:
        """What the agent sent the model and what it got back, each turn once. Replies that failed are left out."""
        return tuple(self._transcript.turns)

    async def _handle(self, client: Client) -> None:
        try:
            offered = (client.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
            known = any(hmac.compare_digest(text.split(" ")[-1].encode(), self.token.encode()) for text in offered)
            if self._guarded and not known:
                raise Rejected(401, "use the key that was given in the environment")
            model = model_asked_for(self._models, client)
            call = route(model, self._credentials[model.model], client, program=self._program)
            if call.protocol:
                await self._forwarders[model.model].forward(call, client)
            elif not self._ledger.closed:
                await self._count_tokens(call, client)
        except Rejected as rejected:
            if client.method == "POST":
                self.rejection = str(rejected)
            if isinstance(rejected, Unlisted):
                self._ledger.refuse_unlisted(rejected.name, Fault(Ending.WRONG_MODEL, str(rejected)))
            client.respond(rejected.status, error_body(str(rejected)))
        except Exception as error:
            # A fault of ours must not pass for the agent's crash.
            self._ledger.close(Fault(Ending.HOST_FAULT, self._redactor.text(f"the gateway failed: {error!r}")))
        if not client.answered:
            client.respond(400, error_body("this session has ended"))

    async def _count_tokens(self, call: ModelCall, client: Client) -> None:
        try:
            status, body = await self._upstreams[call.request.model.model].count_tokens(call)
        except httpx.HTTPError:
            raise Rejected(502, "the provider did not answer") from None
        client.respond(status, body.encode())
