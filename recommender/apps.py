from importlib import import_module

from django.apps import AppConfig


class RecommenderConfig(AppConfig):
    name = "recommender"
    verbose_name = "Models and runs"

    def ready(self) -> None:
        # These register signal receivers and kinds of record.
        for module in ("versions.publishing", "suggestions.feedback", "imports.records", "relevance.cache"):
            import_module(f"recommender.{module}")
