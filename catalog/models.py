import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from catalog.names import LONGEST_NAME, key_of, tidy, turkish_key, turkish_keys, uri_in
from catalog.words import text_key
from core.bulk import where_in
from core.errors import Missing, Refusal
from core.json_fields import Decoder
from core.turns import only_if_free

LONGEST_URI = 500
LONGEST_LANGUAGE = 35


class CollectionQuerySet(models.QuerySet["Collection"]):
    def named(self, name: str) -> "Collection":
        """For commands. It lists the other collections, so it is not for strangers."""
        found = self.filter(name=name).first()
        if found is None:
            known = ", ".join(self.values_list("name", flat=True)) or "none yet; `import_data` makes one"
            raise Missing(f"There is no collection called “{name}”. Collections: {known}.")
        return found


class CollectionManager(models.Manager.from_queryset(CollectionQuerySet)):  # type: ignore[misc]
    """Leaves out the deleted ones."""

    def get_queryset(self) -> CollectionQuerySet:
        return super().get_queryset().filter(is_deleted=False)


def new_revision() -> int:
    # Random, so that a restored backup cannot repeat one that a process remembers.
    return secrets.randbits(63)


class Collection(models.Model):
    name = models.CharField(
        max_length=100,
        unique=True,
        validators=[RegexValidator(r"\A\w[\w.-]*\Z", "Use letters, digits, dots, hyphens and underscores.")],
        help_text="As commands and addresses spell it.",
    )
    title = models.CharField(max_length=200, blank=True)
    description = models.TextField(blank=True, help_text="What it is, and whom its data is credited to.")
    is_public = models.BooleanField(
        "public", default=False, help_text="Anyone can browse a public collection."
    )
    viewers = models.ManyToManyField(settings.AUTH_USER_MODEL, "viewed_collections", blank=True)
    editors = models.ManyToManyField(settings.AUTH_USER_MODEL, "edited_collections", blank=True)
    # The keys of the items' `extra` that viewers see. Editors see them all.
    published_columns = models.JSONField(default=list, editable=False)
    # Of its tags' names, once a vocabulary has told.
    language = models.CharField(max_length=LONGEST_LANGUAGE, default="", editable=False)
    is_closed = models.BooleanField(default=False, editable=False)  # to tags outside its vocabulary
    item_count = models.PositiveIntegerField("items", default=0, editable=False)
    # Set while an import writes, and left set if it is cut short. Training waits until it is clear.
    import_unfinished = models.BooleanField(default=False, editable=False)
    # Web processes keep tag names and live models in memory for as long as this stays the same.
    revision = models.PositiveBigIntegerField(default=new_revision, editable=False)
    is_deleted = models.BooleanField(default=False, editable=False)  # and its rows are being cleared away

    objects = CollectionManager()

    class Meta:
        ordering = ["name"]
        permissions = [("manage_collections", "Can manage every collection")]

    def __str__(self) -> str:
        return self.title or self.name

    def get_absolute_url(self) -> str:
        return reverse("items", args=[self.name])

    def lock(self) -> None:
        """Whatever changes its items or tags calls this first. Others wait until the transaction ends."""
        if not Collection.objects.filter(pk=self.pk).select_for_update(no_key=True).values_list("pk"):
            raise Missing("The collection has been deleted.")

    def revise(self) -> None:
        """Call this in the transaction that renames, merges, blocks or deletes a tag, or swaps a model."""
        self.revision = new_revision()
        self.save(update_fields=["revision"])


class ItemQuerySet(models.QuerySet["Item"]):
    def popular_first(self) -> "ItemQuerySet":
        return self.order_by("-popularity", "pk")

    def beside(self, item: "Item", forward: bool) -> "Item | None":
        """The item after or before this one, in the order of `popular_first`."""
        ordered = self.popular_first() if forward else self.popular_first().reverse()
        equals = Q(pk__gt=item.pk) if forward else Q(pk__lt=item.pk)
        others = Q(popularity__lt=item.popularity) if forward else Q(popularity__gt=item.popularity)
        return ordered.filter(equals, popularity=item.popularity).first() or ordered.filter(others).first()

    def in_batches(self, size: int = 2000) -> Iterator[Sequence["Item"]]:
        """For slow readers, such as a download: no query stays open between batches."""
        last = ""
        ordered: models.QuerySet[Item] = self.order_by("external_id")
        while batch := list(ordered.filter(external_id__gt=last)[:size]):
            yield batch
            last = batch[-1].external_id

    def with_id(self, external_id: str) -> "Item":
        found = self.filter(external_id=external_id).first()
        if found is None:
            raise Missing(f"There is no item with the id “{external_id}”.")
        return found


class Item(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, "items", db_index=False)
    external_id = models.CharField("id", max_length=500)
    title = models.TextField(blank=True, default="")
    title_key = models.TextField(default="", editable=False)  # `text_key(title)`
    description = models.TextField(blank=True, default="")
    description_key = models.TextField(default="", editable=False)
    image_url = models.URLField(max_length=2000, blank=True, default="")
    extra = models.JSONField(
        default=dict, decoder=Decoder, blank=True, help_text="Other fields, such as a film's director."
    )
    popularity = models.PositiveIntegerField(default=0, help_text="The number of star ratings, where known.")
    # It carries no tag that is shown. Stored, or finding the last few such items would read all the others.
    is_untagged = models.BooleanField(default=True, editable=False)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "external_id"], name="one_item_an_id")]
        indexes = [
            models.Index(fields=["collection", "-popularity", "id"], name="popular_items"),
            models.Index(
                fields=["collection", "-popularity", "id"],
                condition=Q(is_untagged=True),
                name="untagged_items",
            ),
        ]

    def __str__(self) -> str:
        return self.title or f"Item {self.external_id}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.title_key, self.description_key = text_key(self.title), text_key(self.description)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("item", args=[self.collection.name, self.pk])


class TitleWord(models.Model):
    """A word that a title of the collection has or once had. With these, search finds parts of words."""

    collection = models.ForeignKey(Collection, models.CASCADE, "title_words", db_constraint=False)
    word = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["word", "collection"], name="one_title_word")]

    def __str__(self) -> str:
        return self.word


class Term(models.Model):
    """A word in one of a collection's two vocabularies."""

    name = models.CharField(max_length=LONGEST_NAME)
    key = models.CharField(max_length=LONGEST_NAME, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.name, self.key = tidy(self.name), key_of(self.name)
        super().save(*args, **kwargs)


class Standing(models.TextChoices):
    """Whether a tag is of the collection's vocabulary."""

    FREE = "", "Not in the vocabulary"
    TERM = "term", "In the vocabulary"
    DEPRECATED = "deprecated", "Deprecated"
    # It came into a closed collection, and is blocked until someone maps it to a term or adds it.
    OUTSIDE = "outside", "Waiting to be mapped or added"


class TagQuerySet(models.QuerySet["Tag"]):
    def in_use(self) -> "TagQuerySet":
        return self.filter(blocked=False, merged_into=None)

    def suggestible(self) -> "TagQuerySet":
        return self.in_use().filter(never_suggested=False).exclude(standing=Standing.DEPRECATED)

    def find(self, name: str) -> "Tag | None":
        """The tag that goes by this name now or once did, or alone has it as a label. It may be blocked."""
        tags = self.select_related("merged_into")
        tag = tags.filter(key=key_of(name)).first()
        if tag is None:
            in_other_cases = tags.filter(key__in=turkish_keys(name)).order_by("pk")
            tag = next((one for one in in_other_cases if turkish_key(one.name) == turkish_key(name)), None)
        if tag is None and len(meant := self.meanings_of(name)) == 1:
            return meant[0]
        return tag and (tag.merged_into or tag)

    def meanings(self, keys: Iterable[str]) -> dict[str, list[int]]:
        """The tags that have each key as a URI, label or synonym. More than one means that it is ambiguous.

        Only the strongest claims count: a current term's before a deprecated one's, then one in the
        language of the names, then a preferred label before a synonym.
        """
        keys = list(keys)
        rows = Wording.objects.filter(Exists(self.filter(pk=OuterRef("tag")))).values_list(
            "key", "role", "language", "tag__collection__language", "tag__standing", "tag", "tag__merged_into"
        )
        claims = defaultdict(list)
        for key, role, language, own, standing, tag, target in where_in(rows, "key", filter(None, keys)):
            weak = (standing == Standing.DEPRECATED, language not in ("", own), role != WordingRole.PREFERRED)
            claims[key].append((weak, target or tag))
        found = {key: sorted({tag for weak, tag in of if weak == min(of)[0]}) for key, of in claims.items()}
        return found | self._by_uri(keys)

    def _by_uri(self, keys: Iterable[str]) -> dict[str, list[int]]:
        uris = {key: uri for key in keys if (uri := uri_in(key))}
        rows = (
            self.filter(uri__gt="").annotate(lowered=Lower("uri")).values_list("lowered", "pk", "merged_into")
        )
        holders = defaultdict(set)
        for uri, tag, target in where_in(rows, "lowered", uris.values()):
            holders[uri].add(target or tag)
        return {key: sorted(holders[uri]) for key, uri in uris.items() if uri in holders}

    def meanings_of(self, label: str) -> list["Tag"]:
        pks = self.meanings([key_of(label)]).get(key_of(label), [])
        return list(Tag.objects.filter(pk__in=pks).order_by("key"))

    def named(self, name: str) -> "Tag":
        tag = self.find(name)
        if tag is None:
            self.refuse_if_ambiguous(name)
            raise Missing(f"There is no tag called “{name}”.")
        return tag

    def refuse_if_ambiguous(self, label: str) -> None:
        if len(meant := self.meanings_of(label)) > 1:
            raise Refusal(f"“{label}” could be {one_of(meant)}. Say which.")


def one_of(tags: Iterable["Tag"]) -> str:
    return " or ".join(f"“{tag}”" for tag in tags)


class Tag(Term):
    """A user-tag. One that is merged into another stays as its alias, so old names keep working."""

    collection = models.ForeignKey(Collection, models.CASCADE, "tags", db_index=False)
    blocked = models.BooleanField(default=False, help_text="Hidden, and never suggested. Nothing is deleted.")
    # Always a tag that is not itself merged.
    merged_into = models.ForeignKey("self", models.CASCADE, "aliases", null=True, editable=False)
    item_count = models.PositiveIntegerField("items", default=0, editable=False)
    uri = models.CharField("URI", max_length=LONGEST_URI, default="", editable=False)
    standing = models.CharField(max_length=10, choices=Standing, default="", editable=False)
    never_suggested = models.BooleanField(default=False, editable=False)

    objects = TagQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "key"], name="one_tag_a_key"),
            models.UniqueConstraint(
                fields=["collection", "uri"], condition=Q(uri__gt=""), name="one_tag_a_uri"
            ),
        ]
        indexes = [models.Index(fields=["collection", "-item_count", "key"], name="popular_tags")]

    def get_absolute_url(self) -> str:
        return reverse("tag", args=[self.collection.name, self.pk])


class WordingRole(models.TextChoices):
    PREFERRED = "preferred"
    SYNONYM = "synonym"
    HIDDEN = "hidden"  # a synonym that is understood and not shown, such as a misspelling
    DESCRIPTION = "description"
    NOTATION = "notation"

    @staticmethod
    def naming() -> tuple[str, ...]:
        return "preferred", "synonym", "hidden"


class Wording(models.Model):
    """A tag's label, synonym or description in one language. It stays with a tag that is merged."""

    tag = models.ForeignKey(Tag, models.CASCADE, "wordings")
    role = models.CharField(max_length=11, choices=WordingRole)
    language = models.CharField(max_length=LONGEST_LANGUAGE, default="")
    text = models.TextField()
    key = models.CharField(max_length=LONGEST_NAME)
    imported = models.BooleanField(default=False)  # so the next edition may take it away

    class Meta:
        indexes = [models.Index(fields=["key"], name="wordings_by_key")]

    def __str__(self) -> str:
        return self.text

    @staticmethod
    def key_for(role: str, text: str) -> str:
        """Empty for what cannot name a tag."""
        key = key_of(text) if role in WordingRole.naming() else ""
        return key if len(key) <= LONGEST_NAME else ""


class Relation(models.TextChoices):
    BROADER = "broader"
    RELATED = "related"  # stored both ways
    SUCCESSOR = "successor"
    DISTINCT = "distinct"  # someone has said that they are no duplicates


class Link(models.Model):
    """What `other` is to `tag`. Neither is merged."""

    tag = models.ForeignKey(Tag, models.CASCADE, "links", db_index=False)
    relation = models.CharField(max_length=9, choices=Relation)
    other = models.ForeignKey(Tag, models.CASCADE, "backlinks")
    imported = models.BooleanField(default=False)  # so the next edition may take it away

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tag", "relation", "other"], name="one_link")]

    def __str__(self) -> str:
        return f"{self.tag}, {self.relation}: {self.other}"


class Removal(models.Model):
    """A wording or link that someone took from a tag, and that no edition is to bring back."""

    tag = models.ForeignKey(Tag, models.CASCADE, "removals")
    kind = models.CharField(max_length=11)  # a wording's role, or a link's relation
    language = models.CharField(max_length=LONGEST_LANGUAGE, default="")
    text = models.TextField(default="")
    other = models.ForeignKey(Tag, models.CASCADE, "back_removals", null=True)

    def __str__(self) -> str:
        return f"{self.tag}, {self.kind}: {self.other or self.text}"


class Autotag(Term):
    collection = models.ForeignKey(Collection, models.CASCADE, "autotags", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_autotag_a_key")]


class How(models.TextChoices):
    HAND = "hand", "By hand"  # single tags, on a page or through the API
    SUGGESTION = "suggestion", "An accepted suggestion"
    MACHINE = "machine", "Applied by a model"
    IMPORT = "import", "Imported"
    API = "api", "Written through the API"  # whole items
    MERGE = "merge", "Tags were merged"
    TAG_DELETION = "tag deletion", "The tag was deleted"
    ITEM_DELETION = "item deletion", "The item was deleted"
    UNDO = "undo", "Undone"


def new_batch_key() -> str:
    return secrets.token_hex(6)


class Batch(models.Model):
    """One act that changed tags, be it a click or a whole import: who or what did it, and when."""

    collection = models.ForeignKey(Collection, models.CASCADE, "batches", db_index=False)
    key = models.CharField(max_length=12, default=new_batch_key)  # names it, in an export's copy too
    how = models.CharField(max_length=20, choices=How)
    by = models.CharField(max_length=200, blank=True)
    at = models.DateTimeField(default=timezone.now)
    # By name and number, to outlast the version.
    model = models.CharField(max_length=30, blank=True)
    version = models.PositiveIntegerField(null=True)
    # Such as the tags of a merge: by name, never by primary key.
    details = models.JSONField(default=dict, decoder=Decoder)

    class Meta:
        verbose_name_plural = "batches"
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_batch_a_key")]

    def __str__(self) -> str:
        return self.key


class Action(models.TextChoices):
    ADDED = "added"
    REMOVED = "removed"
    CONFIRMED = "confirmed"
    COUNTED = "counted"  # it has another tagger or count


class Change(models.Model):
    """What a batch did to one tag of one item. See also `ItemTag.imported_in`."""

    batch = models.ForeignKey(Batch, models.CASCADE, "changes")
    action = models.CharField(max_length=10, choices=Action)
    at = models.DateTimeField(default=timezone.now)
    # The record outlasts both, and keeps their names as they were.
    item = models.ForeignKey(Item, models.SET_NULL, "changes", null=True)
    tag = models.ForeignKey(Tag, models.SET_NULL, "changes", null=True)
    item_name = models.CharField(max_length=500)
    tag_name = models.CharField(max_length=LONGEST_NAME)
    score = models.FloatField(null=True)
    # What undoing it puts back: `count`, `confirmed`, and `taggers` with their times. Null for an addition.
    before = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"{self.tag_name} {self.action} on {self.item_name}"


class ItemTagQuerySet(models.QuerySet["ItemTag"]):
    def shown(self) -> "ItemTagQuerySet":
        return self.filter(tag__blocked=False).select_related("tag").order_by("-count", "pk")


class ItemTag(models.Model):
    """Only `change_tags` writes these."""

    item = models.ForeignKey(Item, models.CASCADE, "user_tags", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, "uses")
    count = models.PositiveIntegerField(default=1)  # never below the number of known applications
    is_confirmed = models.BooleanField(default=True)  # or a machine applied it, and nobody has looked since
    # A `Change` for each use would double an import's work, so this stands for one until the use is removed.
    imported_in = models.ForeignKey(Batch, models.CASCADE, "imported", null=True, editable=False)

    objects = ItemTagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "tag"], name="one_use_a_tag")]

    def __str__(self) -> str:
        return f"{self.tag} on {self.item}"


class Application(models.Model):
    """Who applied a user-tag, where that is known."""

    item = models.ForeignKey(Item, models.CASCADE, "applications", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, "applications")
    tagger = models.CharField(max_length=200)
    applied_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "tag", "tagger"], name="one_application")]

    def __str__(self) -> str:
        return f"{self.tag} on {self.item}, by {self.tagger}"


class ItemAutotagQuerySet(models.QuerySet["ItemAutotag"]):
    def strongest_first(self) -> "ItemAutotagQuerySet":
        return self.select_related("autotag").order_by("-confidence", "pk")


class ItemAutotag(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, "autotags", db_index=False)
    autotag = models.ForeignKey(Autotag, models.CASCADE, "uses")
    confidence = models.FloatField(default=1.0)

    objects = ItemAutotagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "autotag"], name="one_use_an_autotag")]

    def __str__(self) -> str:
        return f"{self.autotag} on {self.item}"


class StarRating(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, "star_ratings", db_index=False)
    user = models.CharField(max_length=200)
    stars = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_rating_a_user")]

    def __str__(self) -> str:
        return f"{self.stars} stars for {self.item}"


class Review(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, "reviews", db_index=False)
    text = models.TextField()
    digest = models.CharField(max_length=32)  # of the text, which is too long to index

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "digest"], name="one_review_a_text")]

    def __str__(self) -> str:
        return f"A review of {self.item}"


class Scope(models.TextChoices):
    """Each includes those before it."""

    READ = "read"
    WRITE = "write"
    TRAIN = "train"


PREFIX_LENGTH = len("tagsite_") + 6
USE_NOTED_EVERY = timedelta(minutes=5)


def digest_of(secret: str) -> str:
    # A fast hash will do: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """A key to the API. Only its hash and its first few characters are stored."""

    name = models.CharField(max_length=100, help_text="Who or what uses it.")
    scope = models.CharField(
        max_length=5,
        choices=Scope,
        default=Scope.READ,
        help_text="Write can also change items and tags; train can do that and start runs.",
    )
    collection = models.ForeignKey(
        Collection, models.CASCADE, null=True, blank=True, help_text="Leave empty for all of them."
    )
    sees_raters = models.BooleanField(
        default=False, help_text="Lets it see single raters and their answers, as managers do."
    )
    requests_a_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Leave empty for no limit."
    )
    revoked = models.BooleanField(default=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # How its secret starts, to tell it by. A token from before these were kept gets it at its next use.
    prefix = models.CharField(max_length=PREFIX_LENGTH, default="", editable=False)
    # Of the admin's form that made it, so that sending that again makes no second one.
    form_key = models.UUIDField(null=True, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True, editable=False)

    class Meta:
        db_table = "tagsite_token"

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Saves the token with a new secret, which cannot be read again."""
        secret = f"tagsite_{secrets.token_urlsafe(32)}"
        self.digest, self.prefix = digest_of(secret), secret[:PREFIX_LENGTH]
        self.save()
        return secret

    def note_use(self, secret: str) -> None:
        """Only now and then, since a write would cost more than the call."""
        now = timezone.now()
        if self.last_used is None or now - self.last_used > USE_NOTED_EVERY:
            with only_if_free():
                Token.objects.filter(pk=self.pk).update(last_used=now, prefix=secret[:PREFIX_LENGTH])

    def grants(self, scope: str) -> bool:
        return SCOPES.index(scope) <= SCOPES.index(self.scope)


SCOPES = Scope.values
