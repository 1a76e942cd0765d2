"""Which encoding a text is in. chardet judges, with help where the Latin code pages look alike to it."""

import io
import re
from itertools import islice

# What Windows and Excel write. Offered every encoding, chardet misreads many small Western files.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
ENCODINGS += ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"]
ENCODINGS += ["cp932", "gb18030", "cp949"]  # as Excel saves Japanese, Chinese and Korean
WESTERN = "Windows-1252"
# Names from several Western languages fit none of them well, and Windows-1250 would often win by a hair.
WESTERN_ODDS = 1.5
# What each makes of the other's words: “cittŕ”, “caffč”, “mł” and “Lunedě”; “pla¿a” and “ku¾el”.
MISREAD = {
    "Windows-1250": re.compile(r"\bŕ|ŕ\b|[aeiou]ŕ|[fhmstx]č\b|\b[ck]?mł\b|[hlrs]ě|edě\b"),
    WESTERN: re.compile(r"[^\W\d][¿¹³¾¼£¥¯][^\W\d]"),
}
WORDS_COMPARED, LONGEST_LINE = 200, 2000


def encoding_of(sample: bytes) -> str:
    """Empty if it is not text."""
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) + 1, include_encodings=ENCODINGS
    )
    words = _words(sample) if len(guesses) > 1 else []
    best = max(guesses, key=lambda guess: guess["confidence"] * _odds(guess["encoding"] or "", words))
    return (best["encoding"] or "").replace("ascii", "utf-8")


def _words(sample: bytes) -> list[bytes]:
    """The first that are not plain ASCII."""
    lines = (line[:LONGEST_LINE] for line in io.BytesIO(sample) if not line.isascii())
    words = (word for line in lines for word in re.findall(rb"[\w\x80-\xff]+", line) if not word.isascii())
    return list(islice(words, WORDS_COMPARED))


def _odds(encoding: str, words: list[bytes]) -> float:
    if encoding not in MISREAD or not words:
        return 1
    texts = [word.decode(encoding, "replace").lower() for word in words]
    odds = 1 - 0.9 * sum(MISREAD[encoding].search(text) is not None for text in texts) / len(texts)
    if encoding != WESTERN:
        return odds
    # Turkish ı, ş and ğ are Icelandic ý, þ and ð there, but Icelandic does not get far without its vowels.
    letters = set("".join(texts))
    return odds * (0.5 if letters & set("ýþð") and not letters & set("áéíóúæ") else WESTERN_ODDS)
