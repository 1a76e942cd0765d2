import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest
import requests

from tests.site import Site

pytestmark = pytest.mark.own_site

ROOT = Path(__file__).parents[2]


def test_a_new_site_is_safe_and_trains_on_its_worker(site, items_file):
    site.run("import_data", "things", items_file(200))
    server = site.serve()
    family = psutil.Process(server.pid).children(recursive=True)
    listening = {
        c.laddr.ip for one in family for c in one.net_connections() if c.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}
    assert "DEBUG" not in requests.get(f"{site.url}/nothing", timeout=60).text
    assert (site.folder / "home/secret_key").stat().st_mode & 0o077 == 0

    assert site.ended(site.train("things", "linear"))["result"] == {"version": 1}
    best = site.call("things/suggest/", {"tags": ["tag-3-0", "tag-3-1"]}).json()["suggestions"][0]
    assert best["tag"].startswith("tag-3-")

    second = site.attempt("serve", f"--port={site.port}")
    assert (second.returncode, "Try another --port" in second.stderr) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_serves_the_sample(source, tmp_path):
    """The package goes into an environment of its own, which borrows only the libraries from this one."""
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    home = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", package], check=True
    )
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    with Site(tmp_path / "site", program=home / "bin/tagsite") as site:
        assert site.ask("str(settings.ASSETS)").startswith(str(home))
        site.run("prepare")
        site.serve("web")
        page = requests.get(f"{site.url}/collections/sample/items/1/", timeout=60).text
        assert "Toy Story" in page
        assert "linear v1" in page
        for asset in re.findall(r'"(/static/[^"]+)"', page):
            assert requests.get(site.url + asset, timeout=60).ok, asset
