"""Settings for the database, the broker and the bucket. Every call to another machine has a time limit."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from tagsite.environment import private_file

SQLITE = {
    # A transaction that takes the write lock late cannot wait for it, and fails as "locked".
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=8000;"
    "PRAGMA cache_size=-65536; PRAGMA mmap_size=1073741824",
}
# A query may take as long as it needs, but a server that has gone is noticed within half a minute.
POSTGRES = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
REDIS = {"socket_connect_timeout": 2, "socket_timeout": 2, "socket_keepalive": True}


def database(url: str, home: Path) -> dict[str, Any]:
    """What the address itself sets comes first."""
    given: dict[str, Any] = (
        dict(environ.Env.db_url_config(url)) if url else {"NAME": home / "tagsite.sqlite3"}
    )
    defaults: dict[str, Any] = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    if url.startswith("postgres"):
        # Outside a transaction, a pooler such as PgBouncer would lose such a cursor.
        defaults |= {"OPTIONS": POSTGRES, "DISABLE_SERVER_SIDE_CURSORS": True}
    else:
        if given["NAME"] == ":memory:":
            raise ImproperlyConfigured("DATABASE_URL should be a file, such as sqlite:////srv/tags.sqlite3.")
        given["NAME"] = private_file(Path(given["NAME"]))
        # The tests' is on disk, so that threads and browsers share it.
        defaults |= {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": SQLITE}
        defaults["TEST"] = {"NAME": home / "test.sqlite3"}
    return defaults | given | {"OPTIONS": defaults["OPTIONS"] | given.get("OPTIONS", {})}


def verified(redis_url: str) -> str:
    """Unless the address says otherwise, Kombu would take any certificate."""
    address = urlsplit(redis_url)
    if address.scheme != "rediss":
        return redis_url
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(address.query))}
    return address._replace(query=urlencode(options)).geturl()


def bucket(name: str, prefix: str) -> dict[str, Any]:
    """boto3 reads its endpoint and keys from the usual AWS_ variables."""
    from botocore.config import Config  # here, since it is slow to import

    client = Config(
        connect_timeout=5,
        read_timeout=20,
        retries={"total_max_attempts": 3, "mode": "standard"},
        # Some stores that speak S3 refuse the checksums that boto3 would otherwise add.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": name,
            "location": prefix.strip("/"),
            "client_config": client,
            "file_overwrite": False,  # like a folder
            "max_memory_size": 2**26,
        },
    }
