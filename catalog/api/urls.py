from django.urls import include, path

from catalog.api import views

in_a_collection = [
    path("tags/", views.Tags.as_view(), name="api-tags"),
    path("items/", views.Items.as_view(), name="api-items"),
    path("items/<path:id>/tags/", views.ItemTags.as_view(), name="api-item-tags"),
    # An id may hold slashes, so this must come after every other route under items/.
    path("items/<path:id>/", views.OneItem.as_view(), name="api-item"),
]

urlpatterns = [
    path("collections/", views.Collections.as_view(), name="api-collections"),
    path("collections/<str:collection>/", include(in_a_collection)),
]
