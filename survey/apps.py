from importlib import import_module

from django.apps import AppConfig


class SurveyConfig(AppConfig):
    name = "survey"

    def ready(self) -> None:
        # These register signal receivers and kinds of record.
        for module in ("merging", "records.answers", "records.labels", "records.raters", "records.studies"):
            import_module(f"survey.{module}")
