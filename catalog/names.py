"""When two spellings are one tag, and what a name may be."""

import re
import unicodedata

LONGEST_NAME = 255
ACCENTS = re.compile("[\u0300-\u036f]")


def tidy(text: str) -> str:
    """As it is shown: one Unicode form and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def search_form(text: str) -> str:
    """`fold` without accents, so that typing “leon” finds “Léon”."""
    return ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))


def key_of(name: str) -> str:
    """What a tag or autotag is known by."""
    return " ".join(name.lower().split()) if name.isascii() else fold(name)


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
