"""A list of tags written as one text. One rule holds for a whole column, so `Beuys, Joseph` can stay whole.

A ValueError says what is wrong with a cell.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from core.errors import Refusal
from transfer.formats import literals

NEVER_SPLIT, SPACES, LINES = "none", "space", "newline"
SPACED_COMMAS = ", "  # which leave 1,000 whole
BREAK = r"[\r\n\v\u2028]"  # FileMaker writes the third, and Apple's programs the fourth
NULL = r"\N"  # as databases write it
# The first that a column has is the one, since real tags contain commas. A line break always ends a tag.
MARKS = {"||": r"\|\|", "^^": r"\^\^", "|": r"\|", ";": "[;；؛]", LINES: BREAK, ",": "[,，、､،]"}
SEPARATORS = MARKS | {SPACES: r"\s", SPACED_COMMAS: r"(?:(?<!\d),|,(?!\d)|[，、､،])"}
IN_WORDS = {SPACES: "spaces", LINES: "line breaks"}
ANY_MARK = re.compile(rf"\|\|?|\^\^|[;；؛]|[,，、､،]\s*|{BREAK}")
INVERTED_NAME = re.compile(r"[^,;|]+, [^a-z,;|][^,;|]*(?:, [\d-]+)?")
ENTITY = r"&(?:amp|quot|lt|gt|#\d{2,4});"
BRACKETED = r"\(\w[^()|\r\n]{0,200}\)|（\w[^（）|\r\n]{0,200}）|\[\w[^\[\]|\r\n]{0,200}\]"
QUOTED = r'"((?:[^"\\]|\\.|""){1,600}+)"'
MAY_HIDE_A_MARK = re.compile(r'["\\(（\[&]')
HIDDEN = re.compile(rf"\\.|{ENTITY}|{BRACKETED}|(?<![^\s,;|]){QUOTED}")
NO_LIST = {"NA", "N/A", "NULL", "null", "None", "nan", "NaN"}  # among lists; elsewhere it is a tag
WITH_CONFIDENCE = re.compile(r"(.+):\s*(0|1|[01]?[.,]\d+)\s*")
QUOTED_PHRASE = re.compile(r'\S "[^" ]+ [^"]+"(?!\S)|^"[^" ]+ [^"]+" \S')  # among words, as Flickr writes it
OTHER_QUOTES = re.compile(
    r"""(?<![^,]) *+(?:'([^\W\d][^'",]*+,[^'"]++)'|“([^”",]++,[^”"]++)”)(?= *(?:,|$))"""
)
CELLS_COMPARED = 200


def split(cell: str, separator: str) -> list[str]:
    """A separator that is escaped, or within quotes or brackets, is part of its tag."""
    if separator == NEVER_SPLIT:
        return [cell]
    mark, part = _patterns(separator)
    if MAY_HIDE_A_MARK.search(cell):
        parts = [_unquoted(quoted) or _unescaped(plain, mark) for quoted, plain in part.findall(cell)]
    else:
        parts = mark.split(cell)
    return [part for part in map(str.strip, parts) if part]


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    mark = rf"(?:{SEPARATORS.get(separator, re.escape(separator))}|{BREAK})"
    plain = rf"(?:\\{mark}|{ENTITY}|{BRACKETED}|(?!{mark}).)*+"
    return re.compile(mark), re.compile(rf"(?: *+{QUOTED} *?|({plain}))(?:{mark}|\Z)")


def _unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])|"(")', r"\1\2", text)


def _unescaped(text: str, mark: re.Pattern[str]) -> str:
    text = re.sub(rf"\\(?={mark.pattern})", "", text)
    return re.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)


def _array(cell: str) -> list[str]:
    """`{sea,"old town"}` as Postgres writes it, `[sea, old town]` as Java and YAML do, or a wiki's links."""
    if cell[0] == "[":
        if "[" in cell[1:]:
            return re.findall(r"\[([^\[\]]+)\]", cell)
        parts = split(cell[1:-1], next((mark for mark in "|;" if mark in cell), ","))
        return [quoted[1] if (quoted := IN_QUOTES.fullmatch(part)) else part for part in parts]
    found = re.findall(rf"{QUOTED}|([^,]+)", cell[1:-1])
    return [_unquoted(quoted) or plain for quoted, plain in found if plain.strip() not in ("NULL", '""')]


@dataclass(frozen=True)
class Shape:
    """A way to write a list that could also be one odd tag, so the rest of the column has to agree."""

    name: str
    openers: str
    whole: re.Pattern[str]
    proof: re.Pattern[str]  # which some cell must have
    share: float  # of the cells, which must have the shape
    parts: Callable[[str], list[str]]


IN_ANGLES, HASHTAG = re.compile("<([^<>]+)>"), re.compile(r"[#＃]([^\s#＃,;|，、]+(?:#(?![^\s,;]))?)")
IN_A_ROW = r"(?:\[[^\[\]]++\]){2,}|(?:\[\[[^\[\]]++\]\][ ,]*+)++"
IN_QUOTES, BULLET = re.compile("'([^']+)'"), re.compile(r"[-*•] ([^\r\n]++)")
SHAPES = [
    Shape(
        "lists in brackets",
        "[{",
        re.compile(rf"{IN_A_ROW}|" r"\[[^\[\]]*\]|\{(?:[^{}\"]|\"(?:[^\"\\]|\\.)*+\")*+\}"),
        re.compile(r'^\[[^\]]*[,;|"]|\]\[|\]\][ ,]+\[\[|^\{|^\[\d*\]$'),
        0.9,
        _array,
    ),
    Shape(
        "<tags> in brackets", "<", re.compile(r"(?:<[^<>]+> ?)+"), re.compile("> ?<"), 0.5, IN_ANGLES.findall
    ),
    Shape(
        "<tags> in escaped brackets",
        "&",
        re.compile(r"(?:&lt;[^&]+&gt;)+"),
        re.compile("&gt;&lt;"),
        0.5,
        lambda cell: IN_ANGLES.findall(html.unescape(cell)),
    ),
    Shape(
        "quoted tags",
        "'",
        re.compile(rf"(?:{IN_QUOTES.pattern}[\s,;]*+)++"),
        re.compile(r"'[\s,;]+'"),
        0.9,
        IN_QUOTES.findall,
    ),
    Shape(
        "bulleted lines",
        "-*•",
        re.compile(rf"(?:{BULLET.pattern}\s*+)++"),
        re.compile("[\r\n]"),
        0.9,
        BULLET.findall,
    ),
    Shape(
        "hashtags",
        "#＃",
        re.compile(rf"(?:{HASHTAG.pattern}[\s,;|，、]*+)++"),
        re.compile(r"[#＃](?![0-9A-Fa-f]{3,8}\b|\d+\b)\w"),  # not colours or numbers
        0.5,
        HASHTAG.findall,
    ),
]
SHAPE_BY_OPENER = {opener: shape for shape in SHAPES for opener in shape.openers}


@dataclass(frozen=True)
class ListRule:
    separator: str
    shape: Shape | None = None
    has_literals: bool = False  # then one that does not parse is damaged, and no tag
    nothing: str = NULL
    has_other_quotes: bool = False

    def __str__(self) -> str:
        if self.shape or self.has_literals:
            return f"holds {self.shape.name if self.shape else 'lists'}"
        if self.separator == NEVER_SPLIT:
            return "holds one tag a cell"
        return f"is split at {_in_words(self.separator)}"

    def tags(self, cell: str) -> list[Any]:
        """The cell is stripped, and not empty."""
        if (value := literals.parsed(cell)) is not None:
            return literals.tags_in(value)
        return self._parts(cell)

    def autotags(self, cell: str) -> dict[str, Any]:
        """`car:0.93|road:0.5`, or names alone. A name may have a colon too, as in `medium:paper` or `1:1`."""
        value = literals.parsed(cell)
        names = dict.fromkeys(self._parts(cell), 1.0) if value is None else literals.autotags_in(value)
        pairs = [pair for name in names if (pair := WITH_CONFIDENCE.fullmatch(name))]
        if not any(len(pair[2]) > 1 for pair in pairs):
            return names
        given = {pair[0]: (pair[1], pair[2].replace(",", ".")) for pair in pairs}
        return dict(given.get(name, (name, confidence)) for name, confidence in names.items())

    def _parts(self, cell: str) -> list[str]:
        if cell == self.nothing:
            return []
        if len(cell) > literals.LONGEST:
            raise ValueError(f"a list can have at most {literals.LONGEST:,} characters")
        if self.shape or self.has_literals:
            if cell in NO_LIST:
                return []
            damaged = self.has_literals and literals.starts_one(cell)
            if self.shape and cell[0] in self.shape.openers:
                if self.shape.whole.fullmatch(cell) and (not damaged or cell[0] == "{"):
                    return [part for part in map(str.strip, self.shape.parts(cell)) if part]
                damaged = True
            if damaged:
                raise ValueError(f"“{cell[:40]}” is cut short, or is not a list like the rest of the column")
        if self.has_other_quotes:
            cell = OTHER_QUOTES.sub(r'"\1\2"', cell)
        return split(cell, self.separator)


def rule_for(where: str, cells: Iterable[tuple[int, str]]) -> ListRule:
    """From a column's cells, each with its line. What could be read in two ways is refused."""
    seen, first = Counter[tuple[Shape | None, str]](), dict[str, int]()
    proven, samples = set[Shape](), defaultdict[str, set[str]](set)
    literal_count, is_from_r = 0, False
    for line, cell in cells:
        if not (cell := cell.strip()) or cell in NO_LIST or cell == NULL or len(cell) > literals.LONGEST:
            continue
        if literals.parsed(cell) is not None:
            literal_count, is_from_r = literal_count + 1, is_from_r or cell[0] == "c"
            continue
        shape = SHAPE_BY_OPENER.get(cell[0])
        if shape and not shape.whole.fullmatch(cell):
            shape = None
        if shape and shape not in proven and shape.proof.search(cell):
            proven.add(shape)
        mark = _strongest_mark(cell)
        seen[shape, mark] += 1
        if len(sample := samples[mark]) < CELLS_COMPARED:
            first.setdefault(mark, line)
            sample.add(cell)
    if is_from_r:  # which writes a list of one as its bare text
        return ListRule(NEVER_SPLIT, has_literals=True)
    shape = next((shape for shape in SHAPES if shape in proven and _is_usual(shape, seen)), None)
    counts = Counter[str]()
    for (of_cell, mark), count in seen.items():
        counts[mark] += count if shape is None or of_cell is not shape else 0
    if not shape and not literal_count and counts.total() == counts[""] and _are_word_lists(samples[""]):
        raise Refusal(
            f"{where}: “{max(sorted(samples['']), key=len)[:60]}” could be one tag or several. "
            "Say whether spaces or nothing separate the tags (--separator space, or none)."
        )
    separator = _separator(where, counts, first, samples)
    has_other_quotes = separator[0] == "," and any(map(OTHER_QUOTES.search, samples[","]))
    return ListRule(separator, shape, bool(literal_count), has_other_quotes=has_other_quotes)


def _is_usual(shape: Shape, seen: Counter[tuple[Shape | None, str]]) -> bool:
    count = sum(count for (of_cell, _), count in seen.items() if of_cell is shape)
    return count > 0 and count >= shape.share * seen.total()


def _strongest_mark(cell: str) -> str:
    if MAY_HIDE_A_MARK.search(cell):
        cell = HIDDEN.sub("", cell)
    return _strongest(frozenset(mark[:2].strip(" ") for mark in set(ANY_MARK.findall(cell))))


@cache
def _strongest(found: frozenset[str]) -> str:
    return next((name for name, mark in MARKS.items() if any(re.match(mark, one) for one in found)), "")


def _separator(where: str, counts: Counter[str], first: dict[str, int], samples: dict[str, set[str]]) -> str:
    if counts["||"] < counts["|"]:  # then it is only an empty place between two bars
        counts["|"] += counts.pop("||", 0)
    chosen = next((mark for mark in MARKS if counts[mark]), ",")
    usual = max(MARKS, key=counts.__getitem__)
    are_names = usual == "," and _most(INVERTED_NAME.fullmatch, samples[usual])
    if counts[usual] >= 2 * counts[chosen] > 0 and not are_names and _is_in_tags(chosen, usual, samples):
        return _separator(where, counts - Counter({chosen: counts[chosen]}), first, samples)
    # A line may also have been broken only to make it fit.
    if counts[usual] > (10 if are_names else 1 if chosen == LINES else 3) * counts[chosen]:
        raise Refusal(
            f"{where}: most cells are split by {_in_words(usual)}, but line {first[chosen]} has "
            f"{_in_words(chosen)}. Say which one separates the tags (--separator)."
        )
    if chosen == "," and (cells := samples[chosen]):
        text = "\n".join(cells)
        if ", " in text and re.search(r"\d,\d", text) and not re.search(r"\D,\S|,[^\s\d]", text):
            return SPACED_COMMAS
    return chosen


def _is_in_tags(mark: str, usual: str, samples: dict[str, set[str]]) -> bool:
    """As in `AC|DC, rock`: it never has a space after it, and is in a tag of a list like the others."""
    cells = samples[mark]
    is_spaced = any(f"{mark} " in cell for cell in cells)
    return mark != LINES and not is_spaced and _most(lambda cell: f"{usual} " in cell, cells)


def _most(holds: Callable[[str], Any], cells: set[str]) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def are_lists(rows: list[tuple[str, str]]) -> bool:
    """From the first ids and cells of a column such as “Tag”: whether its name is only in the singular."""
    cells = [cell.strip() for _, cell in rows if cell.strip()]
    if not cells or len(dict(rows)) < len(rows):
        return False
    if all(literals.parsed(cell) is not None for cell in cells):
        return True
    several = [
        cell
        for cell in cells
        if (
            (shape := SHAPE_BY_OPENER.get(cell[0]))
            and shape.whole.fullmatch(cell)
            and len(shape.parts(cell)) > 1
        )
        or (_strongest_mark(cell) and not INVERTED_NAME.fullmatch(cell))
    ]
    return len(several) > 1 and 2 * len(several) > len(cells)


def _are_word_lists(cells: set[str]) -> bool:
    """Small words that keep coming back in other company, as where spaces separate the tags."""
    if any(QUOTED_PHRASE.search(cell) and cell.islower() for cell in cells):
        return True
    lists = [set(cell.split()) for cell in cells]
    uses = Counter(word for words in lists for word in words)
    if len(lists) < 3 or uses.total() < 2 * len(lists) or max(map(len, lists)) < 3:
        return False
    sharing = sum(any(uses[word] > 1 for word in words) for words in lists)
    return 2 * sharing > len(lists) and all(cell == cell.lower() for cell in cells)


def _in_words(separator: str) -> str:
    return IN_WORDS.get(separator, f"“{separator}”")
