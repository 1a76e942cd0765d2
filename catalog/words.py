"""The words of a text, as search compares them.

A text is stored beside its key: tokens with a space before and after each. A query becomes terms, each of
which must be in a key. Scripts without spaces are cut into overlapping pairs of characters.
"""

import re
import unicodedata
from collections.abc import Iterable

from catalog.names import search_form

LONGEST_WORD = 100  # longer ones are compared by their start
LONGEST_KEY = 450_000  # bytes; Postgres indexes a megabyte of an item at most
MOST_TERMS = 10

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
_LOOSE_SIGNS = re.compile(r"(?<![\w+#])[+#]+|[+#]+(?=\w)")  # those of C++ and C# belong to the word
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
_SPELLINGS = {**_LETTERS, "&": " and ", "+": "+", "#": "#", "ʼ": "-", "ʻ": "-", " ": " "}


class _Plain(dict[int, str]):
    """For `str.translate`: all punctuation becomes a hyphen, and what is not seen goes."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        is_vowel_point = category == "Mn" and 0x590 <= code < 0x700  # of Hebrew and Arabic
        if character in _SPELLINGS:
            plain = _SPELLINGS[character]
        elif category in ("Cc", "Cf", "Cs") or is_vowel_point or 0xFE00 <= code <= 0xFE0F:
            plain = ""
        elif category[0] == "P" or (code < 128 and category[0] == "S"):
            plain = "-"
        elif category[0] == "S":  # an emoji is a word
            plain = f" {character} "
        else:
            return character
        self[code] = plain
        return plain


_PLAIN = _Plain({ord(character): character for character in "abcdefghijklmnopqrstuvwxyz0123456789"})


def text_key(text: str) -> str:
    """For “Spider-Man”, “ spiderman spider man ”."""
    spaced, unspaced = _chunks(text)
    words = [chunk.replace("-", "") for chunk in spaced]
    words += [part for chunk in spaced if "-" in chunk for part in chunk.split("-") if part]
    return _key([word[:LONGEST_WORD] for word in words] + [f"{_pairs(run)} {run[-1]}" for run in unspaced])


def terms_of(query: str) -> list[str]:
    spaced, unspaced = _chunks(query)
    terms = []
    for chunk in spaced:
        parts = [part for part in chunk.split("-") if part]
        # Apart, the likes of the s in “it's” would be found anywhere.
        terms += parts if min(map(len, parts)) > 2 else ["".join(parts)]
    return list(dict.fromkeys([*(term[:LONGEST_WORD] for term in terms), *map(_pairs, unspaced)]))[
        :MOST_TERMS
    ]


def as_beginning(term: str) -> str:
    """What to look for in a key, to find the words that begin so. A single letter must be the whole word."""
    return f" {term} " if len(term) == 1 and not _UNSPACED.match(term) else f" {term}"


def spaced_words(keys: Iterable[str]) -> set[str]:
    return {word for word in set(" ".join(keys).split()) if word.isascii() or not _UNSPACED.match(word)}


def _chunks(text: str) -> tuple[list[str], list[str]]:
    """What stands between spaces, with hyphens for its punctuation; and the runs of unspaced scripts."""
    is_ascii = text.isascii()
    form = " ".join(text.lower().split()) if is_ascii else unicodedata.normalize("NFC", search_form(text))
    plain = form.translate(_PLAIN)
    if "+" in plain or "#" in plain:
        plain = _LOOSE_SIGNS.sub("-", plain)
    pieces = [plain] if is_ascii else _UNSPACED.split(plain)
    chunks = dict.fromkeys(" ".join(pieces[::2]).split())
    return [word for chunk in chunks if (word := chunk.strip("-"))], pieces[1::2]


def _pairs(run: str) -> str:
    return " ".join(run[start : start + 2] for start in range(len(run) - 1 or 1))


def _key(tokens: list[str]) -> str:
    key = " ".join(dict.fromkeys(tokens))
    if len(key) > LONGEST_KEY // 4:
        key = key.encode()[:LONGEST_KEY].decode(errors="ignore")
    return f" {key} " if key else ""
