"""Which encoder suits a collection's words."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from recommender.learning.encoders.hub import ENGLISH, MULTILINGUAL

MOST_FOREIGN = 0.08  # of English titles, up to 2% are taken for another language
LONGEST_SAMPLE = 300
TOGETHER = 10


def encoder_for(texts: Sequence[str], tag_names: Sequence[str]) -> str:
    """Given a few hundred of each. Single texts show a mixed collection; short ones tell only together."""
    limits = [(texts, MOST_FOREIGN), (_together(texts), 0.5), (_together(tag_names), 0.5)]
    is_english = all(sum(map(_is_foreign, sample)) <= share * len(sample) for sample, share in limits)
    return ENGLISH if is_english else MULTILINGUAL


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of the one that most are in, given a few hundred. English where none stands out."""
    guesses = [_identifier().classify(text[: LONGEST_SAMPLE * TOGETHER]) for text in _together(texts)]
    sure = Counter(language for language, probability in guesses if probability > 0.5 and language != "zxx")
    return sure.most_common(1)[0][0] if sure else "en"


def _together(texts: Sequence[str]) -> list[str]:
    return [", ".join(texts[start : start + TOGETHER]) for start in range(0, len(texts), TOGETHER)]


def _is_foreign(text: str) -> bool:
    text = text[:LONGEST_SAMPLE]
    letters = list(filter(str.isalpha, text))
    if sum(not letter.isascii() for letter in letters) > len(letters) / 3:
        return True
    language, probability = _identifier().classify(text)
    return language not in ("en", "zxx") and probability > 0.5  # zxx is no language, as in serial numbers


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
