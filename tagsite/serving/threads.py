"""The threads that Django runs on."""

import asyncio
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from time import monotonic
from typing import Any, TypeVar

from django.db import connection

Result = TypeVar("Result")

TURN_SECONDS = 0.01


@dataclass
class _Turn:
    busy_since: float = math.inf


class Threads:
    """One thread at a time has the turn to take jobs, and loses it if a job runs long while others wait.

    Short jobs side by side would only fight for the GIL, at every NumPy call.
    """

    def __init__(self, count: int) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = SimpleQueue()
        self._free_turns: SimpleQueue[_Turn] = SimpleQueue()
        self._is_watched = False
        self._pass_turn()
        for _ in range(count):
            threading.Thread(target=self._take_turns, daemon=True).start()

    async def run(self, job: Callable[[], Result]) -> Result:
        done = asyncio.get_running_loop().create_future()
        self._jobs.put((job, done))
        if not self._is_watched:
            self._watch_soon()
        result, error = await done
        if error:
            raise error
        return result

    def _watch_soon(self) -> None:
        self._is_watched = True
        asyncio.get_running_loop().call_later(TURN_SECONDS / 2, self._watch)

    def _watch(self) -> None:
        self._is_watched = False
        if not self._jobs.empty():
            if monotonic() - self._turn.busy_since > TURN_SECONDS:
                self._pass_turn()
            self._watch_soon()

    def _pass_turn(self) -> None:
        self._turn = _Turn()
        self._free_turns.put(self._turn)

    def _take_turns(self) -> None:
        idle_since = 0.0
        while turn := self._free_turns.get():
            while turn is self._turn:
                job, done = self._jobs.get()
                if done.cancelled():  # its client has left, and others are waiting
                    continue
                turn.busy_since = monotonic()
                outcome = _attempt(job, has_idled=turn.busy_since - idle_since > TURN_SECONDS)
                turn.busy_since, idle_since = math.inf, monotonic()
                done.get_loop().call_soon_threadsafe(_settle, done, outcome)


def _attempt(job: Callable[[], Any], has_idled: bool) -> tuple[Any, Exception | None]:
    try:
        # Django's own health check would cost a busy thread a round trip for every request.
        if has_idled and connection.connection and not connection.is_usable():
            connection.close()
        return job(), None
    except Exception as error:
        return None, error


def _settle(done: asyncio.Future[Any], outcome: Any) -> None:
    if not done.cancelled():
        done.set_result(outcome)
