"""Column types that behave the same on SQLite and PostgreSQL."""

import zlib
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
from sqlalchemy import JSON, BigInteger, Dialect, Integer, LargeBinary, TypeDecorator

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

BigId = BigInteger().with_variant(Integer(), "sqlite")  # SQLite numbers only INTEGER keys, which are 64 bits wide.
Json = JSON(none_as_null=True)


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def moment_at(count: int) -> datetime:
    return EPOCH + count * MICROSECOND


class Moment(TypeDecorator[datetime]):
    """A time, stored as microseconds since 1970 in UTC. Durations are then exact, and learning need not parse dates."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else moment_at(value)


class PackedJson(TypeDecorator[Any]):
    """Compressed JSON. A proposal for 1,000 segments takes megabytes, and is only ever read whole."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), 1)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(zlib.decompress(value))
