import re

from django.contrib.auth import get_user
from django.urls import reverse

from tagsite.first_start import create_first_admin
from tests.conftest import PASSWORD

NEW = "another long password"


def sign_in(client, username, password, **headers):
    return client.post(reverse("login"), {"username": username, "password": password}, **headers)


def test_the_first_admins_password_is_shown_once_and_works(db, client):
    password = re.search(r"password (\S+)", create_first_admin())[1]
    assert create_first_admin() is None
    sign_in(client, "admin", password)
    assert get_user(client).is_superuser


def test_changing_a_password(client, stranger):
    sign_in(client, "stranger", PASSWORD)
    form = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    assert "Password changed" in client.post(reverse("password_change"), form, follow=True).text
    stranger.refresh_from_db()
    assert stranger.check_password(NEW)


def test_resetting_a_password_by_email(client, stranger, mailoutbox):
    client.post(reverse("password_reset"), {"email": stranger.email})
    form_url = client.get(re.search(r"http://\S+", mailoutbox[0].body)[0]).url
    client.post(form_url, {"new_password1": NEW, "new_password2": NEW})
    sign_in(client, "stranger", NEW)
    assert get_user(client) == stranger


def test_guessing_is_stopped_whatever_address_it_claims(client, stranger):
    for attempt in range(10):
        sign_in(client, "stranger", "wrong", HTTP_X_FORWARDED_FOR=f"192.0.2.{attempt}")
    assert sign_in(client, "stranger", PASSWORD).status_code == 429
    assert not get_user(client).is_authenticated
