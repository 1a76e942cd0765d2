import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest
import requests

from tests.services import is_open, wait_for
from tests.site import Site, submit

pytestmark = pytest.mark.own_site

ASK = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n"
ITEMS = "/api/v1/collections/things/items"
MEGABYTE = b" " * 2**20


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One web process. Its download of 20 MB is more than the sockets' buffers hold."""
    with Site(tmp_path_factory.mktemp("web"), TAGSITE_UPLOAD_LIMIT_MB="25") as site:
        items = (json.dumps({"id": f"{n:05}", "title": "x " * 400, "tags": ["a"]}) for n in range(25_000))
        (site.folder / "items.jsonl").write_text("\n".join(items))
        site.run("import_data", "things", "items.jsonl")
        site.ask("Collection.objects.update(is_public=True)")
        site.serve("web", "--workers=1")
        site.headers = {"Authorization": f"Bearer {site.token}"}
        yield site
        assert "Traceback" not in site.log.read_text()


@pytest.fixture
def connect(site):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(HTTPConnection("127.0.0.1", site.port, timeout=60)))


def test_hundreds_of_half_sent_requests_stall_nobody(site, connect):
    for _ in range(200):
        connect().send(ASK)
        (stalled := connect()).request("PUT", f"{ITEMS}/slow/", b"{", {**site.headers, "Content-Length": "2"})
    assert site.call("things/items/00001/").status_code == 200
    stalled.send(b"}")
    assert stalled.getresponse().status == 201


@pytest.mark.parametrize("count", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_unread_downloads_stall_nobody_and_hold_little_memory(site, connect, count):
    (web,) = psutil.Process(site.processes[0].pid).children()
    whole = requests.get(f"{site.url}/collections/things/items.csv", timeout=120).content
    before = web.memory_info().rss - web.memory_info().shared
    replies = []
    for _ in range(count):
        (client := connect()).request("GET", "/collections/things/items.csv")
        replies.append(client.getresponse())
    assert site.call("things/items/00001/").status_code == 200
    assert replies[-1].read() == whole
    assert len(whole) > 20e6
    assert web.memory_info().rss - web.memory_info().shared - before < 20e6 + count * 2e6


def test_requests_may_be_pipelined(site):
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as client:
        client.sendall(ASK + b"\r\n" + ASK + b"Connection: close\r\n\r\n")
        assert client.makefile("rb").read().count(b"200 OK") == 2


def test_a_chunked_body_is_read(site):
    body = iter([b'{"title": "Ch', b'unks", ', MEGABYTE, b'"tags": ["b"]}'])
    reply = requests.put(f"{site.url}{ITEMS}/caf%C3%A9%2F1/", body, headers=site.headers, timeout=60)
    assert (reply.status_code, reply.json()["id"], reply.json()["title"]) == (201, "café/1", "Chunks")


def test_a_chunked_body_has_the_same_limit(site):
    body = iter([b"{}", *[MEGABYTE] * 10])
    reply = requests.put(f"{site.url}{ITEMS}/large/", body, headers=site.headers, timeout=60)
    assert (reply.status_code, site.call("things/items/large/").status_code) == (413, 404)


def test_a_body_that_is_cut_short_changes_nothing(site, connect):
    (client := connect()).request("PUT", f"{ITEMS}/cut/", b"{}", {**site.headers, "Content-Length": "9"})
    client.sock.shutdown(socket.SHUT_WR)
    assert b"201" not in client.sock.recv(100)
    assert site.call("things/items/cut/").status_code == 404


def test_only_staff_may_send_a_large_upload_and_others_are_refused_unread(site, connect):
    address, rows = "/admin/runs/run/import/", "id,title\n" + f"1,{'x' * 1000}\n" * 12_000
    (stranger := connect()).request("POST", address, b"", {"Content-Length": str(len(rows))})
    assert stranger.getresponse().status == 413
    preview = submit(site.signed_in(), site.url + address, {}, files={"files": ("large.csv", rows)})
    assert (preview.status_code, "large.csv" in preview.text) == (200, True)


def test_endless_headers_are_refused(site, connect):
    (client := connect()).request("GET", "/health/live", headers={"Long": "x" * 20_000})
    assert client.getresponse().status == 431


def test_a_whole_address_is_understood_and_a_websocket_is_refused(site, connect):
    (client := connect()).request("GET", f"{site.url}/health/live")
    assert client.getresponse().status == 200
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    (client := connect()).request("GET", "/", headers={**upgrade, "Sec-WebSocket-Key": "A" * 22 + "=="})
    assert client.getresponse().status == 403


def test_a_static_file_arrives_whole_and_head_has_no_body(site):
    with requests.Session() as session:
        address = f"{site.url}/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
        assert int(session.head(address).headers["Content-Length"]) == len(session.get(address).content) > 1e6


def test_killing_serve_outright_leaves_nothing_running(sqlite_site):
    server = sqlite_site.serve()
    wait_for(lambda: sqlite_site.attempt("is_listening", "default").returncode == 0)
    family = psutil.Process(server.pid).children(recursive=True)
    assert len(family) >= 6
    server.kill()
    wait_for(lambda: all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in family), 30)
    assert not is_open(sqlite_site.port)


def test_a_connection_that_postgres_closed_meanwhile_costs_no_request(postgres_site, items_file):
    site = postgres_site
    site.run("import_data", "things", items_file(5))
    site.ask("Collection.objects.update(is_public=True)")
    site.serve("web", "--workers=1")
    others = "datname = current_database() AND pid != pg_backend_pid()"
    for _ in range(2):
        assert site.call("things/items/").status_code == 200
        assert requests.get(f"{site.url}/collections/things/items.csv", timeout=60).text.count("\n") == 21
        site.run(
            "dbshell", "--", "-c", f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"
        )
