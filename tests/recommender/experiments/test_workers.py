import json
from pathlib import Path

import pytest

import tagsite
from tests.services import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.own_site]


def test_workers_make_the_same_report_and_tuning_as_the_command(site):
    site.run("import_data", "films", Path(tagsite.__file__).parent / "sample/films.jsonl")
    commands = {
        "figures": ["evaluate", "films", "linear", "bayes", "--json"],
        "trials": ["tune", "films", "linear", "--trials=4", "--at-once=2", "--folds=2", "--json"],
    }
    here = {key: json.loads(site.run(*command))[key] for key, command in commands.items()}
    site.serve()
    for key, command in commands.items():
        run = json.loads(site.run(*command, "--queue"))["run"]
        assert site.ended(f"films/runs/{run}/")["result"][key] == here[key]
    wait_for(lambda: not list(site.folder.glob("home/files/runs/*")))
