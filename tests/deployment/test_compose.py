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
from tests.site import PAUSABLE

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
    bucket.objects.all().delete()  # moto keeps them for as long as this process runs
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
    imported = site.upload(site.signed_in(), "things", files)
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


def test_a_site_keeps_to_its_prefix_and_sends_no_optional_checksum(postgres_site, s3, items_file):
    site = postgres_site
    site.env["TAGSITE_S3_PREFIX"] = "/first/"
    site.run("import_data", "things", items_file(50))
    site.run("train", "things", "popular")
    (stored,) = s3.objects.all()
    assert stored.key.startswith("first/models/")
    usual = s3.put_object(Key="usual", Body=b"x")
    heads = [
        s3.meta.client.head_object(Bucket=s3.name, Key=one.key, ChecksumMode="ENABLED")
        for one in (stored, usual)
    ]
    assert ["ChecksumCRC32" in head for head in heads] == [False, True]


def test_a_worker_that_is_told_to_stop_has_time_to_finish_its_run(postgres_site, items_file):
    assert SERVICES["worker"]["stop_grace_period"] == "${STOP_GRACE:-1h}"
    site = postgres_site
    site.run("import_data", "things", items_file(200))
    site.serve("web")
    worker = site.start(*arguments("worker"), **PAUSABLE)
    with site.paused():
        run = site.train("things", "linear")
        wait_for(lambda: site.call(run).json()["progress"] >= 0.5)
        worker.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(3)
    assert (site.ended(run)["state"], worker.wait(60)) == ("done", 0)
