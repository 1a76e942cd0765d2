"""Accounts in the admin. No change there may leave the site without an admin, or a role without effect."""

from typing import Any

from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ManyToManyField
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest

from catalog.access import Role, site_role
from core.stale_forms import RefusesStaleForms

ADMIN_FLAGS = ["is_active", "is_staff", "is_superuser"]
LAST_ADMIN = "The site would be left without an admin. Make someone else an active superuser first."


def are_the_last_admins(users: Any) -> bool:
    with transaction.atomic():
        # Locked, or two admins could demote each other at the same moment.
        admins = User.objects.filter(**dict.fromkeys(ADMIN_FLAGS, True)).select_for_update().order_by("pk")
        able = {one for one in admins if one.has_usable_password()}
    return bool(able) and able <= set(users)


class AccountForm(UserChangeForm):
    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if are_the_last_admins([self.instance]):
            for flag in ADMIN_FLAGS:
                if not given.get(flag):
                    self.add_error(flag, LAST_ADMIN)
        elif not given.get("is_staff") and any(
            map(given.get, ["is_superuser", "groups", "user_permissions"])
        ):
            self.add_error("is_staff", "Groups, permissions and being a superuser count only for staff.")


class PasswordForm(AdminPasswordChangeForm):
    def clean(self) -> Any:
        given = super().clean()
        if not self.cleaned_data["set_usable_password"] and are_the_last_admins([self.user]):
            self.add_error("usable_password", LAST_ADMIN)
        return given


class UserAdmin(RefusesStaleForms, auth_admin.UserAdmin):
    form, change_password_form = AccountForm, PasswordForm
    list_display = ["username", "email", "role", "is_active"]
    # Django's two-pane chooser and split date fields have parts that a screen reader cannot name.
    filter_horizontal = ()
    readonly_fields = ["last_login", "date_joined"]

    def formfield_for_manytomany(self, db_field: ManyToManyField, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "groups":
            kwargs["widget"] = CheckboxSelectMultiple
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("edited_collections", "viewed_collections")

    def role(self, user: Any) -> str:
        if (role := site_role(user)) > Role.NONE:
            return role.name.capitalize()
        roles = [f"Editor of {one.name}" for one in user.edited_collections.all()]
        roles += [f"Viewer of {one.name}" for one in user.viewed_collections.all()]
        if user.is_staff and user.get_all_permissions():
            roles.append("Staff with single permissions")
        return ", ".join(roles) or "None"

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, lacking, [LAST_ADMIN] if are_the_last_admins(objs) else protected


class GroupAdmin(RefusesStaleForms, auth_admin.GroupAdmin):
    filter_horizontal = ()
