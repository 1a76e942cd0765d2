"""Who may do what. Pages, the admin and the API all ask here, and docs/roles.md shows the table.

A new right is one line of `Right`. A page is guarded by `@needs(Right.TRAIN)`, a template asks
`{% if may.train %}`, and an API view names its `read_right` and `write_right`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property, wraps
from typing import Any

from django.contrib.auth.backends import BaseBackend, ModelBackend
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponseBase

from catalog.models import Collection, CollectionQuerySet, Scope, Token

View = Callable[..., HttpResponseBase]


class Role(IntEnum):
    """Each includes those before it."""

    NONE = 0
    VISITOR = 1  # anyone, in a public collection
    VIEWER = 2
    EDITOR = 3
    MANAGER = 4  # staff with the permission below, in every collection
    ADMIN = 5  # a superuser


MANAGING = "catalog.manage_collections"
MANAGED_APPS = {"catalog", "runs", "transfer", "survey", "recommender"}


@dataclass(frozen=True)
class Rule:
    words: str
    role: Role  # the least that has it
    scope: Scope | None = None  # the least that a token needs; with none, no token has it
    permissions: str = ""  # Django's, by which other staff have it too, and which its admin pages check
    token_flag: str = ""  # a field that must be set on the token as well


class Right(Enum):
    VIEW = Rule("see the collection", Role.VISITOR, Scope.READ, "catalog.view_collection")
    TAG = Rule("tag items and judge tags", Role.EDITOR, Scope.WRITE, "catalog.change_itemtag")
    EDIT_ITEMS = Rule("add and edit items", Role.MANAGER, Scope.WRITE, "catalog.add_item catalog.change_item")
    DELETE_ITEMS = Rule("delete items", Role.MANAGER, Scope.WRITE, "catalog.delete_item")
    TIDY_TAGS = Rule("rename, merge and block tags", Role.MANAGER, None, "catalog.change_tag")
    IMPORT = Rule("import files", Role.MANAGER, None, "runs.add_run catalog.change_collection")
    CONFIGURE = Rule("change members and settings", Role.MANAGER, None, "catalog.change_collection")
    TRAIN = Rule("start, follow and cancel runs", Role.MANAGER, Scope.TRAIN, "runs.add_run")
    RESTORE = Rule("restore a model version", Role.MANAGER, None, "recommender.change_modelversion")
    RUN_STUDIES = Rule("set up studies", Role.MANAGER, None, "survey.add_study survey.change_study")
    SEE_RATERS = Rule("see single raters", Role.MANAGER, Scope.READ, "survey.view_answer", "sees_raters")
    WRITE_ANSWERS = Rule("add survey answers", Role.MANAGER, Scope.WRITE, "survey.add_answer", "sees_raters")
    DELETE_COLLECTION = Rule("delete a collection", Role.ADMIN, None, "catalog.delete_collection")
    MAKE_TOKENS = Rule("make API tokens", Role.ADMIN, None, "catalog.add_token")

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @property
    def refusal(self) -> str:
        return f"Only {self.rule.role.name.lower()}s can {self.rule.words}."

    @property
    def token_refusal(self) -> str:
        scope, flag = self.rule.scope, self.rule.token_flag.replace("_", " ")
        if scope is None:
            return f"A token cannot {self.rule.words}."
        return f"This needs a token with the {scope} scope{flag and f' that {flag}'}."

    def is_granted_to(self, user: Any) -> bool:
        """In every collection, by single permissions."""
        return bool(user.is_staff and self.rule.permissions and user.has_perms(self.rule.permissions.split()))

    def is_held_by(self, token: Token) -> bool:
        scope, flag = self.rule.scope, self.rule.token_flag
        return bool(scope and token.grants(scope) and (not flag or getattr(token, flag)))


class ManagerBackend(BaseBackend):
    """Gives managers the admin's pages about collections, those of models yet to come included."""

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        reserved = {
            name for one in Right if one.rule.role > Role.MANAGER for name in one.rule.permissions.split()
        }
        is_managed = perm not in reserved and not perm.endswith("_token")
        return is_managed and self.has_module_perms(user_obj, perm.partition(".")[0])

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return app_label in MANAGED_APPS and user_obj.is_staff and ModelBackend().has_perm(user_obj, MANAGING)


def site_role(user: Any) -> Role:
    if not (user.is_staff and user.has_perm(MANAGING)):
        return Role.NONE
    return Role.ADMIN if user.is_superuser else Role.MANAGER


def sees_every_collection(user: Any) -> bool:
    # Whoever may do something to all of them must be able to see what they do.
    return any(right.is_granted_to(user) for right in Right)


def visible_collections(user: Any) -> CollectionQuerySet:
    if sees_every_collection(user):
        return Collection.objects.all()
    allowed = Q(is_public=True)
    if user.is_authenticated:
        allowed |= Q(pk__in=user.viewed_collections.all()) | Q(pk__in=user.edited_collections.all())
    return Collection.objects.filter(allowed)


class Rights:
    """A user's, in a collection that they can see, or without one in all collections."""

    def __init__(self, user: Any, collection: Collection | None = None) -> None:
        self.user, self.collection = user, collection

    def has(self, right: Right) -> bool:
        if right is Right.VIEW and self.collection:
            return True
        return right.is_granted_to(self.user) or self.role >= right.rule.role

    def require(self, right: Right) -> None:
        if not self.has(right):
            raise PermissionDenied(right.refusal)

    def __getitem__(self, name: str) -> bool:
        return self.has(Right[name.upper()])

    @property
    def has_admin_pages(self) -> bool:
        return self.user.is_staff and (self.user.is_superuser or bool(self.user.get_all_permissions()))

    @cached_property
    def role(self) -> Role:
        user, collection = self.user, self.collection
        if role := site_role(user):
            return role
        if collection and user.is_authenticated and collection.editors.filter(pk=user.pk).exists():
            return Role.EDITOR
        if sees_every_collection(user) or (collection and collection.viewers.filter(pk=user.pk).exists()):
            return Role.VIEWER
        return Role.VISITOR if collection else Role.NONE


def rights_of(request: HttpRequest) -> Rights:
    """In the collection that the page is about, if it is about one."""
    return getattr(request, "rights", None) or Rights(request.user)


def template_context(request: HttpRequest) -> dict[str, Rights]:
    # A request can be refused before its user is known.
    return {"may": rights_of(request)} if hasattr(request, "user") else {}


def needs(right: Right) -> Callable[[View], View]:
    """Guards a page, and turns the URL's `collection` from a name into the view's second argument."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Any, collection: str, **kwargs: Any) -> HttpResponseBase:
            if found := visible_collections(request.user).filter(name=collection).first():
                request.rights = Rights(request.user, found)
                if request.rights.has(right):
                    return view(request, found, **kwargs)
            # A private collection looks just like one that does not exist.
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            raise PermissionDenied(right.refusal) if found else Http404

        return guarded

    return decorate


for_viewers, for_editors = needs(Right.VIEW), needs(Right.TAG)
