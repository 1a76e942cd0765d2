from django.urls import URLPattern, URLResolver, include, path

from catalog import column_views, downloads, views

in_a_collection: list[URLPattern | URLResolver] = [
    path("", views.items, name="items"),
    path("items.csv", downloads.download_items, name="download-items"),
    path("items/<int:item>/", views.item, name="item"),
    path("items/<int:item>/next/", views.neighbour, {"forward": True}, name="next-item"),
    path("items/<int:item>/previous/", views.neighbour, {"forward": False}, name="previous-item"),
    path("items/<int:item>/tags/", views.add_item_tag, name="add-item-tag"),
    path("items/<int:item>/tags/<int:tag>/remove/", views.remove_item_tag, name="remove-item-tag"),
    path("items/<int:item>/columns/", column_views.publish_column, name="publish-column"),
    path("tags/", views.tags, name="tags"),
    path("tags/<int:tag>/", views.tag, name="tag"),
    path("vocabulary/", include("catalog.vocabulary.urls")),
    path("completions/", views.completions, name="completions"),
]

urlpatterns = [
    path("", views.collections, name="collections"),
    path("collections/<str:collection>/", include(in_a_collection)),
]
