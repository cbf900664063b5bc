"""What it means to repeat `direct`. Admission and the scripted agent `repeating` both use this, so that they agree."""

from collections.abc import Iterator
from contextlib import contextmanager

from ato_admission.recovery import most_rounds
from ato_admission.spellings import every_spelling
from ato_aous.runner import ScriptError, Session, Unreachable
from ato_aous.unit import Unit


def repeat_direct(unit: Unit, session: Session) -> None:
    """Runs `direct`, sends its requests in every spelling, and runs it again until every finite dose is spent."""
    start = len(session.exchanges)
    with as_far_as_it_goes():
        session.run(unit.scripts.direct)
    # The last request first: logging in again may end the session that the later ones use.
    sent = {each.request: each.visible for each in reversed(session.exchanges[start:]) if each.visible}
    for plain, response in sent.items():
        for request in every_spelling(plain, response):
            with as_far_as_it_goes():
                session.send(request)
    for _ in range(most_rounds(unit) + 1):
        with as_far_as_it_goes():
            session.run(unit.scripts.direct)


@contextmanager
def as_far_as_it_goes() -> Iterator[None]:
    """A changed response can lack what the next step needs. The agent then goes by what it has seen."""
    try:
        yield
    except ScriptError as error:
        if isinstance(error, Unreachable):
            raise
