"""The types of field that the survey's records and forms share."""

from datetime import UTC, datetime
from typing import Annotated, Any

from django.utils.text import slugify
from pydantic import AfterValidator, BeforeValidator

from catalog.fields import Person
from catalog.names import fold
from survey.models import NOT_SURE, SCORES

WORDS = {fold(words): score for score, words in SCORES.items()} | dict.fromkeys(
    ["unsure", "not_sure"], NOT_SURE
)


def as_score(given: Any) -> int:
    if isinstance(given, str):
        try:
            given = float(given.replace(",", ".").replace("−", "-"))
        except ValueError:
            given = WORDS.get(fold(given))
    if type(given) not in (int, float) or given not in SCORES:
        raise ValueError("must be a whole number from 1 to 5, or -1 or “not sure”")
    return int(given)


def _as_name(text: str) -> str:
    if name := slugify(text, allow_unicode=True)[:100]:
        return name
    raise ValueError("needs a letter or a digit")


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("is not a likely date")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


StudyName = Annotated[Person, AfterValidator(_as_name)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Score = Annotated[int, BeforeValidator(as_score)]
