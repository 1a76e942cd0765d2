"""Where a lower app needs a higher one, a list here names it. They are settings."""

from runs.jobs import EVALUATE, IMPORT, TRAIN, TUNE, Job

_EXPERIMENTS = "recommender.experiments"
_DISCARD = f"{_EXPERIMENTS}.parts:discard"

# Every kind of run. Stored runs hold these keys.
JOBS = {
    IMPORT: Job(
        "transfer.job:run_import", "Import", "transfer/imported.html", tidy="transfer.job:delete_upload"
    ),
    TRAIN: Job("recommender.training:train", "Train", "recommender/trained.html"),
    "unlearn": Job(
        "recommender.unlearning:unlearn",
        "Retrain after a withdrawal:",
        "recommender/trained.html",
        tidy="recommender.unlearning:retire",
        is_owed=True,
    ),
    EVALUATE: Job(
        f"{_EXPERIMENTS}.reports:evaluate", "Evaluate", "recommender/evaluated.html", tidy=_DISCARD
    ),
    "evaluate-suggester": Job(f"{_EXPERIMENTS}.suggestion.protocol:try_suggester", "Test"),
    "evaluate-growth": Job(f"{_EXPERIMENTS}.suggestion.growth:try_fewer", "Fewer items for"),
    "evaluate-fold": Job(f"{_EXPERIMENTS}.relevance.protocol:try_fold", "Fold of"),
    TUNE: Job(f"{_EXPERIMENTS}.tuning:tune", "Tune", "recommender/tuned.html", "trial", tidy=_DISCARD),
    "tune-fold": Job(f"{_EXPERIMENTS}.tuning:try_fold", "Trial fold of"),
    "encode": Job("recommender.vectors.encoding:encode", "Encode", "recommender/encoded.html"),
    "encode-slice": Job("recommender.vectors.encoding:encode_slice", "Encode slice"),
}

# What the scheduler does beside the sweep, and how many seconds apart.
CHORES = {
    "recommender.schedule:retrain_due": 30,
    "recommender.vectors.encoding:encode_changed": 10,
    "recommender.schedule:delete_stray_files": 3600,
    "transfer.uploads.storing:delete_stale": 3600,
    "catalog.deleting:clear_deleted": 5,
    "core.statistics:analyse_grown": 300,
    "tagsite.broker:delete_delivered": 60,
}

# Every kind of record that is imported and exported, in the order of writing.
RECORD_KINDS = [
    "transfer.records.vocabulary:COLLECTION",
    "transfer.records.vocabulary:TAGS",
    "transfer.records.terms:TERMS",
    "transfer.records.terms:VOCABULARY",
    "transfer.records.terms:CONCEPTS",
    "transfer.records.vocabulary:AUTOTAGS",
    "transfer.records.published_columns:PUBLISHED_COLUMNS",
    "transfer.records.items:ITEMS",
    "transfer.records.uses:APPLICATIONS",
    "transfer.records.uses:ITEM_TAGS",
    "transfer.records.uses:ITEM_AUTOTAGS",
    "transfer.records.history:BATCHES",
    "transfer.records.history:ORIGINS",
    "transfer.records.history:CHANGES",
    "transfer.records.ratings_and_reviews:STAR_RATINGS",
    "transfer.records.ratings_and_reviews:REVIEWS",
    "survey.records.studies:STUDIES",
    "survey.records.raters:RATERS",
    "survey.records.raters:SITTINGS",
    "survey.records.raters:EXCLUSIONS",
    "survey.records.answers:ANSWERS",
    "survey.records.checks:CHECKS",
    "survey.records.labels:JUDGES",
    "survey.records.labels:LABELS",
    "recommender.review.verdicts:VERDICTS",
    "recommender.vectors.records:ENCODERS",
]

# Functions of `(source, target)` that move an app's rows, inside the transaction that merges two tags.
MERGE_FOLLOWERS = [
    "catalog.vocabulary.merging:follow_merge",
    "survey.merging:follow_merge",
    "recommender.review.verdicts:follow_merge",
]

# A function of `(collection, names)` that gives a unit vector for each name, or None.
NAME_VECTORS = "recommender.vectors.tag_names:name_vectors"

# What encoders read of an item. Stored vectors hold these keys.
VECTOR_KINDS = {"text": "recommender.vectors.texts:TEXTS"}

# Functions of a collection's primary key, called when items are added or what they say changes.
CONTENT_FOLLOWERS = ["recommender.vectors.encoding:note_change"]

# Functions of `(collection, since)`, called inside the transaction that deletes a withdrawn rater's answers.
WITHDRAWAL_FOLLOWERS = ["recommender.unlearning:follow_withdrawal"]

# By model: a function that deletes a deleted row's files.
FILE_OWNERS = {
    "catalog.Collection": "recommender.relevance.cache:delete_cache",
    "recommender.ModelVersion": "recommender.versions.publishing:delete_file",
    "recommender.Space": "recommender.vectors.index:delete_shards",
}

TASK_APP = "tagsite.celery:app"
