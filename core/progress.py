"""How long work tells the outside what it is doing."""

from collections.abc import Callable
from typing import Any


class Progress:
    """Silent. A run passes a subclass that records it all and raises to cancel the work."""

    def step(self, done: float, message: str = "") -> None:
        """`done` goes from 0 to 1. Cheap enough to call for every batch."""

    def log(self, message: str) -> None:
        """A line for the run's log."""

    def curve(self, name: str, x: float, y: float) -> None:
        """A point on a curve that the run's page draws live, such as loss by epoch."""

    def fact(self, name: str, value: Any) -> None:
        """A JSON value that the run records, such as the device that it used."""

    def part(self, start: float, end: float) -> "Progress":
        """For inner work whose own 0 to 1 covers `start` to `end` of this."""
        return _Part(self, start, end)


class _Part(Progress):
    def __init__(self, whole: Progress, start: float, end: float) -> None:
        self.whole, self.start, self.end = whole, start, end

    def step(self, done: float, message: str = "") -> None:
        self.whole.step(self.start + done * (self.end - self.start), message)

    def log(self, message: str) -> None:
        self.whole.log(message)

    def curve(self, name: str, x: float, y: float) -> None:
        self.whole.curve(name, x, y)

    def fact(self, name: str, value: Any) -> None:
        self.whole.fact(name, value)


Step = Callable[[float, str], None]
