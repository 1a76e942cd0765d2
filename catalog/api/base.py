"""Base views. They settle who is calling and what they may reach, before a handler runs."""

import re
from typing import Any, TypeVar, get_origin

from django.urls import resolve, reverse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from pydantic import BaseModel
from rest_framework.exceptions import (
    MethodNotAllowed,
    NotAuthenticated,
    PermissionDenied,
    Throttled,
)
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.views import APIView

from catalog.access import Right, Rights, visible_collections
from catalog.api.authentication import TokenCall
from catalog.models import Collection, CollectionQuerySet, Token
from core.api.json import AlwaysJSON
from core.errors import Missing, Refusal
from core.limits import Limit

Shape = TypeVar("Shape", bound=BaseModel)
ITEM_ADDRESS = re.compile(r"/api/v1/collections/[^/]+/items/[^/]+/")


class SiteAPIView(APIView):
    """Takes a token, or a signed-in user's session."""

    content_negotiation_class = AlwaysJSON
    token: Token | None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.token = request.auth.token if isinstance(request.auth, TokenCall) else None
        if self.token is None and not request.user.is_authenticated:
            raise NotAuthenticated("Send a token as `Authorization: Bearer TOKEN`.")
        if self.token and self.token.requests_a_minute:
            limit = Limit(f"token:{self.token.pk}", f"{self.token.requests_a_minute}/minute")
            if not limit.allows(request):
                raise Throttled(limit.wait())

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        allowed = ", ".join(method for method in self.allowed_methods if method not in ("HEAD", "OPTIONS"))
        raise MethodNotAllowed(request.method, f"This address takes {allowed}, not {request.method}.")

    def collections(self) -> CollectionQuerySet:
        if self.token is None:
            return visible_collections(self.request.user)
        limit = self.token.collection_id
        return Collection.objects.filter(pk=limit) if limit else Collection.objects.all()

    @property
    def caller(self) -> str:
        return f"token:{self.token.name}" if self.token else self.request.user.get_username()

    def body(self, shape: type[Shape]) -> Shape:
        in_address = self.request.query_params.keys() if self.request.META.get("QUERY_STRING") else set()
        if misplaced := in_address & shape.__pydantic_fields__.keys():
            raise Refusal(f"“{min(misplaced)}” belongs in the JSON body, not in the address.")
        given = self.request.data or {}
        if not isinstance(given, dict):
            raise Refusal("The body should be a JSON object.")
        return shape.model_validate(given)

    def query(self, shape: type[Shape]) -> Shape:
        given = self.request.query_params
        if unknown := given.keys() - shape.model_fields.keys():
            known = ", ".join(shape.model_fields)
            raise Refusal(f"This call has no parameter “{min(unknown)[:30]}”. It has {known}.")
        return shape.model_validate(
            {
                name: given.getlist(name) if get_origin(field.annotation) is list else given[name]
                for name, field in shape.model_fields.items()
                if name in given
            }
        )


def _ending_of_id(request: Any, id_: str) -> str:
    """Routes see `items/a%2Ftags/` decoded, as the tags of `a`. This gives back the id's `tags`."""
    if not ITEM_ADDRESS.fullmatch(request.META.get("RAW_URI", "").partition("?")[0]):
        return ""
    whole = request.path_info.split("/", 6)[6][:-1]
    return whole[len(id_) + 1 :]


class CollectionAPIView(SiteAPIView):
    """For URLs under `collections/<collection>/`. Handlers find it as `self.collection`."""

    collection: Collection
    # What GET needs, what any other method does, and what DELETE does if that differs.
    read_right, write_right = Right.VIEW, Right.TAG
    delete_right: Right | None = None

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("id") == "-" and "id" in request.GET:  # for ids that no path can carry, such as `..`
            request.GET = request.GET.copy()
            kwargs["id"] = request.GET.pop("id")[-1]
        elif "id" in kwargs and (ending := _ending_of_id(request, kwargs["id"])):
            item_view = resolve(reverse("api-item", args=["-", "-"])).func
            return item_view(request, collection=kwargs["collection"], id=f"{kwargs['id']}/{ending}")
        self.collection_name = kwargs.pop("collection")
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        found = self._visible_collection(request.auth)
        if found is None:
            # The same words whether it is private or does not exist.
            raise Missing("There is no such collection, or you may not see it.")
        self.collection = found
        if request.method == "DELETE" and self.delete_right:
            self.require(self.delete_right)
        else:
            self.require(self.read_right if request.method in SAFE_METHODS else self.write_right)

    def _visible_collection(self, call: Any) -> Collection | None:
        if not isinstance(call, TokenCall):
            return self.collections().filter(name=self.collection_name).first()
        found = call.collection
        return found if found and call.token.collection_id in (None, found.pk) else None

    def may(self, right: Right) -> bool:
        if self.token:
            return right.is_held_by(self.token)
        return Rights(self.request.user, self.collection).has(right)

    def require(self, right: Right) -> None:
        if not self.may(right):
            raise PermissionDenied(right.token_refusal if self.token else right.refusal)

    @property
    def sees_raters(self) -> bool:
        return self.may(Right.SEE_RATERS)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "catalog.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
