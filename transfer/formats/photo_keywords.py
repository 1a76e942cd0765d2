"""A photo's keywords, which programs spread over several fields of its metadata."""

from collections.abc import Mapping, Sequence

from catalog.names import key_of

FLAT = ("Subject", "Keywords", "XPKeywords")
# Lightroom's and digiKam's paths through a tree of keywords, each with what separates its levels.
PATHS = {"HierarchicalSubject": "|", "TagsList": "/"}
KEYWORD_FIELDS = (*FLAT, *PATHS)


def keywords_of(fields: Mapping[str, Sequence[str]]) -> list[str]:
    """All of them, once each. `fields` has a list of values for any of KEYWORD_FIELDS.

    A path gives its last level: `Places|France|Paris` is Paris. The levels above it are keywords only where
    a flat field lists them.
    """
    flat = [*fields.get("Subject", ()), *fields.get("Keywords", ())]
    flat += [word for text in fields.get("XPKeywords", ()) for word in text.split(";")]
    found = {key_of(word): word.strip() for word in reversed(flat)}
    words = [found[key_of(word)] for word in flat]
    for name, mark in PATHS.items():
        for path in fields.get(name, ()):
            levels = path.split(mark)
            # A keyword such as AC/DC has the mark in it, which shows if another field has it whole.
            ends = (mark.join(levels[at:]) for at in range(len(levels)))
            word = next((end for end in ends if key_of(end) in found), levels[-1])
            words.append(found.setdefault(key_of(word), word.strip()))
    return [word for word in dict.fromkeys(words) if word]
