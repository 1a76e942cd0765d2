"""In the text's own words: why a tag was suggested, and which phrases might be new tags."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from recommender.learning.suggesters.blend.reading.evidence import Sources
from recommender.learning.suggesters.blend.reading.labels import PLAIN, QUALIFIER, root_of
from recommender.learning.suggesters.blend.reading.terms import (
    STEM,
    UNSPACED,
    Bags,
    Word,
    hashes,
    pair_keys,
    places_among,
    stemmed,
    words_of,
)

MOST_WORDS = 5  # that one reason lists
MOST_PLACES = 5  # of one word, at which its neighbours are looked at
SHORTEST_ROOT = 4  # that may be part of a longer word
TELLING = 0.3  # A word is a reason for a tag that this share of its items have, and thrice the usual share.
LONGEST_PHRASE = 3  # in words
PHRASES_FROM = 20_000  # characters
SHORTLIST = 16  # phrases that are compared with the text by meaning
UNSPACED_SIGN = regex.compile(UNSPACED)
GRAMMAR = regex.compile(
    r"[\p{Hiragana}的了吗嗎呢吧么麼怎是在和与與或也很才这這那我你他她它]"
)  # ends a phrase


@dataclass
class Wording:
    sources: Sources

    def matched(self, text: str, tags: Sequence[tuple[int, Sequence[str]]]) -> list[list[str]]:
        """For each column and its labels: the words that name it, then those that its items tend to have."""
        words, usage = words_of(text, with_signs=True), self.sources.usage
        folded, stems = stemmed(words, self.sources.language[0])
        places: dict[tuple[str, str], list[Word]] = {}
        for word, *spelling in zip(words, folded, stems, strict=True):
            places.setdefault((spelling[0], spelling[1]), []).append(word)
        spellings, keys = list(places), hashes([stem for _, stem in places])
        dull, hits, found = places_among(self.sources.dull, keys) >= 0, usage.by_stem.hits(keys), []
        for column, labels in tags:
            naming = self._naming(labels, spellings, dull)
            least = max(TELLING, 3 * usage.counts[0, column] / (usage.examples + 1))
            telling = hits.terms[(hits.holders == column) & (hits.weights >= least)]
            spoken: dict[str, str] = {}
            for group in naming, set(telling[~dull[telling]].tolist()).difference(naming):
                phrases = _joined(text, [word for n in group for word in places[spellings[n]][:MOST_PLACES]])
                for said in sorted(phrases, key=len, reverse=True):
                    if not any(said.casefold() in longer for longer in spoken):
                        spoken[said.casefold()] = said
            found.append([*spoken.values()][:MOST_WORDS])
        return found

    def _naming(self, labels: Sequence[str], spellings: list[tuple[str, str]], dull: np.ndarray) -> list[int]:
        """Which of the text's words and stems are in the labels. A dull one counts only in a whole label."""
        present, whole, stems, roots = {stem for _, stem in spellings}, set[str](), set[str](), {"\0"}
        for label in labels:
            own_words, own = stemmed(words_of(QUALIFIER.sub("", label)), self.sources.language[0])
            stems.update(own)
            whole.update(own if present.issuperset(own) else ())
            roots.update(root for root in map(root_of, own_words, own) if len(root) >= SHORTEST_ROOT)
        has_root = regex.compile("|".join(map(regex.escape, roots))).search
        return [
            n
            for n, (word, stem) in enumerate(spellings)
            if stem in whole or (not dull[n] and (stem in stems or has_root(word)))
        ]

    def phrases(self, text: str, closeness: Callable[[list[str]], np.ndarray], limit: int) -> list[str]:
        """Runs of words that are rare elsewhere, close to the text in meaning, and not just tags' labels."""
        text = text[:PHRASES_FROM]
        words = words_of(text)
        weighed = sorted(self._weighed_runs(text, words), reverse=True)[:SHORTLIST]
        said = [text[words[start].start : words[end - 1].end] for _, start, end, _ in weighed]
        scores = np.array([weight for weight, *_ in weighed]) * np.exp(3 * closeness(said))
        chosen, used = [], set[int]()
        for n in (-scores).argsort(kind="stable"):
            if used.isdisjoint(stems := weighed[n][-1]):
                chosen.append(said[n])
                used.update(stems)
        return chosen[:limit]

    def _weighed_runs(
        self, text: str, words: list[Word]
    ) -> Iterator[tuple[float, int, int, tuple[int, ...]]]:
        """Each one's weight, where it first starts and ends, and its stems."""
        sources, language = self.sources, self.sources.language[0]
        keys, bag = hashes(stemmed(words, language)[1]), Bags.of_texts([text], language)
        named = sources.labels.match(bag, np.zeros(len(bag.keys))).shares[STEM] > PLAIN
        in_label = np.isin(keys, sources.labels.stems[named])
        unspaced = np.array([bool(UNSPACED_SIGN.match(word.text)) for word in words], dtype=bool)
        barred = (places_among(sources.dull, keys) >= 0) | (unspaced & in_label)
        runs: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        for start, end in _runs(text, words, barred, unspaced):
            if not in_label[start:end].all():
                runs.setdefault(tuple(keys[start:end].tolist()), []).append((start, end))
        # What other texts have too belongs together. Without spaces, nothing else tells a word.
        seen, seen_paired = (places_among(sources.rarity.keys, each) >= 0 for each in (keys, pair_keys(keys)))
        rarity = sources.rarity.of(keys)
        for run, ((start, end), *again) in runs.items():
            recurs = bool(again) or (seen[start:end].all() and seen_paired[start : end - 1].all())
            if recurs or not unspaced[start]:
                weight = rarity[start:end].mean() * (1 + np.log1p(len(again))) * len(run) ** 0.25
                yield weight / (1 + start / 200) / (1 if recurs else 1.3 ** (len(run) - 1)), start, end, run


def _runs(
    text: str, words: list[Word], barred: np.ndarray, unspaced: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Of a few words, in one kind of script, that no barred word, number or punctuation comes between."""
    for start in range(len(words)):
        for last in range(start, min(start + LONGEST_PHRASE, len(words))):
            word, joints = words[last], ("",) if unspaced[start] else (" ", "-")
            parted = last > start and text[words[last - 1].end : word.start] not in joints
            is_word = (
                len(word.text) > 1 and any(map(str.isalpha, word.text)) and not GRAMMAR.search(word.text)
            )
            if barred[last] or parted or unspaced[last] != unspaced[start] or not is_word:
                break
            yield start, last + 1


def _joined(text: str, words: list[Word]) -> list[str]:
    """Words that follow each other, or overlap, as one."""
    spans: list[list[int]] = []
    for word in sorted(words, key=lambda word: word.start):
        if spans and text[spans[-1][1] : word.start] in ("", " ", "-"):
            spans[-1][1] = max(spans[-1][1], word.end)
        else:
            spans.append([word.start, word.end])
    return [text[start:end] for start, end in spans]
