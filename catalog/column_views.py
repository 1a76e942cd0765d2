from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from catalog.access import Right, needs
from catalog.columns import set_published
from catalog.models import Collection
from core.errors import Missing


@require_POST
@needs(Right.CONFIGURE)
def publish_column(request: HttpRequest, collection: Collection, item: int) -> HttpResponse:
    """One of this item's columns, for all of the collection's items."""
    found, publish = get_object_or_404(collection.items, pk=item), "publish" in request.POST
    # A form sends a line break as CR LF, whatever the name has.
    wanted = request.POST.get("publish" if publish else "hide", "").split()
    if not (names := [name for name in found.extra if name.split() == wanted]):
        raise Missing("The item has no such column.")
    set_published(collection, names[0], publish)
    who = "Everyone who can see the collection now sees" if publish else "Only editors now see"
    messages.success(request, f"{who} “{names[0]}”.")
    return redirect(found)
