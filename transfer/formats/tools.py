"""What is known of some tools' exports beyond their columns' names. Each is told by names that it has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from transfer.formats.base import DISCARD
from transfer.formats.lists import SPACES


@dataclass(frozen=True)
class Tool:
    name: str
    signature: str  # as `column_key` spells them
    separator: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # the fields of those whose names mislead
    # Its further columns were kept by an earlier import, so only a field's own name has one read.
    is_ours: bool = False
    refusal: str = ""  # why it is not read, unless the user says what its columns hold


SUGGESTIONS = Tool(
    "tagsite's suggestions",
    "item rank suggestion",
    columns={"rank": DISCARD, "score": DISCARD},
    refusal="it is a download of suggestions, which nobody has accepted. Keep the rows that are right, and "
    "confirm that they are to become tags (--accept-suggestions)",
)
NOT_APPLIED = (
    "which a model computed and nobody applied. Import the movies, their tags and the survey instead"
)
TOOLS = [
    SUGGESTIONS,
    Tool("tagsite's items", "item title alltags", columns={"alltags": DISCARD}, is_ours=True),
    Tool("tagsite's tags", "item tag timesapplied", columns={"timesapplied": DISCARD}, is_ours=True),
    Tool("a tag genome", "movieid tagid relevance", refusal=f"it holds a tag genome's scores, {NOT_APPLIED}"),
    Tool("Pinboard", "href extended tags", SPACES, {"description": "title", "extended": "description"}),
    Tool("Pocket", "url timeadded tags status", "|"),
    Tool("Raindrop", "url excerpt folder tags", ","),
    Tool("Zotero", "key itemtype manualtags", ";"),
    Tool("CSL", "id type issued keyword", ",", {"keyword": "tags"}),
    Tool("CSL", "id type author keyword", ",", {"keyword": "tags"}),
    Tool("Scopus", "eid authorkeywords", ";"),
    Tool(
        "Web of Science", "pt ti de ut", ";", {"ut": "id", "ti": "title", "ab": "description", "de": "tags"}
    ),
    Tool("Shopify", "handle vendor tags", ","),
    Tool("WooCommerce", "type sku categories tags", ","),
    Tool("Goodreads", "bookid bookshelves", ","),
    Tool("Calibre", "authorsort tags", ","),
    Tool("Letterboxd", "letterboxduri tags", ","),
    Tool("Omeka S", "oid otitle", columns={"oid": "id", "otitle": "title"}),
    Tool("DSpace", "id collection dc", "||"),
]


def tool_of(keys: Iterable[str]) -> Tool | None:
    present = {"dc" if key.startswith(("dctitle", "dcsubject")) else key for key in keys}
    return next((tool for tool in TOOLS if present.issuperset(tool.signature.split())), None)
