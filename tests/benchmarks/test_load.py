import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.load import CONNECTIONS, load


class Recorder(BaseHTTPRequestHandler):
    """Answers with the status that the path names."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((body, self.headers["Authorization"], self.client_address))
        time.sleep(0.01)
        self.send_response(int(self.path.strip("/")))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    if not shutil.which("wrk"):
        pytest.skip("wrk is not installed")
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_every_body_arrives_intact_over_a_fixed_set_of_connections(server):
    bodies = [b"12:34", "東京\n\0".encode(), b""]
    result = load(f"{server.url}/200", bodies, {"Authorization": "Bearer x"}, seconds=1)
    sent, tokens, clients = map(set, zip(*server.seen, strict=True))
    assert (sent, tokens, len(clients)) == (set(bodies), {"Bearer x"}, CONNECTIONS)
    assert result.failed == 0
    assert 0 <= len(server.seen) - result.requests <= CONNECTIONS
    assert 10 <= result.p50_ms <= result.p99_ms


@pytest.mark.parametrize("status", [302, 500])
def test_redirects_and_errors_count_as_failed(server, status):
    result = load(f"{server.url}/{status}", [b"{}"], seconds=1)
    assert result.failed == result.requests > 0


@pytest.mark.parametrize(
    ("url", "bodies", "seconds", "message"),
    [
        ("http://elsewhere.invalid/", [b"{}"], 1, "loopback"),
        ("http://127.0.0.1@elsewhere.invalid/", [b"{}"], 1, "loopback"),
        ("http://127.0.0.1/", [], 1, "no bodies"),
        ("http://127.0.0.1/", [b"{}"], 0, "seconds"),
        ("http://127.0.0.1/", [b"{}"], 3600, "seconds"),
    ],
)
def test_bad_arguments_are_refused(monkeypatch, url, bodies, seconds, message):
    monkeypatch.delattr("subprocess.run")  # nothing is sent even if a check is broken
    with pytest.raises(ValueError, match=message):
        load(url, bodies, seconds=seconds)


def test_paths_are_asked_in_turn(server):
    done = load(server.url, [b"a", b"b"], seconds=1, connections=1, paths=["/200", "/404"])
    assert done.failed == pytest.approx(done.requests / 2, abs=1)
