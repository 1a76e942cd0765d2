"""docker-compose.yml's own commands and health checks, as plain processes."""

import gzip
import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import boto3
import pytest
import requests
import yaml
from moto.server import ThreadedMotoServer

from tests.services import free_port, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.own_site]

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def arguments(service):
    program, *rest = SERVICES[service]["command"]
    assert program == "tagsite"
    return [re.sub(r"\$\{\w+:-(.*)\}", r"\1", word) for word in rest]


def is_healthy(site, service):
    _, program, *rest = SERVICES[service]["healthcheck"]["test"]
    command = [Path(sys.executable).with_name(program), *(w.replace(":8000", f":{site.port}") for w in rest)]
    return subprocess.run(command, env=site.env, capture_output=True).returncode == 0


def submit(session, address, form, **more):
    session.get(address)
    return session.post(address, {**form, "csrfmiddlewaretoken": session.cookies["csrftoken"]}, **more)


def upload_and_import(site, collection, files):
    """Through the admin's pages. Returns the ended run."""
    password = re.search(r"with the password (\S+)", site.log.read_text())[1]
    with requests.Session() as admin:
        submit(admin, f"{site.url}/accounts/login/", {"username": "admin", "password": password})
        parts = [("files", file) for file in files]
        preview = submit(admin, f"{site.url}/admin/runs/run/import/", {}, files=parts)
        as_found = dict(re.findall(r'name="(column-[\d-]+)".*?value="(\w*)" selected', preview.text, re.S))
        page = submit(admin, preview.url, {**as_found, "collection": collection, "start": ""})
    (run,) = re.findall(r"/run/(\d+)/", page.url)
    return site.ended(f"{collection}/runs/{run}/")


def zipped(name, text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def s3(postgres_site):
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    bucket = boto3.resource("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys).Bucket(
        "models"
    )
    bucket.create()
    postgres_site.env |= {name.upper(): value for name, value in keys.items()}
    postgres_site.env |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "TAGSITE_S3_BUCKET": "models"}
    postgres_site.env["AWS_EC2_METADATA_DISABLED"] = "true"
    yield bucket
    server.stop()


def test_services_that_share_only_postgres_redis_and_s3(postgres_site, s3, items_file, tmp_path):
    site = postgres_site
    site.env |= {
        "TAGSITE_SECRET_KEY": "k" * 50,
        "TAGSITE_LOG_FORMAT": SERVICES["web"]["environment"]["TAGSITE_LOG_FORMAT"],
    }
    assert not is_healthy(site, "worker")
    site.serve(*arguments("web"), "--host=127.0.0.1", TAGSITE_HOME=str(tmp_path / "web"))
    for service in ("worker", "gpu-worker", "scheduler"):
        site.start(*arguments(service), TAGSITE_HOME=str(tmp_path / service))
    for service in ("web", "worker", "gpu-worker", "scheduler"):
        wait_for(lambda service=service: is_healthy(site, service))

    files = [
        ("items.jsonl.gz", gzip.compress(items_file(300).read_bytes())),
        ("more.zip", zipped("more.csv", "id,tags\nzipped,tag-0-0\n")),
        *(("två ord.csv", f"id,tags\n{name},tag-0-0\n") for name in ("same name", "other file")),
    ]
    imported = upload_and_import(site, "things", files)
    assert imported["state"] == "done", imported["status"]
    assert imported["result"]["counts"][0]["added"] == 303

    runs = [site.train("things", "gmf", epochs=2), site.train("things", "linear")]
    assert [site.ended(run)["state"] for run in runs] == ["done", "done"]
    assert site.call(runs[0]).json()["facts"]["device"]
    for model in ("gmf", "linear"):
        assert site.call("things/suggest/", {"model": model}).json()["model"] == model

    asked = {"models": ["linear", "gmf"], "params": {"epochs": 2}}
    report = site.call("things/reports/", asked).json()["id"]
    assert site.ended(f"things/runs/{report}/")["state"] == "done"
    ranking = site.call(f"things/reports/{report}/").json()["figures"]["ranking"]
    assert set(ranking) == {"linear", "gmf", "popular", "random"}
    wait_for(lambda: [one.key.partition("/")[0] for one in s3.objects.all()] == ["models", "models"])
    assert not list(tmp_path.rglob("files"))

    requests.get(site.url, headers={"Host": "elsewhere.example"}, timeout=60)
    logged = [json.loads(line) for line in site.log.read_text().splitlines() if line.startswith("{")]
    assert "django.security.DisallowedHost" in [entry["name"] for entry in logged]


def test_deployment_checks_pass_behind_a_tls_proxy(sqlite_site):
    sqlite_site.env["TAGSITE_BEHIND_TLS_PROXY"] = "1"
    assert "no issues" in sqlite_site.run("check", "--deploy", "--fail-level=WARNING")
