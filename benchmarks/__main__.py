"""Times every feature through each of its interfaces, and the peers beside it. Prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks import api, interfaces
from benchmarks.indexing import indexing
from benchmarks.search import search
from benchmarks.tenfold import write_tenfold
from tests.services import Postgres, Redis
from tests.site import Site

SAMPLE = Path(__file__).parents[1] / "tagsite" / "sample"
SERVING = {**api.PARTS, "text": indexing, "search": search}
PARTS = ["sample", "movies", "movies-x10", "long-tail", "math", *SERVING, "models"]
DATABASES = ["sqlite", "postgres"]


@contextmanager
def new_site(database: str) -> Iterator[Site]:
    with ExitStack() as stack:
        folder, variables = stack.enter_context(tempfile.TemporaryDirectory()), {}
        if database == "postgres":
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            variables = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        site = stack.enter_context(Site(folder, TAGSITE_TEXT_ENCODER="", **variables))  # tests turn it off
        site.run("migrate")
        yield site
        site.log.unlink(missing_ok=True)


def source_of(part: str, data: Path, scratch: Path) -> Path:
    if part == "movies-x10":
        return write_tenfold(data / "movies", scratch / part)
    return {
        "sample": SAMPLE,
        "movies": data / "movies",
        "long-tail": data / "large/citeulike-long-tail.jsonl.gz",
        "math": data / "large/math-questions.jsonl.gz",
    }[part]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with movies/, suggest/, text/ and large/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--quick", action="store_true", help="serve linear and tagdl, not blend and genome")
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            if part == "models":
                # Imported late, since a command's peak memory starts from that of this process.
                from benchmarks import side_by_side

                side_by_side.models(data / "suggest/tate")
            elif part in SERVING:
                sites = [(database, new_site(database)) for database in options.databases]
                SERVING[part](data, sites, options.quick)
            else:
                source = source_of(part, data, Path(scratch))
                for database in options.databases:
                    with new_site(database) as site:
                        interfaces.time_all(site, f"{part}, {database}", source, options.quick)


if __name__ == "__main__":
    main()
