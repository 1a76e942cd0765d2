"""JSON that is kept in the database."""

import json
from typing import Any

import orjson


class Decoder(json.JSONDecoder):
    """Postgres gives 5.97e24 back as 25 digits. This reads them as a float again, which orjson can write."""

    def __init__(self) -> None:
        pass  # one is made for each row, and the standard one's set-up costs more than the reading

    def decode(self, s: str, _w: Any = None) -> Any:
        return orjson.loads(s)
