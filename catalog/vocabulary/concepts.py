"""What a vocabulary's file says of a term, whatever its format."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from catalog.fields import Record, TagName, Text
from catalog.labels import base_of
from catalog.models import LONGEST_URI
from catalog.names import key_of

URI = re.compile(r"[a-z][a-z0-9+.-]*:[^\x00-\x20<>\"{}|\\^`]+", re.IGNORECASE)
LANGUAGE = re.compile(r"[a-z]{1,8}(-[a-z0-9]{1,8}){0,3}")


def checked_uri(uri: str) -> str:
    if uri and (not URI.fullmatch(uri) or len(uri) > LONGEST_URI):
        raise ValueError(f"must be a URI of at most {LONGEST_URI} characters, such as https://example.org/7")
    return uri


def checked_language(code: str) -> str:
    code = code.strip().lower().replace("_", "-")
    if code and not LANGUAGE.fullmatch(code):
        raise ValueError("must be a language's code, such as en or pt-br")
    return code


Uri = Annotated[str, AfterValidator(checked_uri)]
Language = Annotated[str, AfterValidator(checked_language)]  # "" where it is not known


class Concept(Record):
    """What is None was not given, and leaves what is stored alone."""

    uri: Uri = ""
    id: Text = ""  # what its own file calls it, if not by a URI
    labels: dict[Language, TagName] = Field(min_length=1)
    synonyms: dict[Language, list[Text]] | None = None
    hidden: dict[Language, list[Text]] | None = None
    descriptions: dict[Language, Text] | None = None
    notation: Text | None = None
    # Each by URI, id or label.
    broader: list[Text] | None = None
    narrower: list[Text] | None = None
    related: list[Text] | None = None
    successors: list[Text] | None = None
    deprecated: bool | None = None
    never_suggested: bool | None = None

    @property
    def wordings(self) -> Iterable[str]:
        """Its labels and synonyms, in every language."""
        return chain(self.labels.values(), *(self.synonyms or {}).values())


def label_in(labels: Mapping[str, str], language: str) -> str:
    """Failing that language or a variety of it, the label with none, the English one, or any."""
    return labels.get(language) or labels[min(labels, key=lambda code: _distance(code, language))]


def _distance(code: str, language: str) -> tuple[bool, bool, bool, str]:
    return base_of(code) != base_of(language), code != "", base_of(code) != "en", code


def combined(concepts: Iterable[Concept], language: str) -> list[Concept]:
    """One for each term, which may have several rows. A label of no language is taken to be in `language`."""
    found: dict[tuple[str, str], Concept] = {}
    for concept in concepts:
        if language and "" in concept.labels:
            concept.labels.setdefault(language, concept.labels.pop(""))
        label = label_in(concept.labels, language)
        identity = (concept.uri, "") if concept.uri else (concept.id, key_of(label))
        first = found.setdefault(identity, concept)
        if first is not concept:
            for code, other in concept.labels.items():
                if key_of(first.labels.get(code, other)) != key_of(other):
                    first.synonyms = _joined(first.synonyms, {code: [other]})
            for name, value in concept:
                setattr(first, name, _joined(getattr(first, name), value))
    return list(found.values())


def _joined(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _joined(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return first if first or second is None else second
