"""Keeps a few `tagsite` commands running, and leaves no process behind."""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

import psutil

logger = logging.getLogger(__name__)

GRACE_SECONDS = 5


class Child:
    def __init__(self, *arguments: str, graceful: bool = False) -> None:
        self.arguments, self.graceful = arguments, graceful
        self.start()

    def start(self) -> None:
        # -P keeps the current folder off the import path.
        self.process = psutil.Popen(
            [sys.executable, "-P", "-m", "tagsite", *self.arguments], stdin=subprocess.DEVNULL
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


def supervise(children: Sequence[Child], stop: threading.Event) -> None:
    try:
        while not stop.wait(1):
            for child in children:
                child.revive()
    finally:
        for child in children:
            child.stop()
