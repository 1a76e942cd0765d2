import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command


@pytest.fixture
def suggest(train, tmp_path):
    train()

    def suggest_(text, *options):
        file, out = tmp_path / "queries.jsonl", StringIO()
        file.write_text(text)
        call_command("suggest", "films", file, *options, stdout=out)
        return [json.loads(line) for line in out.getvalue().splitlines()]

    return suggest_


def test_answers_come_in_order(suggest):
    answers = suggest(
        '{"item": "toon-0"}\n\n{"id": 7, "year": 1, "tags": ["space", "aliens", "robots"]}', "--limit=1"
    )
    assert [(one["id"], one["suggestions"][0]["tag"]) for one in answers] == [
        ("toon-0", "pixar"),
        ("7", "future"),
    ]


def test_a_bad_query_is_named_by_its_line(suggest):
    with pytest.raises(CommandError, match=r"queries\.jsonl, line 2: tags"):
        suggest('{}\n{"tags": 3}\n')
