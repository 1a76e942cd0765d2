import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.deployment.rater import Rater, open_study

pytestmark = [pytest.mark.slow, pytest.mark.own_site]

MOST_ANSWERS = 300


def test_fifty_raters_answer_during_an_import_and_a_training_run(site, items_file):
    site.run("import_data", "things", items_file(2000))
    link = site.url + open_study(site, "things", questions=MOST_ANSWERS + 1)
    site.serve()
    done = threading.Event()

    def rate(number):
        rater, acknowledged = Rater(link), 0
        while acknowledged < 3 or (acknowledged < MOST_ANSWERS and not done.wait(1)):
            rater.answer(number % 5 + 1)
            acknowledged += 1
        return acknowledged

    with ThreadPoolExecutor(50) as pool:
        raters = [pool.submit(rate, number) for number in range(50)]
        try:
            run = site.train("things", "als", iterations=100, factors=96)
            site.run("import_data", "large", items_file(60_000))
            assert site.ended(run)["state"] == "done"
        finally:
            done.set()
    assert site.ask("Answer.objects.count()") == sum(rater.result() for rater in raters)
    assert "locked" not in site.log.read_text()
