"""From labels to terms and back, in each language."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import F, Q

from catalog.models import Collection, Wording, WordingRole
from catalog.names import key_of, uri_in
from core.bulk import where_in

UNKNOWN_FOR_EACH_FOREIGN = 10


def base_of(language: str) -> str:
    return language.partition("-")[0]


def terms_meant(collection: Collection, keys: Iterable[str]) -> dict[str, int]:
    """The term that each key stands for, where that is clear. The keys are those that name no term.

    Among many words that the vocabulary lacks, a label in another language is taken for chance: the English
    “gift” is the German for poison. Such a tag is listed for someone to map.
    """
    keys = set(keys)
    meanings = collection.tags.meanings(keys)
    clear = {key: meant[0] for key, meant in meanings.items() if len(meant) == 1}
    own = Q(language="") | Q(language=F("tag__collection__language"))
    native = Wording.objects.filter(own, tag__collection=collection).values_list("key", flat=True)
    foreign = {key for key in clear if not uri_in(key)}.difference(where_in(native, "key", clear))
    by_chance = len(keys) - len(meanings) > UNKNOWN_FOR_EACH_FOREIGN * len(foreign)
    return {key: pk for key, pk in clear.items() if not (by_chance and key in foreign)}


def own_label(name: str, label: str) -> str:
    """The name without the qualifier that makes it unique. One given by hand takes the label's place."""
    return label if key_of(name).startswith(f"{key_of(label)} (") else name


def add_labels(collection: Collection, language: str, rows: Sequence[dict[str, Any]]) -> None:
    """Gives each row the `label` of its `tag`: in that language, else in a variety of it, else its name."""
    if not language:
        return
    names = {key_of(row["tag"]): row["tag"] for row in rows}
    wordings = Wording.objects.filter(tag__collection=collection, role=WordingRole.PREFERRED).values_list(
        "tag__key", "language", "text", "tag__collection__language"
    )
    found = defaultdict(list)
    for key, code, text, own in where_in(wordings, "tag__key", names):
        if base_of(code := code or own) == base_of(language):
            label = own_label(names[key], text) if code == own else text
            found[names[key]].append((code != language, code, label))
    for row in rows:
        row["label"] = min(found[row["tag"]])[2] if row["tag"] in found else row["tag"]
