"""When two spellings are one tag, and what a name may be."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping

LONGEST_NAME = 255
ACCENTS = re.compile("[\u0300-\u036f]")
DOTTED_I = re.compile("i\u0307+")  # what case folding makes of the Turkish İ


def tidy(text: str) -> str:
    """As it is shown: one Unicode form and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    lower = DOTTED_I.sub("i", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(unicodedata.normalize("NFKC", lower).split())


def search_form(text: str) -> str:
    """`fold` without accents, so that typing “leon” finds “Léon”."""
    return ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))


def key_of(name: str) -> str:
    """What a tag or autotag is known by."""
    return " ".join(name.lower().split()) if name.isascii() else fold(name)


def uri_in(name: str) -> str:
    """Empty unless the name could be a URI, bare or in angle brackets."""
    return name.removeprefix("<").removesuffix(">") if ":" in name and " " not in name else ""


def turkish_key(name: str) -> str:
    """I is the capital of ı in Turkish and of i elsewhere, so a name that has it has this key too."""
    return key_of(unicodedata.normalize("NFKC", name).replace("I", "ı"))


def key_among(name: str, keys: Container[str]) -> str:
    """For reading: the key that the name has among these, or else its usual one."""
    key = key_of(name)
    return other if key not in keys and (other := turkish_key(name)) in keys else key


def turkish_keys(name: str) -> set[str]:
    """Where the same Turkish word may be stored, if it first came in another case."""
    lower = turkish_key(name)
    if "ı" not in lower:
        return set()
    return {lower, *(key_of(spelling) for spelling in (lower.upper(), lower.title(), lower.capitalize()))}


def turkish_matches(names: Iterable[str], stored: Mapping[str, str]) -> dict[str, str]:
    """Leads from a key that is not stored to that of the same word in another case, stored or among `names`.

    `stored` has names by key. “KIR” is “kır” unless “kir” is known, and those two never meet.
    """
    spellings: dict[str, list[str]] = {key: [name] for key, name in stored.items()}
    for name in names:
        spellings.setdefault(key_of(name), []).append(name)
    # Each key's least doubtful spelling speaks for it.
    plainest = {key: min(given, key=lambda name: name.count("I")) for key, given in spellings.items()}
    words: dict[str, str] = {}
    matches = {}
    for key in sorted(plainest, key=lambda key: (key not in stored, plainest[key].count("I"))):
        first = words.setdefault(turkish_key(plainest[key]), key)
        if first != key and key not in stored:
            matches[key] = first
    return matches


def checked_name(name: str) -> str:
    """The tidy name of a tag or autotag, or a ValueError that says what is wrong with it."""
    name = tidy(name)
    if not name:
        raise ValueError("a tag cannot be empty")
    if len(name) > LONGEST_NAME or (not name.isascii() and len(key_of(name)) > LONGEST_NAME):
        raise ValueError(f"a tag can have at most {LONGEST_NAME} characters")
    if "\0" in name:
        raise ValueError("a tag cannot hold a NUL character")
    return name
