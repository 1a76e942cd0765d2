import hashlib
import secrets

from django.core.validators import MinValueValidator
from django.db import models


class Scope(models.TextChoices):
    """Each includes those before it."""

    READ = "read"
    WRITE = "write"
    TRAIN = "train"


def digest_of(secret: str) -> str:
    # A fast hash will do: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """A key to the API. Only its hash is stored."""

    name = models.CharField(max_length=100, help_text="Who or what uses it.")
    scope = models.CharField(
        max_length=5,
        choices=Scope,
        default=Scope.READ,
        help_text="Write can also change items and tags; train can do that and start runs.",
    )
    collection = models.ForeignKey(
        "catalog.Collection", models.CASCADE, null=True, blank=True, help_text="Leave empty for all of them."
    )
    sees_raters = models.BooleanField(
        default=False, help_text="Lets it see single raters and their answers, as staff do."
    )
    requests_a_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Leave empty for no limit."
    )
    revoked = models.BooleanField(default=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Saves the token with a new secret, which cannot be read again."""
        secret = f"tagsite_{secrets.token_urlsafe(32)}"
        self.digest = digest_of(secret)
        self.save()
        return secret

    def grants(self, scope: str) -> bool:
        return SCOPES.index(scope) <= SCOPES.index(self.scope)


SCOPES = Scope.values
