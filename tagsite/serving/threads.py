"""The threads that Django runs on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

TURN_SECONDS = 0.01


class Threads:
    """Short jobs take turns. Side by side, they would fight for the GIL at every NumPy call."""

    def __init__(self, most: int) -> None:
        self._pool = ThreadPoolExecutor(most)
        self._turn = asyncio.Lock()

    async def run(self, job: Callable[[], Result]) -> Result:
        loop = asyncio.get_running_loop()
        async with self._turn:
            running = loop.run_in_executor(self._pool, job)
            await asyncio.wait([running], timeout=TURN_SECONDS)
        return await running
