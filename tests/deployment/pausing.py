"""Settings under which a test can hold runs half way, and so catch them in the act on any machine."""

import time

from django.apps import AppConfig

from tagsite.settings import *  # noqa: F403
from tagsite.settings import HOME, INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, f"{__name__}.Pausing"]


class Pausing(AppConfig):
    name = __name__

    def ready(self):
        from runs.progress import RunProgress

        step = RunProgress.step

        def step_or_pause(progress, done, message=""):
            step(progress, done, message)
            while done >= 0.5 and (HOME / "pause").exists():
                time.sleep(0.05)
                step(progress, done, message)  # raises if the run has been cancelled

        RunProgress.step = step_or_pause
