"""Helpers that are not fixtures."""

import os

import pytest


def missing(what):
    """A missing service is a reason to skip, except in the full run."""
    (pytest.fail if os.environ.get("ALL") else pytest.skip)(f"{what} is not installed")
