"""Walks along links that are in memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reached(starts: Iterable[Node], onward: Mapping[Node, Iterable[Node]]) -> set[Node]:
    """The starts, and all that they lead to."""
    found, waiting = set(), list(starts)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting.extend(onward.get(node, ()))
    return found


def closing_circles(links: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """The links from a term to a broader one that would, with those before them, put a term above itself."""
    broader: dict[Node, list[Node]] = defaultdict(list)
    has_narrower, closing = set(), []
    for term, above in links:
        if term == above or (term in has_narrower and term in reached([above], broader)):
            closing.append((term, above))
        else:
            broader[term].append(above)
            has_narrower.add(above)
    return closing
