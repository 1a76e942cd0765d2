import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

import tagsite.settings


def settings_with(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return runpy.run_path(tagsite.settings.__file__)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "user:secret@localhost/tagsite"),
        ("REDIS_URL", "localhost:6379"),
        ("EMAIL_URL", "mail.example"),
        ("TAGSITE_TIME_ZONE", "Berlin"),
        ("TAGSITE_TIME_ZONE", "Europe"),
        ("TAGSITE_UPLOAD_LIMIT_MB", "10,240"),
        ("TAGSITE_LOG_LEVEL", "loud"),
    ],
)
def test_a_setting_that_cannot_be_read_is_named(monkeypatch, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^{name} should be") as refused:
        settings_with(monkeypatch, **{name: value})
    assert "secret" not in str(refused.value)


def test_letter_case_spaces_and_empty_values_do_no_harm(monkeypatch):
    found = settings_with(
        monkeypatch, TAGSITE_LOG_LEVEL="info", TAGSITE_HOSTS="a.example, b.example", TAGSITE_VERSIONS_KEPT=""
    )
    assert found["LOGGING"]["root"]["level"] == "INFO"
    assert found["ALLOWED_HOSTS"][-2:] == ["a.example", "b.example"]
    assert found["VERSIONS_KEPT"] == 5
