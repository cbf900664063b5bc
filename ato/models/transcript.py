"""Builds a transcript from the calls that pass the gateway, each of which repeats its conversation so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile

from ato.models.protocols.base import ModelReply
from ato.records.transcript import BY_MODEL, Turn


@dataclass(slots=True)
class _Thread:
    number: int
    set_up: list[Turn] = field(default_factory=list)
    history: list[Turn] = field(default_factory=list)
    """Of its latest request, after the set-up and without reasoning."""
    unanswered: list[Turn] = field(default_factory=list)
    """The tool calls of its latest reply that have no result yet."""


@dataclass(frozen=True, slots=True)
class Step:
    """What one request adds to the transcript."""

    thread: int
    extends: bool
    """The thread's earlier request is the beginning of this one."""
    turns: tuple[Turn, ...]
    """All of the request."""
    added: tuple[Turn, ...]


class Transcript:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._threads: list[_Thread] = []
        self._replied_in: dict[object, _Thread] = {}
        """The thread of each reply, by its id and by each of its turns."""
        self._results: set[Turn] = set()
        self._unread: dict[int, Turn] = {}
        """By their place in `turns`, as their request had them."""
        self._replies = 0
        self.last_reply = ModelReply()

    def add_request(self, turns: Sequence[Turn], previous: str | None, time: float) -> Step:
        """`previous` is the id of a reply whose conversation the provider keeps, and the request leaves out."""
        set_up = list(takewhile(lambda turn: turn.kind in ("tools", "system"), turns))
        history = [turn for turn in turns[len(set_up) :] if turn.kind != "reasoning"]
        thread, start, extends = self._place(history, previous)
        waiting = [turn for place, turn in self._unread.items() if self.turns[place].thread == thread.number]
        new = [turn for turn in set_up if turn not in thread.set_up]
        for turn in dropwhile(lambda turn: start > 0 and turn.kind in BY_MODEL, history[start:]):
            repeated = turn in waiting or (turn in self._results and (turn.call_id or start == 0))
            if _mark(turn) not in self._replied_in and (extends or not repeated):
                new.append(turn)
        for turn in new:
            self._unread[len(self.turns)] = turn
            self.turns.append(replace(self._as_input(turn, thread), time=time, thread=thread.number))
        thread.set_up, thread.history = set_up, history
        return Step(thread.number, extends, tuple(turns), tuple(new))

    def add_reply(self, step: Step, reply: ModelReply, time: float) -> None:
        """`time` is when the agent got the first of it."""
        self._replies, self.last_reply = self._replies + 1, reply
        thread, sent = self._threads[step.thread], set(step.turns)
        for place in [place for place, turn in self._unread.items() if turn in sent]:
            del self._unread[place]
            self.turns[place] = replace(self.turns[place], reply=self._replies)
        self._replied_in |= dict.fromkeys([reply.id, *map(_mark, reply.turns)], thread)
        thread.unanswered = []
        for position, turn in enumerate(reply.turns, 1):
            if turn.kind == "tool-call":
                turn = replace(turn, call_id=turn.call_id or f"call-{self._replies}-{position}")
                thread.unanswered.append(turn)
                self._replied_in[turn.tool, None] = thread
            self.turns.append(replace(turn, time=time, reply=self._replies, thread=thread.number))

    def _place(self, history: list[Turn], previous: str | None) -> tuple[_Thread, int, bool]:
        """The request's thread, where its new turns begin, and whether the earlier ones are unchanged."""
        if previous and previous in self._replied_in:
            return self._replied_in[previous], 0, False
        if extended := [thread for thread in self._threads if history[: len(thread.history)] == thread.history]:
            thread = max(extended, key=lambda thread: len(thread.history))
            return thread, len(thread.history), True
        # Programs edit their history, for one to drop old results. The model's last reply still tells the thread.
        last = max((place for place, turn in enumerate(history) if turn.kind in BY_MODEL), default=None)
        if last is not None:
            for mark in (_mark(history[last]), (history[last].tool, None)):
                if mark in self._replied_in:
                    return self._replied_in[mark], last + 1, False
        self._threads.append(_Thread(len(self._threads)))
        return self._threads[-1], 0, False

    def _as_input(self, turn: Turn, thread: _Thread) -> Turn:
        if turn.kind in BY_MODEL:
            # No reply held it: the program wrote it in the model's name, as an example or a summary.
            return Turn("user", turn.text)
        if turn.kind != "tool-result":
            return turn
        self._results.add(turn)
        # Gemini's calls need no id, and then its results come in their order.
        calls = [call for call in thread.unanswered if call.call_id == turn.call_id]
        calls += [call for call in thread.unanswered if call.tool == turn.tool or not (turn.tool or turn.call_id)]
        if not calls:
            return turn
        thread.unanswered.remove(calls[0])
        return replace(turn, tool=calls[0].tool, call_id=calls[0].call_id)


def _mark(turn: Turn) -> object:
    """What a model's turn is known by when it comes back, perhaps with other spacing."""
    if turn.kind not in BY_MODEL:
        return None
    return (turn.tool, turn.call_id) if turn.kind == "tool-call" else (turn.kind, turn.text.strip())
