"""Starting a report."""

from django import forms
from django.contrib import admin
from django.urls import path

from recommender.admin.options import Lines, OptionsForm, start_view
from recommender.learning.registry import RELEVANCE_MODELS, SUGGESTERS
from recommender.models import Run
from recommender.reports.options import ReportOptions
from recommender.reports.starting import report_run
from recommender.training import parse_settings


class ReportForm(OptionsForm):
    options_type, title, button = ReportOptions, "Compare models in a report", "Make the report"

    models = forms.MultipleChoiceField(
        choices=[
            (heading, [(name, name) for name in family])
            for heading, family in [("Suggestion", SUGGESTERS), ("Relevance", RELEVANCE_MODELS)]
        ],
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose from one group. Each is trained afresh, and nothing goes live.",
    )
    parameters = Lines(required=False, help_text="KEY=VALUE, or MODEL.KEY=VALUE for one model. One a line.")

    def create(self) -> Run:
        given = self.cleaned_data
        settings = parse_settings(given["parameters"])
        return report_run(given["collection"], given["models"], self.options(), settings)


urls = [path("report/", admin.site.admin_view(start_view), {"form_type": ReportForm}, name="start_report")]
