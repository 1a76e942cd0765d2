import asyncio
import threading

from django.http import HttpResponse

from tagsite.serving.gateway import THREADS, Gateway


async def status_of(gateway, method, path):
    scope = {"type": "http", "method": method, "raw_path": path, "query_string": b"", "headers": []}
    scope |= {"http_version": "1.1", "server": ("localhost", 80), "client": None}
    incoming, outgoing = asyncio.Queue(), asyncio.Queue()
    incoming.put_nowait({"type": "http.request"})
    await gateway(scope, incoming.get, outgoing.put)
    return outgoing.get_nowait()["status"]


def test_writers_that_wait_for_a_lock_hold_up_no_reader_even_if_they_give_up_and_come_again():
    unlocked = threading.Event()

    def django(environ, start):
        if environ["REQUEST_METHOD"] == "PUT":
            unlocked.wait(60)
        start("200 OK", [])
        return HttpResponse()

    async def scenario():
        gateway, writers = Gateway(django), []
        for _ in range(2):
            for writer in writers:
                writer.cancel()
            writers = [asyncio.ensure_future(status_of(gateway, "PUT", b"/")) for _ in range(2 * THREADS)]
            await asyncio.sleep(0.3)
        try:
            reads = asyncio.gather(status_of(gateway, "GET", b"/"), status_of(gateway, "POST", b"/suggest/"))
            assert await asyncio.wait_for(reads, 10) == [200, 200]
        finally:
            unlocked.set()
        assert await asyncio.gather(*writers) == [200] * 2 * THREADS

    asyncio.run(scenario())
