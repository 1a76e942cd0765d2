"""In the text's own words: why a tag was suggested, and which phrases might be new tags."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recommender.learning.suggesters.blend.reading.evidence import Sources
from recommender.learning.suggesters.blend.reading.labels import PLAIN, QUALIFIER, root_of
from recommender.learning.suggesters.blend.reading.terms import (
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
        present, whole, stems, roots = {stem for _, stem in spellings}, set(), set(), {"\0"}
        for label in labels:
            own_words, own = stemmed(words_of(QUALIFIER.sub("", label)), self.sources.language[0])
            stems.update(own)
            whole.update(own if present.issuperset(own) else ())
            roots.update(root for root in map(root_of, own_words, own) if len(root) >= SHORTEST_ROOT)
        has_root = re.compile("|".join(map(re.escape, roots))).search
        return [
            n
            for n, (word, stem) in enumerate(spellings)
            if stem in whole or (not dull[n] and (stem in stems or has_root(word)))
        ]

    def phrases(self, text: str, closeness: Callable[[list[str]], np.ndarray], limit: int) -> list[str]:
        """Runs of words that are rare elsewhere, close to the text in meaning, and no tag's label."""
        words, sources = words_of(text[:PHRASES_FROM]), self.sources
        stems = stemmed(words, sources.language[0])[1]
        keys = hashes(stems)
        rarity, uses, spans = sources.rarity.of(keys), Counter[tuple[str, ...]](), {}
        for start, end in _runs(text, words, places_among(sources.dull, keys) >= 0):
            uses[run := tuple(stems[start:end])] += 1
            spans.setdefault(run, (start, end))
        # Two words belong together if they do so elsewhere too.
        familiar = places_among(sources.rarity.keys, pair_keys(keys)) >= 0
        weights = {
            run: rarity[start:end].mean()
            * (1 + np.log(uses[run]))
            * (end - start) ** 0.25
            / (1 + start / 200)
            / (1 if uses[run] > 1 or familiar[start : end - 1].all() else 1.3 ** (end - start - 1))
            for run, (start, end) in spans.items()
        }
        shortlist = sorted(weights, key=lambda run: -weights[run])[: 3 * SHORTLIST]
        said = {run: text[words[spans[run][0]].start : words[spans[run][1] - 1].end] for run in shortlist}
        shortlist = [run for run in shortlist if not self._is_label(said[run], len(run))][:SHORTLIST]
        close = closeness([said[run] for run in shortlist])
        chosen: list[tuple[str, ...]] = []
        for n in np.argsort([-weights[run] * np.exp(3 * close[n]) for n, run in enumerate(shortlist)]):
            if not any(set(shortlist[n]) & set(other) for other in chosen):
                chosen.append(shortlist[n])
        return [said[run] for run in chosen[:limit]]

    def _is_label(self, phrase: str, words: int) -> bool:
        bag, labels = Bags.of_texts([phrase], self.sources.language[0]), self.sources.labels
        whole = labels.match(bag, np.zeros(len(bag.keys))).shares[0] > PLAIN
        return bool(((labels.stem_shares[whole] > 0).sum(axis=1) >= words).any())


def _runs(text: str, words: list[Word], dull: np.ndarray) -> Iterator[tuple[int, int]]:
    """Of a few words that no dull word, number or punctuation comes between."""
    for start in range(len(words)):
        for last in range(start, min(start + LONGEST_PHRASE, len(words))):
            word = words[last]
            parted = last > start and text[words[last - 1].end : word.start] not in ("", " ", "-")
            if dull[last] or parted or len(word.text) < 2 or not any(map(str.isalpha, word.text)):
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
