"""Cursor pagination, newest first. Unlike with offsets, a late page costs no more than the first."""

from collections.abc import Callable
from typing import Any, TypedDict

from pydantic import Field
from sqlalchemy import BigInteger, Select, literal
from sqlalchemy.orm import InstrumentedAttribute

from app.fields import Input
from models import db


class PageQuery(Input):
    cursor: int | None = Field(None, ge=0, lt=2**63, description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=1000)


class Page[View](TypedDict):
    items: list[View]
    next: str | None


def paged[View](
    rows: Select[Any], order: InstrumentedAttribute[int], query: PageQuery, view: Callable[[Any], View]
) -> Page[View]:
    if query.cursor is not None:
        rows = rows.where(order < literal(query.cursor, BigInteger))
    found = db.session.scalars(rows.order_by(order.desc()).limit(query.limit + 1)).all()
    shown = found[: query.limit]
    cursor = str(getattr(shown[-1], order.key)) if len(found) > len(shown) else None
    return {"items": [view(row) for row in shown], "next": cursor}
