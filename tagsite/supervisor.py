"""Keeps a few `tagsite` commands running, and leaves no process behind."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

logger = logging.getLogger(__name__)

GRACE_SECONDS = 5
PARENT = "TAGSITE_SUPERVISOR"  # in a child's environment: the supervisor's process id


class Child:
    def __init__(self, *arguments: str, graceful: bool = False) -> None:
        self.arguments, self.graceful = arguments, graceful
        self.start()

    def start(self) -> None:
        # -P keeps the current folder off the import path.
        self.process = psutil.Popen(
            [sys.executable, "-P", "-m", "tagsite", *self.arguments],
            stdin=subprocess.DEVNULL,
            env={**os.environ, PARENT: str(os.getpid())},
        )
        self.family = {self.process}

    def revive(self) -> None:
        if self.process.poll() is None:
            self._note_family()
            return
        logger.warning("`tagsite %s` stopped, and is being started again.", self.arguments[0])
        self.stop()
        self.start()

    def stop(self) -> None:
        self._note_family()
        if self.graceful:
            with suppress(psutil.Error):
                self.process.terminate()
                self.process.wait(GRACE_SECONDS)
        for member in sorted(self.family, key=lambda member: member is not self.process):
            with suppress(psutil.Error):
                member.kill()
        psutil.wait_procs(self.family, timeout=1)

    def _note_family(self) -> None:
        # Once a parent has died, its children can no longer be found through it.
        with suppress(psutil.Error):
            self.family = {one for one in self.family if one.is_running()} | {
                *self.process.children(recursive=True)
            }


def end_with_supervisor() -> None:
    """For a child, since a supervisor that is killed outright can stop nobody."""
    if parent := os.environ.pop(PARENT, ""):
        threading.Thread(target=_outlive, args=[int(parent)], daemon=True).start()


def _outlive(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    this = psutil.Process()
    for member in [*this.children(recursive=True), this]:
        with suppress(psutil.Error):
            member.kill()


def supervise(children: Sequence[Child], stop: threading.Event) -> None:
    try:
        while not stop.wait(1):
            for child in children:
                child.revive()
    finally:
        for child in children:
            child.stop()
