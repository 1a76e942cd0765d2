"""Guards for pages about a collection."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase

from catalog.models import Collection

View = Callable[..., HttpResponseBase]


def _guard(is_allowed: Callable[[Any, Collection], bool], refusal: str = "") -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, collection: str, **kwargs: Any) -> HttpResponseBase:
            found = Collection.objects.visible_to(request.user).filter(name=collection).first()
            if found and is_allowed(request.user, found):
                return view(request, found, **kwargs)
            # A private collection looks just like one that does not exist.
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            raise PermissionDenied(refusal) if found else Http404

        return guarded

    return decorate


# Each turns the URL's `collection` from a name into the view's second argument.
for_viewers = _guard(lambda user, collection: True)
for_editors = _guard(
    lambda user, collection: collection.is_editable_by(user), "Only the collection's editors can do this."
)
for_staff = _guard(lambda user, collection: user.is_staff, "Only staff can do this.")
