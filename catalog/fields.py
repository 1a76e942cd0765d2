"""The base of every record, and the types that their fields share."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from catalog.names import checked_name

LONGEST_TEXT = 1_000_000


class Record(BaseModel):
    """A line of JSON Lines or a row of a table. Cells arrive as text, and empty ones not at all."""

    model_config = ConfigDict(allow_inf_nan=False)


def integer_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def without_nul(text: str) -> str:
    if "\0" in text:  # Postgres cannot store it
        raise ValueError("cannot hold a NUL character")
    return text


_storable = AfterValidator(without_nul)
_one_form = AfterValidator(lambda text: unicodedata.normalize("NFC", text))
_from_integer = BeforeValidator(integer_as_text)

Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT), _storable, _from_integer]
Title = Annotated[Text, _one_form, AfterValidator(lambda text: text.strip())]
ItemId = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500), _storable, _from_integer
]
# A rater, judge, tagger or user.
Person = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    _storable,
    _one_form,
    _from_integer,
]
TagName = Annotated[str, AfterValidator(checked_name), _from_integer]
