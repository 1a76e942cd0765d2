import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tagsite.web_server import THREADS

pytestmark = pytest.mark.own_site

ASK = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n"


def test_one_process_answers_beside_stalled_idle_and_pipelining_clients(sqlite_site, items_file):
    site, address = sqlite_site, ("127.0.0.1", sqlite_site.port)
    site.run("import_data", "things", items_file(1))
    site.serve("web", "--workers=1")
    with ExitStack() as stack:
        stalled = stack.enter_context(closing(HTTPConnection(*address, timeout=60)))
        headers = {"Authorization": f"Bearer {site.token}", "Content-Length": "2"}
        stalled.request("PUT", "/api/v1/collections/things/items/new/", b"{", headers)

        clients = [
            stack.enter_context(closing(HTTPConnection(*address, timeout=60))) for _ in range(2 * THREADS)
        ]
        for client in clients * 3:
            client.request("GET", "/health/live")
            reply = client.getresponse()
            assert (reply.status, reply.will_close, bool(reply.read())) == (200, False, True)

        for client in clients:
            client.close()
        with socket.create_connection(address, timeout=60) as pipelining:
            pipelining.sendall(ASK + b"\r\n" + ASK + b"Connection: close\r\n\r\n")
            assert pipelining.makefile("rb").read().count(b"200 OK") == 2

        stalled.send(b"}")
        assert stalled.getresponse().status == 201
