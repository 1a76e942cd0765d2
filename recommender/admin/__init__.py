from recommender.admin import runs, versions  # noqa: F401  (importing them registers their pages)
