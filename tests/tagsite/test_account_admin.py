import re

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.urls import reverse
from playwright.sync_api import expect

from tests.conftest import PASSWORD
from tests.tagsite.test_accounts import NEW, sign_in

FLAGS = {"is_active": "on", "is_staff": "on", "is_superuser": "on"}


def change(client, user, without):
    flags = {name: value for name, value in FLAGS.items() if name != without}
    return client.post(
        reverse("admin:auth_user_change", args=[user.pk]), {"username": user.username, **flags}
    )


@pytest.mark.parametrize("role", ["viewers", "editors"])
def test_the_plus_beside_a_role_makes_an_account_that_has_it(
    transactional_db, open_page, staff, collection, role
):
    page = open_page(reverse("admin:catalog_collection_change", args=[collection.pk]), staff)
    with page.expect_popup() as opened:
        page.click(f"#add_id_{role}")
    popup = opened.value
    popup.fill("#id_username", "newcomer")
    for field in ("#id_password1", "#id_password2"):
        popup.fill(field, PASSWORD)
    popup.locator("[name=_save]").click(no_wait_after=True)
    expect(page.locator(f"#id_{role}").get_by_label("newcomer")).to_be_checked()
    page.locator("[name=_save]").click()
    expect(page.get_by_text("changed successfully")).to_be_visible()
    assert getattr(collection, role).get().username == "newcomer"
    page.goto(reverse("admin:auth_user_changelist"))
    expect(page.get_by_role("row", name="newcomer")).to_contain_text(f"{role[:-1].capitalize()} of films")


@pytest.mark.parametrize("flag", FLAGS)
def test_the_last_admin_stays_one(signed_in, staff, flag):
    User.objects.create_superuser("retired", password=PASSWORD, is_active=False)
    assert "left without an admin" in change(signed_in(staff), staff, without=flag).text
    staff.refresh_from_db()
    assert getattr(staff, flag)


def test_an_admin_can_step_down_once_there_is_another(transactional_db, open_page, staff):
    page = open_page(reverse("admin:auth_user_change", args=[staff.pk]), staff)
    page.uncheck("#id_is_superuser")
    page.locator("[name=_save]").click()
    expect(page.get_by_text("left without an admin")).to_be_visible()
    User.objects.create_superuser("other", password=PASSWORD)
    with page.expect_navigation():
        page.locator("[name=_save]").click()
    assert User.objects.get(is_superuser=True).username == "other"


def test_the_last_admins_are_neither_deleted_nor_left_without_a_password(signed_in, staff):
    client = signed_in(staff)
    client.post(reverse("admin:auth_user_delete", args=[staff.pk]), {"post": "yes"})
    disabling = {"usable_password": "false", "unset-password": "1"}
    assert "left without an admin" in client.post(f"/admin/auth/user/{staff.pk}/password/", disabling).text
    both = [staff.pk, User.objects.create_superuser("other", password=PASSWORD).pk]
    deleting = {"action": "delete_selected", "_selected_action": both, "post": "yes"}
    assert "left without an admin" in client.post(reverse("admin:auth_user_changelist"), deleting).text
    assert User.objects.count() == 2


def test_a_role_that_would_have_no_effect_is_refused(signed_in, staff, stranger):
    assert "count only for staff" in change(signed_in(staff), stranger, without="is_staff").text


def by_email(client, user, mailoutbox):
    client.post(reverse("password_reset"), {"email": user.email})
    form_url = client.get(re.search(r"http://\S+", mailoutbox[0].body)[0]).url
    client.post(form_url, {"new_password1": NEW, "new_password2": NEW})


def as_the_admin_and_the_command_do(client, user, mailoutbox):
    user.set_password(NEW)
    user.save()


@pytest.mark.parametrize("reset", [by_email, as_the_admin_and_the_command_do])
def test_a_new_password_lifts_a_lockout_and_no_other_change_does(client, stranger, mailoutbox, reset):
    for _ in range(10):
        sign_in(client, "stranger", "wrong")
    stranger.save()
    assert sign_in(client, "stranger", PASSWORD).status_code == 429
    reset(client, stranger, mailoutbox)
    sign_in(client, "stranger", NEW)
    assert get_user(client) == stranger
