"""The full run: every test on SQLite, then those that use the database again on Postgres and Redis."""

import os
import subprocess
import sys

from tests.services import Postgres, Redis


def pytest(*options, **variables):
    environment = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "REDIS_URL")} | variables
    return subprocess.call([sys.executable, "-m", "pytest", "-n", "auto", *options], env=environment)


if __name__ == "__main__":
    if not (Postgres.installed and Redis.installed):
        sys.exit("The full run needs Postgres and Redis: install postgresql and redis-server.")
    on_sqlite = pytest()
    with Postgres() as postgres, Redis() as redis:
        again = ["-m", "not own_site", "--ignore", "tests/recommender/learning"]
        on_postgres = pytest(*again, DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)
    sys.exit(on_sqlite or on_postgres)
