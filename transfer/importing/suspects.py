"""Tags that are allowed, but often the sign of a misread column."""

import re
from collections import Counter, defaultdict
from typing import Any

LONG, EXAMPLES = 60, 3
MARK = re.compile(r"""[|;；؛,，、،]|><|\s#\w|["']\s+["']|^[\[{].*[\]}]$""")


class Suspects:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.examples: dict[str, dict[str, int]] = defaultdict(dict)
        self.plain: set[str] = set()  # tags repeat a great deal

    def look_at(self, line: int, kind: str, record: Any) -> None:
        tags = record.tags if kind == "item" else (record.tag,) if kind in ("item_tag", "application") else ()
        if self.plain.issuperset(tags):
            return
        for tag in tags:
            if len(tag) > LONG:
                self._note(f"Tags of more than {LONG} characters", tag, line)
            elif MARK.search(tag):
                self._note("Tags that hold a separator, and may be several", tag, line)
            elif len(self.plain) < 100_000:
                self.plain.add(tag)

    def _note(self, doubt: str, tag: str, line: int) -> None:
        self.counts[doubt] += 1
        if len(self.examples[doubt]) < EXAMPLES:
            self.examples[doubt].setdefault(tag if len(tag) <= LONG else f"{tag[:LONG]}…", line)

    def warnings(self) -> list[str]:
        return [
            f"{doubt}: {count:,}, such as "
            + ", ".join(f"“{tag}” (line {line:,})" for tag, line in self.examples[doubt].items())
            + "."
            for doubt, count in self.counts.items()
        ]
