"""How small networks use the processor.

PyTorch shares each product among threads that spin while they wait for each other. On small products that
gains little, and once another process wants a core it makes training several times slower.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from statistics import fmean
from typing import TypeVar

from core.progress import Progress

Result = TypeVar("Result")


@contextmanager
def one_thread() -> Iterator[int]:
    """Yields how many threads PyTorch would have used."""
    import torch

    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield usual
    finally:
        torch.set_num_threads(usual)


def side_by_side(jobs: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """Runs each job on a core of its own, as far as there are cores."""
    shares, abandoned = [0.0] * len(jobs), False

    class Share(Progress):
        def __init__(self, number: int) -> None:
            self.number = number

        def step(self, done: float, message: str = "") -> None:
            if abandoned:
                raise CancelledError
            shares[self.number] = done
            progress.step(fmean(shares), message)

    with one_thread() as cores, ThreadPoolExecutor(cores) as pool:
        try:
            return list(pool.map(lambda number: jobs[number](Share(number)), range(len(jobs))))
        finally:
            abandoned = True  # after Ctrl-C or a failure, the others need not finish


def use_bfloat16(device: str = "cpu") -> bool:
    """bfloat16 is twice as fast on a processor that has it, and slow elsewhere."""
    import torch

    abilities = torch.cpu.get_capabilities()
    return device == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


def best_device() -> str:
    """Where every network trains and every encoder runs: a GPU if there is one. Never ask before a fork."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
