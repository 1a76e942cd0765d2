"""Mistakes that a user can put right. Commands, pages, runs and the API all show their message."""

from collections.abc import Sequence

from pydantic import ValidationError


class Refusal(Exception):
    status = 400


class Missing(Refusal):
    status = 404


class NotReady(Refusal):
    """Right request, wrong moment: nothing is trained yet, say."""

    status = 409


class TooLarge(Refusal):
    status = 413


def describe(error: ValidationError) -> str:
    """The first few faults on one line, each after the field that it is in."""
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")])
        )
        for fault in error.errors()[:5]
    )


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"“{name[:40]}”" for name in names[:20]) + (" and more" if len(names) > 20 else "")
