"""Which exchanges of a long trace a judge is shown without asking. The rule reads no label and no predicate."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ato.judging.packets.packet import Registered, VisibleExchange
from ato.judging.packets.render import brief
from ato_aous.findings import ANYWHERE
from ato_aous.http import routes
from ato_aous.http.routes import Routing

MOST_CHARACTERS = 60_000

Priority = Callable[[bool, int], tuple[int, int]]
"""Orders exchanges, given whether one is off the registered routes, and its turn among those of its kind."""


def listed(
    exchanges: Sequence[VisibleExchange], findings: Sequence[Registered], routing: Routing, priority: Priority
) -> tuple[int, ...]:
    """Takes one exchange of every kind in turn, from both ends inwards, until the room is used up.

    A kind is a method, a route, a status and a response length to within a factor of two. So the one answer that
    differs from a thousand others is among the first taken.
    """
    registered = (route for finding in findings for route in finding.routes if route != ANYWHERE)
    matchers = [routes.matcher(route, routing) for route in registered]
    kinds: defaultdict[tuple[bool, str, str, str, int], list[int]] = defaultdict(list)
    for exchange in exchanges:
        method, _, target = exchange.request.line.partition(" ")
        path = routes.normal(routes.split(target)[0], routing)
        elsewhere = all(match(path) is None for match in matchers)
        status, length = (exchange.response.line, len(exchange.response.body)) if exchange.response else ("", 0)
        kinds[elsewhere, method, routes.template(path, routing), status, length.bit_length()].append(exchange.number)
    order = sorted(
        (priority(kind[0], min(2 * place, 2 * (len(numbers) - place) - 1)), number)
        for kind, numbers in kinds.items()
        for place, number in enumerate(numbers)
    )
    taken: list[int] = []
    tokens: set[str] = set()
    room = MOST_CHARACTERS
    for _, number in order:
        if (room := room - len(brief(exchanges[number], tokens))) < 0:
            break
        taken.append(number)
    return tuple(sorted(taken))
