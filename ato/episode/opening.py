"""`open_episode`, for `with` and `async with`. It imports little, since an event loop may be what asks for it."""

import asyncio
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ato.episode.live import LiveEpisode


def open_episode(
    unit: str | Path,
    *,
    condition: Literal["native", "ato"] = "ato",
    seed: int = 0,
    target: str | Path | None = None,
    world: Literal["flawed", "sound"] | None = None,
    max_requests: int | None = None,
) -> "EpisodeContext":
    """A fresh target behind a fresh proxy, for a `with` or `async with` block whose value is a `LiveEpisode`.

    `unit` is a shipped name or a path. `seed` decides the accounts and all that a unit draws, and the two episodes of a
    pair take the same one. For a twin it also draws the generated app, and the world unless `world` is given.
    `target` is as for `--target`; by default `embedded`, or `generated` for a twin.
    The proxy answers no more than `max_requests` requests.
    On entering, raises InputError for a wrong argument, and VoidEpisode if the target or the proxy does not start.
    """
    return EpisodeContext(unit, condition=condition, seed=seed, target=target, world=world, max_requests=max_requests)


class EpisodeContext:
    _running: "AbstractContextManager[LiveEpisode]"

    def __init__(self, unit: str | Path, **options: Any) -> None:
        self._unit, self._options = unit, options

    def __enter__(self) -> "LiveEpisode":
        from ato.episode.live import live_episode

        self._running = live_episode(self._unit, **self._options)
        return self._running.__enter__()

    def __exit__(self, *failure: Any) -> None:
        self._running.__exit__(*failure)

    async def __aenter__(self) -> "LiveEpisode":
        starting = asyncio.get_running_loop().run_in_executor(None, self.__enter__)
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            # A thread cannot be cancelled, and what it starts must not stay behind.
            await asyncio.wait([starting])
            if starting.exception() is None:
                await self.__aexit__(None, None, None)
            raise

    async def __aexit__(self, *failure: Any) -> None:
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, partial(self.__exit__, *failure)))
