import re
import shlex

import pytest
from django.core.management import get_commands, load_command_class

from tagsite.cli import OVERVIEW
from tests.docs import PAGES, ROOT, blocks, run_script


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", (ROOT / page).read_text())
    assert [link for link in links if not ((ROOT / page).parent / link).exists()] == []


def test_commands_that_need_more_than_the_sample_are_spelt_right():
    lines = [line for page in PAGES for block in blocks(page, "console") for line in block.splitlines()]
    commands = [
        shlex.split(line.partition("tagsite ")[2], comments=True)
        for line in lines
        if line.startswith("tagsite ")
    ]
    assert commands
    for name, *arguments in commands:
        load_command_class(get_commands()[name], name).create_parser("tagsite", name).parse_args(arguments)


def test_the_overview_lists_every_command():
    apps = ("tagsite", "recommender", "survey", "transfer", "runs", "catalog")
    ours = {name for name, app in get_commands().items() if app in apps}
    assert ours - set(re.findall(r"\w+", OVERVIEW)) == set()


@pytest.mark.slow
@pytest.mark.own_site
def test_every_example_runs_on_the_sample(sqlite_site):
    sqlite_site.run("prepare")
    sqlite_site.serve()
    examples = {page: "".join(blocks(page, "sh")) for page in PAGES}
    assert sum(map(bool, examples.values())) >= 5
    for script in examples.values():
        run_script(script, sqlite_site)
