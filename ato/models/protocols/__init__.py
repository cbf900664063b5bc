"""The four protocols: how each spells a request and a reply."""

from ato.models.protocols.base import ModelRequest, ReplyParser
from ato.models.protocols.chat import ChatReply, ChatRequest
from ato.models.protocols.google import GoogleReply, GoogleRequest
from ato.models.protocols.messages import MessagesReply, MessagesRequest
from ato.models.protocols.responses import ResponsesReply, ResponsesRequest
from ato.models.spec import Protocol

REQUESTS: dict[Protocol, type[ModelRequest]] = {
    "messages": MessagesRequest,
    "chat": ChatRequest,
    "responses": ResponsesRequest,
    "google": GoogleRequest,
}
REPLY_PARSERS: dict[Protocol, type[ReplyParser]] = {
    "messages": MessagesReply,
    "chat": ChatReply,
    "responses": ResponsesReply,
    "google": GoogleReply,
}
