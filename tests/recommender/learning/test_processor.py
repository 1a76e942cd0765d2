import threading

import pytest
import torch

from core.progress import Progress
from recommender.learning.processor import side_by_side


@pytest.fixture
def two_cores():
    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(usual)


def test_jobs_run_at_once_on_a_thread_each_and_keep_their_order(two_cores):
    both = threading.Barrier(2)

    def job(name):
        both.wait(60)
        return name, torch.get_num_threads()

    assert side_by_side([lambda _: job("a"), lambda _: job("b")], Progress()) == [("a", 1), ("b", 1)]
    assert torch.get_num_threads() == 2


def test_a_failure_stops_the_other_jobs(two_cores):
    started = threading.Event()

    def failing(progress):
        started.wait(60)
        raise ValueError("ours")

    def endless(progress):
        started.set()
        while True:
            progress.step(0.5)

    with pytest.raises(ValueError, match="ours"):
        side_by_side([failing, endless], Progress())
