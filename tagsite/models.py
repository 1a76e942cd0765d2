from django.db import models


class LastId(models.Model):
    """The highest id that a table had given out when it was last dumped."""

    table = models.CharField(max_length=100, primary_key=True)
    last = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.table} {self.last}"
