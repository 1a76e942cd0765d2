import secrets
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from catalog.models import Collection, Item, ItemQuerySet, Tag

NOT_SURE = -1
SCALE = {1: "Not at all", 2: "Slightly", 3: "Moderately", 4: "Strongly", 5: "Very strongly"}
SCORES = {**SCALE, NOT_SURE: "Not sure"}
LONGEST_ID = 200
MOST_PICKS = 200
MOST_TAGS = MOST_ITEMS = 10_000
PARTICIPANT = "participant-"  # so that a link cannot name a rater who came from a file or an account


def new_link_key() -> str:
    return secrets.token_urlsafe(12)


def new_code() -> str:
    return secrets.token_hex(4).upper()


def between(low: int, high: int) -> list:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    collection = models.ForeignKey(Collection, models.CASCADE, "studies", db_index=False)
    name = models.SlugField(
        max_length=100, allow_unicode=True, db_index=False, help_text="As commands and files spell it."
    )
    title = models.CharField(max_length=200, help_text="As raters see it.")
    status = models.CharField(max_length=6, choices=Status, default=Status.DRAFT)
    listed = models.BooleanField(
        default=False,
        help_text="Offer it to everyone who can see the collection. Otherwise it takes the link.",
    )
    consent = models.TextField("consent text", help_text="Raters agree to this first. Plain text.")
    pick_prompt = models.CharField(max_length=200, default="Pick movies that you have seen")
    tags = models.ManyToManyField(Tag, "studies")
    items = models.ManyToManyField(Item, "+")
    all_items = models.BooleanField(
        "show every item, even if the collection is private",
        default=True,
        help_text="Anyone with the link then sees all titles and pictures, and those that are added later.",
    )
    fewest_picks = models.PositiveSmallIntegerField(
        "fewest items to pick", default=3, validators=between(1, MOST_PICKS)
    )
    questions_per_rater = models.PositiveIntegerField(default=30, validators=between(1, 10_000))
    raters_per_pair = models.PositiveIntegerField(
        default=3, validators=between(1, 10_000), help_text="How many raters each item and tag should get."
    )
    attention_checks = models.PositiveSmallIntegerField(
        default=0, validators=between(0, 100), help_text="Extra questions that say which answer to choose."
    )
    repeats = models.PositiveSmallIntegerField(
        default=0, validators=between(0, 100), help_text="Extra questions that ask an earlier one again."
    )
    ask_by_priority = models.BooleanField(
        default=False, help_text="Ask first about the pairs that should teach the relevance model most."
    )
    participant_parameter = models.SlugField(
        default="PROLIFIC_PID", db_index=False, help_text="The part of the link that holds a participant id."
    )
    completion_code = models.CharField(
        max_length=100, blank=True, help_text="Leave empty to give each rater a code of their own."
    )
    completion_url = models.CharField(
        "completion URL",
        max_length=2000,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="The finish page links to it.",
    )
    link_key = models.CharField(max_length=40, unique=True, default=new_link_key, editable=False)

    class Meta:
        verbose_name_plural = "studies"
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_study_a_name")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.link_key])

    def clean(self) -> None:
        if self.repeats and self.questions_per_rater and self.repeats > self.questions_per_rater:
            raise ValidationError("There cannot be more repeats than questions per rater.")

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def length(self) -> int:
        return self.questions_per_rater + self.attention_checks + self.repeats

    def lock(self) -> None:
        """Until the transaction ends. Take it before a rater's."""
        list(Study.objects.filter(pk=self.pk).select_for_update(no_key=True).values_list("pk"))

    @cached_property
    def shows_everything(self) -> bool:
        return self.all_items or (self.collection.is_public and not self.items.exists())

    def shown(self, items: ItemQuerySet) -> ItemQuerySet:
        """Those of its collection's items that the link may reveal."""
        return items if self.shows_everything else items.filter(pk__in=self.items.values("pk"))

    @property
    def shown_items(self) -> ItemQuerySet:
        return self.shown(self.collection.items.all())


class Rater(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, "raters", db_index=False)
    external_id = models.CharField("id", max_length=LONGEST_ID)  # `rater` in files and commands
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False)
    excluded = models.BooleanField(
        default=False, help_text="Left out of statistics and training, in every study."
    )
    simulated = models.BooleanField(default=False, help_text="Its answers come from a program.")
    # Withdrawn answers are deleted. This is what keeps an import from bringing them back.
    has_withdrawn = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "external_id"], name="one_rater_an_id"),
            models.UniqueConstraint(fields=["collection", "user"], name="one_rater_a_user"),
        ]

    def __str__(self) -> str:
        return f"{self.external_id} (simulated)" if self.simulated else self.external_id

    @property
    def participant_id(self) -> str:
        return self.external_id.removeprefix(PARTICIPANT) if self.external_id.startswith(PARTICIPANT) else ""

    def lock(self) -> None:
        """Makes their requests take turns, from any browser, until the transaction ends."""
        list(Rater.objects.filter(pk=self.pk).select_for_update(no_key=True).values_list("pk"))


def same_person() -> Q:
    """For a subquery: the rows with the outer row's study and rater."""
    return Q(study=OuterRef("study"), rater=OuterRef("rater"))


class ExclusionQuerySet(models.QuerySet["Exclusion"]):
    def in_force(self) -> "ExclusionQuerySet":
        return self.filter(Q(by_staff=True) | Q(withdrawal_waits=True))


class Exclusion(models.Model):
    """Why a rater's answers in one study do not count. Lifted, it stays, to outweigh an older export."""

    study = models.ForeignKey(Study, models.CASCADE, "exclusions", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, "exclusions")
    by_staff = models.BooleanField(default=False)
    # They withdrew in a browser that had not given all their answers. Staff confirm or reverse it.
    withdrawal_waits = models.BooleanField(default=False)

    objects = ExclusionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "rater"], name="one_exclusion_a_rater")]

    def __str__(self) -> str:
        return f"{self.rater} in {self.study}"


class SittingQuerySet(models.QuerySet["Sitting"]):
    def standing(self) -> "SittingQuerySet":
        return self.filter(withdrawn=None)

    def furthest_first(self) -> "SittingQuerySet":
        return self.order_by(F("withdrawn").desc(nulls_first=True), F("finished").asc(nulls_last=True), "pk")

    def one_a_person(self) -> "SittingQuerySet":
        """Of a rater's sittings in a study, the one that speaks for all. It has their completion code."""
        furthest = Sitting.objects.filter(same_person()).furthest_first()
        return self.filter(pk=Subquery(furthest.values("pk")[:1]))


class Sitting(models.Model):
    """A rater's way through a study, in one browser or account.

    A participant id is no password, so another browser gets another sitting, with its own secret, picks and
    answers. They share their progress, and finish and withdraw together.
    """

    class State(models.TextChoices):
        UNFINISHED = "unfinished"
        FINISHED = "finished"
        WITHDRAWING = "withdrawing", "Withdrawal waits for staff"
        WITHDREW = "withdrew"

    study = models.ForeignKey(Study, models.CASCADE, "sittings", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, "sittings")
    digest = models.CharField(max_length=64, editable=False)  # of the secret
    code = models.CharField(max_length=20, default=new_code, editable=False)
    picks = models.ManyToManyField(Item, "+")
    consented = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    withdrawn = models.DateTimeField(null=True)

    objects = SittingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_sitting_a_secret")]

    def __str__(self) -> str:
        return f"{self.rater} in {self.study}"

    def address(self, page: str = "") -> str:
        """Of a page of its study."""
        return reverse(f"study-{page}" if page else "study", args=[self.study.link_key]) + self.query

    @property
    def query(self) -> str:
        """Every address holds the participant id, so that two people can share a browser."""
        participant = self.rater.participant_id
        return f"?{urlencode({self.study.participant_parameter: participant})}" if participant else ""

    @property
    def person(self) -> Q:
        """Selects its rater's sittings, answers or exclusion in its study."""
        return Q(study=self.study_id, rater=self.rater_id)

    @property
    def in_any_browser(self) -> SittingQuerySet:
        return Sitting.objects.filter(self.person).standing()

    @property
    def answers_in_any_browser(self) -> "AnswerQuerySet":
        return Answer.objects.filter(self.person).exclude(sitting=None)

    @property
    def hidden_answers(self) -> "AnswerQuerySet":
        """A participant's other answers in the study, which this browser has not shown to be its own."""
        others = Answer.objects.filter(self.person).exclude(sitting=self)
        return others if self.rater.participant_id else others.none()

    @property
    def picked(self) -> ItemQuerySet:
        return self.study.shown(self.picks.all())

    @property
    def withdrawal_waits(self) -> bool:
        return Exclusion.objects.filter(self.person, withdrawal_waits=True).exists()

    @property
    def completion_code(self) -> str:
        return self.study.completion_code or (self.in_any_browser.furthest_first().first() or self).code

    def lock(self) -> bool:
        """Locks its rater. False if it is withdrawn."""
        self.rater.lock()
        return Sitting.objects.filter(pk=self.pk).standing().exists()


class Role(models.TextChoices):
    """Only regular answers count in statistics and training."""

    REGULAR = "regular"
    CHECK = "check", "Attention check"
    REPEAT = "repeat"
    SUPERSEDED = "superseded", "Superseded in a merge"


class Question(models.Model):
    """Waits for its answer, which replaces it. So a request that is sent twice finds nothing to answer."""

    sitting = models.ForeignKey(Sitting, models.CASCADE, "questions")
    position = models.IntegerField()
    item = models.ForeignKey(Item, models.CASCADE, "+")
    tag = models.ForeignKey(Tag, models.CASCADE, "+")
    role = models.CharField(max_length=10, choices=Role, default=Role.REGULAR)
    expected = models.SmallIntegerField(null=True)  # what an attention check asks for
    assigned = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.tag} for {self.item}?"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def of(self, collection: Collection) -> "AnswerQuerySet":
        return self.filter(rater__collection=collection)

    def counted(self, collection: Collection) -> "AnswerQuerySet":
        """What statistics and training use: at most one for a rater and pair, "not sure" included."""
        excluded_here = Exists(Exclusion.objects.in_force().filter(same_person()))
        regular = self.of(collection).filter(role=Role.REGULAR, tag__blocked=False)
        return regular.filter(~excluded_here, rater__excluded=False)

    def oldest_first(self) -> "AnswerQuerySet":
        # An answer from a plain file has no time. It comes before those that have, in its file's order.
        return self.order_by(F("answered").asc(nulls_first=True), "pk")

    def scored(self) -> "AnswerQuerySet":
        return self.exclude(score=NOT_SURE)

    def real(self) -> "AnswerQuerySet":
        return self.filter(rater__simulated=False)

    def simulated(self) -> "AnswerQuerySet":
        return self.filter(rater__simulated=True)


def keep_checks(collector: Any, field: Any, answers: AnswerQuerySet, using: str) -> None:
    """An attention check is about the rater, so it outlasts the item and the tag that it was stored with."""
    models.SET_NULL(collector, field, answers.filter(role=Role.CHECK), using)
    models.CASCADE(collector, field, answers.exclude(role=Role.CHECK), using)


keep_checks.spares = Q(role=Role.CHECK)  # type: ignore[attr-defined]  # for the page that asks "Are you sure?"
LOOSE_CHECK = Q(item=None) | Q(tag=None)


class Answer(models.Model):
    rater = models.ForeignKey(Rater, models.CASCADE, "answers", db_index=False)
    item = models.ForeignKey(Item, keep_checks, "answers", null=True)
    tag = models.ForeignKey(Tag, keep_checks, "answers", null=True)
    score = models.SmallIntegerField(choices=SCORES)
    role = models.CharField(max_length=10, choices=Role, default=Role.REGULAR)
    # The rest is empty for an answer from a plain file.
    study = models.ForeignKey(Study, models.RESTRICT, "answers", null=True, db_index=False)
    sitting = models.ForeignKey(Sitting, models.RESTRICT, "answers", null=True)
    question_number = models.BigIntegerField(null=True, editable=False)  # the key that its question had
    expected = models.SmallIntegerField(null=True)  # what a check asked for, or a repeat's first answer
    asked_as = models.TextField(blank=True, default="", help_text="Its tag before a merge.")
    seconds = models.FloatField(null=True)
    answered = models.DateTimeField(null=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["rater", "item", "tag"], condition=Q(role="regular"), name="one_answer_a_pair"
            )
        ]
        indexes = [
            # It holds all that the statistics read.
            models.Index(fields=["rater", "role", "item", "tag", "score", "study"], name="answers_by_rater"),
            models.Index(fields=["study", "item"], name="answers_by_study"),
        ]

    def __str__(self) -> str:
        return Role.CHECK.label if self.role == Role.CHECK else f"{self.tag} for {self.item}"


class TagKind(models.TextChoices):
    SUBJECTIVE = "subjective"
    OBJECTIVE = "objective"


class TagLabel(models.Model):
    SETTLED = "(settled)"  # stands as the judge of what the judges agreed on; no account has such a name

    tag = models.ForeignKey(Tag, models.CASCADE, "labels", db_index=False)
    judge = models.CharField(max_length=LONGEST_ID)
    kind = models.CharField(max_length=10, choices=TagKind)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tag", "judge"], name="one_label_a_judge")]

    def __str__(self) -> str:
        return f"{self.tag} is {self.kind}"


class Judge(models.Model):
    """The name that an account's labels go by. It stays when the account is renamed."""

    collection = models.ForeignKey(Collection, models.CASCADE, "judges", db_index=False)
    name = models.CharField(max_length=LONGEST_ID)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    awaits = models.CharField(max_length=LONGEST_ID, blank=True)  # after an import, the account's name

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_judge_a_name"),
            models.UniqueConstraint(fields=["collection", "user"], name="one_judge_a_user"),
        ]

    def __str__(self) -> str:
        return self.name


class QuestionPriority(models.Model):
    """What a trained relevance model would like asked. Raters never see it."""

    item = models.ForeignKey(Item, models.CASCADE, "+", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, "+")
    priority = models.FloatField()  # higher is asked sooner
    likelihood = models.FloatField()  # that the tag applies, from 0 to 1

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "tag"], name="one_priority_a_pair")]

    def __str__(self) -> str:
        return f"{self.tag} for {self.item}"
