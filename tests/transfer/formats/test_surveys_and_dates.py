import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Refusal
from tests.importing import load, save, stored
from transfer.formats.dates import DAY_FIRST, MONTH_FIRST, moment, order_of

pytestmark = pytest.mark.django_db
FORMS = (
    "Timestamp,Participant,Harbour [calm],2 [busy],Age\n2024/03/14 10:00:00,r1,4 - well,,30\nx,r2,1,2,41\n"
)
QUALTRICS = (
    "StartDate,ResponseId,Q1_1,Q1_2\n"
    "Start Date,Response ID,How well? - Harbour - calm,How well? - Regatta - busy\n"
    '"{""ImportId"":""startDate""}","{""ImportId"":""_recordId""}","{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\n'
    "2024-03-14,r1,4,\n2024-03-14,r2,1,2\n"
)


@pytest.fixture
def items(tmp_path):
    return save(tmp_path / "items.csv", "id,title\n1,Harbour\n2,Regatta\n3,Twin\n4,Twin\n")


@pytest.mark.parametrize(("text", "pattern"), [(FORMS, "{item} [{tag}]"), (QUALTRICS, "* - {item} - {tag}")])
@pytest.mark.parametrize("together", [True, False])
def test_a_row_a_person_is_read_once_its_columns_are_explained(tmp_path, items, text, pattern, together):
    path = save(tmp_path / "survey.csv", text)
    with pytest.raises(Refusal, match="a row for each person"):
        load(path)
    if not together:
        load(items)
    load(*[items] * together, path, questions={str(path): pattern})
    answers = sorted((a["rater"], a["item"], a["tag"], a["score"]) for a in stored("answer"))
    assert answers == [("r1", "1", "calm", 4), ("r2", "1", "calm", 1), ("r2", "2", "busy", 2)]


@pytest.mark.parametrize(
    ("text", "pattern", "message"),
    [
        ("rater,Twin [a]\nr,1\n", "{item} [{tag}]", "several items are called “Twin”"),
        ("rater,Hill [a]\nr,1\n", "{item} [{tag}]", "no item with the id or title “Hill”"),
        ("rater,1 [a]\nr,1\nr,2\n", "{item} [{tag}]", "line 3: rater: “r” also answered on line 2"),
        ("Timestamp,1 [a]\nt,1\n", "{item} [{tag}]", "no column tells the people apart"),
        ("rater,1 [a]\nr,1\n", "{item}: {tag}", "none of the columns .* fits"),
        ("rater,1 [a]\nr,1\n", "{item}", "once each"),
    ],
)
def test_what_a_survey_leaves_unclear_is_refused(tmp_path, items, text, pattern, message):
    load(items)
    with pytest.raises(Refusal, match=message):
        load(save(tmp_path / "survey.csv", text), questions={"": pattern})


def times(tmp_path, items, *cells, **options):
    rows = "".join(f"r{n},1,a,4,{cell}\n" for n, cell in enumerate(cells))
    load(items, save(tmp_path / "a.csv", f"rater,item,tag,score,answered_at\n{rows}"), **options)
    return [str(answer["answered_at"])[:16] for answer in stored("answer")]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["01/02/2024 15:00", "14/03/2024"], {}),
        (["2/1/24 3:00:00 PM", "3/14/24"], {}),
        (["1.2.2024 15:00"], {}),
        (["2024/02/01 4:00:00 PM GMT+1"], {}),
        (["01/02/2024 15:00"], {"dates": DAY_FIRST}),
    ],
)
def test_the_column_shows_which_is_the_day(tmp_path, items, cells, options):
    assert times(tmp_path, items, *cells, **options)[0] == "2024-02-01 15:00"


def test_a_column_with_both_orders_is_refused(tmp_path, items):
    with pytest.raises(Refusal, match="line 2 has the day first, but line 3 the month"):
        times(tmp_path, items, "14/03/2024", "03/14/2024")


@given(st.datetimes().filter(lambda time: time.year > 999), st.sampled_from([DAY_FIRST, MONTH_FIRST]))
def test_any_time_is_read_back(time, order):
    cell = time.strftime("%d/%m/%Y %H:%M:%S" if order == DAY_FIRST else "%m/%d/%Y %I:%M:%S %p")
    assert order_of("here", [(2, cell)]) in ("", order)
    assert moment(cell, order) == time.replace(microsecond=0).isoformat()
