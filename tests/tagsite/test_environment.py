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


def test_a_home_folder_that_was_open_is_closed(monkeypatch, tmp_path):
    tmp_path.chmod(0o755)
    settings_with(monkeypatch, TAGSITE_HOME=str(tmp_path))
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_a_folder_for_everyone_is_refused_and_left_alone(monkeypatch, tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(ImproperlyConfigured, match="Other users can read"):
        settings_with(monkeypatch, TAGSITE_HOME=str(tmp_path))
    assert tmp_path.stat().st_mode & 0o777 == 0o777


def test_a_sqlite_address_gets_the_embedded_databases_settings(monkeypatch, tmp_path):
    embedded = settings_with(monkeypatch, DATABASE_URL="")["DATABASES"]["default"]
    named = settings_with(monkeypatch, DATABASE_URL=f"sqlite:///{tmp_path}/a.db")["DATABASES"]["default"]
    assert named["OPTIONS"] == embedded["OPTIONS"]
    assert "journal_mode=WAL" in named["OPTIONS"]["init_command"]
    assert (named["NAME"], named["NAME"].stat().st_mode & 0o077) == (tmp_path / "a.db", 0)


def test_an_address_keeps_its_own_options(monkeypatch):
    found = settings_with(
        monkeypatch, DATABASE_URL="postgres://localhost/a?sslmode=require&connect_timeout=9"
    )
    options = found["DATABASES"]["default"]["OPTIONS"]
    assert (options["sslmode"], options["connect_timeout"]) == ("require", 9)
