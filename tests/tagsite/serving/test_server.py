import socket
import sys
from types import SimpleNamespace

import pytest

from tagsite.serving import server


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the option")
def test_a_client_that_never_reads_is_dropped(monkeypatch):
    monkeypatch.setattr(server, "UNREAD_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.Server("127.0.0.1:0", 1).cfg.when_ready(SimpleNamespace(LISTENERS=[listener]))
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as ours:
            ours.settimeout(30)
            with pytest.raises(OSError, match="Connection timed out"):
                ours.sendall(bytes(2**26))
