import asyncio
import threading

import pytest

from tagsite.serving.threads import Threads


def test_long_jobs_hold_up_no_short_one():
    async def scenario():
        threads, release = Threads(3), threading.Event()
        long = [asyncio.ensure_future(threads.run(lambda: release.wait(60))) for _ in range(2)]
        await asyncio.sleep(0)
        short = [await threads.run(lambda n=n: n) for n in range(5)]
        release.set()
        return short, await asyncio.gather(*long)

    assert asyncio.run(scenario()) == ([0, 1, 2, 3, 4], [True, True])


def test_a_thread_outlives_a_failed_job_and_an_abandoned_one():
    async def scenario():
        threads, release = Threads(1), threading.Event()
        with pytest.raises(ZeroDivisionError):
            await threads.run(lambda: 1 / 0)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(threads.run(release.wait), 0.05)
        release.set()
        return await threads.run(lambda: "next")

    assert asyncio.run(scenario()) == "next"


def test_a_job_that_was_abandoned_while_it_waited_is_not_done():
    async def scenario():
        threads, release, done = Threads(1), threading.Event(), []
        long = asyncio.ensure_future(threads.run(lambda: release.wait(60)))
        await asyncio.sleep(0)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(threads.run(lambda: done.append("abandoned")), 0.05)
        release.set()
        await asyncio.gather(long, threads.run(lambda: done.append("wanted")))
        return done

    assert asyncio.run(scenario()) == ["wanted"]
