import html
import io
import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog import tags
from survey.models import Rater
from survey.pairs import visible_answers

PAGE, API = "/collections/films/disagreement/", "/api/v1/collections/films/disagreement/"


def run(*arguments, collection="films"):
    output = io.StringIO()
    call_command("disagreement", collection, *arguments, stdout=output)
    return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue()


@pytest.fixture
def answered(add_answers):
    add_answers("a", "funny", [1, 3, 5])
    add_answers("b", "funny", [4, 4, -1])
    add_answers("a", "dogs", [1, 1, 4])
    add_answers("b", "dogs", [2])
    add_answers("c", "dogs", [-1])


def test_figures_that_can_be_worked_out_by_hand(answered):
    report = run("--json")
    counts = [report[name] for name in ("answers", "not_sure", "raters", "pairs", "multi_rated_pairs")]
    assert counts == [11, 2, 3, 4, 3]
    assert report["mean_sd"] == pytest.approx((2 + 0 + 3**0.5) / 3)
    assert (report["mae_floor_mean"], report["mae_floor_median"]) == pytest.approx((8 / 9, 7 / 9))
    assert report["exact_agreement"] == pytest.approx((0 + 2 + 1) / 8)
    assert report["scores_histogram"]["pairs"][:4] == [1, 1, 2, 0]
    assert report["sd_histogram"]["pairs"] == [1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0]
    assert report["by_rater"][0] == pytest.approx(
        {"rater": "r0", "simulated": False, "answers": 5, "compared": 3}
        | {"bias": (-3 + 0 - 1.5) / 3, "distance": 1.5, "spread": 2**0.5, "agreement": (0 + 1 + 0.5) / 3}
    )


def test_the_page_the_api_and_the_command_agree(answered, api, signed_in, staff):
    report, client = run("--json"), api(sees_raters=True)
    assert client.get(API + "raters/").json()["results"] == report.pop("by_rater")
    assert client.get(API).json() == report
    figure = f"{report['mean_sd']:.3f} ± {report['mean_sd_ci99']:.3f}"
    assert figure in signed_in(staff).get(PAGE).text and figure in run()


def test_filters(answered, add_answers, study, collection, signed_in, staff):
    add_answers("c", "funny", [1, 2], prefix="s", study=study)
    Rater.objects.filter(external_id="s0").update(simulated=True)
    assert run("--json", "--tag", "FUNNY")["answers"] == 8
    assert run("--json", "--study", "pilot")["answers"] == 2
    assert run("--json", "--study", "pilot", "--real-only")["answers"] == 1
    assert signed_in(staff).get(PAGE, {"tag": "dogs", "real_only": "on"}).context["report"].answers == 5
    assert "There is no tag called" in signed_in(staff).get(PAGE, {"tag": "cats"}).text
    with pytest.raises(CommandError, match="no study called"):
        run("--study", "other")


def test_excluded_raters_and_blocked_tags_are_left_out_reversibly(answered, collection):
    before = run("--json")
    Rater.objects.filter(external_id="r0").update(excluded=True)
    tags.set_blocked(collection.tags.named("dogs"), True)
    assert run("--json")["answers"] == 4
    Rater.objects.update(excluded=False)
    tags.set_blocked(collection.tags.named("dogs"), False)
    assert run("--json") == before


def test_thin_evidence_tops_no_list(add_answers):
    add_answers("two", "thin", [1, 5])
    add_answers("two alike", "also thin", [3, 3])
    add_answers("split", "fought over", [1, 5] * 5)
    add_answers("three alike", "calm", [2] * 3)
    add_answers("ten alike", "calm", [2] * 10)
    report = run("--json")
    listed = [pair["item"] for pair in report["most_disputed_pairs"] + report["least_disputed_pairs"][::-1]]
    assert listed == ["split", "three alike", "ten alike"]
    assert [[tag["tag"] for tag in report[f"{end}_disputed_tags"]] for end in ("most", "least")] == [
        ["fought over"],
        ["calm"],
    ]


@pytest.mark.parametrize("pairs", [[], [[-1]], [[3]], [[3, 3]], [[1, 5]], [[2, 2]] * 12, [[1, 2], [1, 2]]])
def test_too_few_answers_give_words_and_no_nan(add_answers, collection, signed_in, staff, pairs, recwarn):
    for number, scores in enumerate(pairs):
        add_answers(number, f"tag {number % 2}", scores)
    for tag, kind in zip(collection.tags.all(), ["subjective", "objective"], strict=False):
        tag.labels.create(judge="a", kind=kind)
    page = signed_in(staff).get(PAGE).text
    assert not re.search(r"\b(nan|None|inf)\b", page + run())
    assert re.search("too few answers|no answers here", page)
    assert run("--json")["answers"] == sum(map(len, pairs))
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


def test_others_see_no_rater_and_nothing_of_a_small_pair(answered, add_answers, signed_in, viewer, api):
    add_answers("secret", "rare", [1, 5], prefix="someone")
    client = signed_in(viewer)
    for text in (client.get(PAGE).text, api().get(API).content.decode()):
        assert "someone" not in text and "secret" not in text
    assert client.get(PAGE, {"tag": "rare"}).context["report"].mean_sd is None
    assert api().get(API, {"tag": "rare"}).json()["mean_sd"] is None
    assert api(sees_raters=True).get(API, {"tag": "rare"}).json()["mean_sd"] == pytest.approx(8**0.5)
    assert api("train").get(API + "raters/").status_code == 403
    assert client.get("/collections/films/survey/answers.csv").status_code == 403


def test_answers_by_pair_hide_small_pairs_from_others(answered, collection):
    Rater.objects.filter(external_id="r2").update(simulated=True)
    a, b = (collection.items.with_id(id_).pk for id_ in "ab")
    funny = collection.tags.named("funny").pk
    (pair,) = visible_answers(collection, sees_raters=False, tags=[funny]).values()
    assert (pair.counts, pair.mean, pair.simulated) == ([1, 0, 1, 0, 1], 3, True)
    assert visible_answers(collection, sees_raters=False, items=[b]) == {}
    assert visible_answers(collection, sees_raters=True, items=[a, b])[b, funny].not_sure == 1


def test_raters_can_be_sorted_and_those_without_the_figure_come_last(answered, add_answers, signed_in, staff):
    add_answers("alone", "dogs", [3], prefix="lone")
    for order, expected in [("bias", ["r0", "r1", "r2", "lone0"]), ("-bias", ["r2", "r1", "r0", "lone0"])]:
        assert [
            one.rater for one in signed_in(staff).get(PAGE, {"order": order}).context["page"].rows
        ] == expected


def test_a_rater_who_was_never_sure_has_no_figures(answered, add_answers):
    add_answers("a", "dogs", [-1], prefix="unsure")
    counts = {"rater": "unsure0", "simulated": False, "answers": 1, "compared": 0}
    assert run("--json")["by_rater"][-1] == counts | dict.fromkeys(
        ["bias", "spread", "distance", "agreement"]
    )


def test_the_pages_queries_do_not_grow_with_the_answers(answered, add_answers, signed_in, staff):
    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(PAGE)
        return len(made)

    client = signed_in(staff)
    before = queries()
    for number in range(8):
        add_answers(number, f"tag {number}", [1, 2, 3, 4], prefix=f"{number}-")
    assert queries() == before


def test_the_movies_give_the_papers_figures(transactional_db, shared_data):
    files = [shared_data / "movies" / f"{name}.json.gz" for name in ("metadata", "tags", "survey_answers")]
    call_command("import_data", "movies", *files, shared_data / "movie-tag-kinds.csv", stdout=io.StringIO())
    report = run("--json", collection="movies")
    expected = {
        "answers": 58_903,
        "not_sure": 7740,
        "pairs": 40_013,
        "multi_rated_pairs": 5942,
        "mean_sd": 0.742,
    }
    expected |= {
        "mean_sd_ci99": 0.023,
        "mae_floor_mean": 0.19,
        "mae_floor_median": 0.173,
        "alpha_ordinal": 0.529,
    }
    assert {name: round(report[name], 3) for name in expected} == expected
    by_kind = {kind: (one["pairs"], round(one["mean_sd"], 3)) for kind, one in report["by_kind"].items()}
    assert by_kind == {"subjective": (945, 0.866), "objective": (4997, 0.718)}


def test_the_page_links_to_its_own_figures_as_json(answered, signed_in, viewer):
    client = signed_in(viewer)
    page = client.get(PAGE, {"study": "", "tag": "funny", "real_only": "on", "page": 2})
    link = html.unescape(re.search(r'href="([^"]+)" download="films-disagreement.json"', page.text)[1])
    assert client.get(link).json() == page.context["report"].model_dump()


def test_a_filter_that_leaves_nothing_says_so(answered, study, signed_in, viewer):
    assert "fits this filter" in signed_in(viewer).get(PAGE, {"study": study.name}).text


def test_the_command_shows_the_figure_that_it_ranks_by(answered):
    pair = run("--json")["most_disputed_pairs"][0]
    assert re.search(rf"{pair['adjusted_sd']:.2f} +2.00 +3 .*funny", run())


def test_the_chart_of_kinds_is_drawn_only_when_it_has_both(answered, collection, signed_in, staff):
    for name, kind in [("funny", "subjective"), ("dogs", "objective")]:
        collection.tags.named(name).labels.create(judge="a", kind=kind)
    client, title = signed_in(staff), "SVG of Subjective and objective tags"
    assert title in client.get(PAGE).text
    assert "By kind of tag" not in client.get(PAGE, {"tag": "funny"}).text
    collection.tags.named("dogs").labels.update(kind="subjective")
    assert title not in client.get(PAGE).text


def test_a_unanimous_pair_or_tag_is_never_among_the_most_disputed(add_answers):
    add_answers("split", "fought over", [1, 2, 4, 5])
    for number in range(7):
        add_answers(number, f"calm {number}", [3] * 4)
    report = run("--json")
    assert [pair["item"] for pair in report["most_disputed_pairs"]] == ["split"]
    assert [tag["tag"] for tag in report["most_disputed_tags"]] == ["fought over"]
    assert len(report["least_disputed_pairs"]) == len(report["least_disputed_tags"]) == 7
