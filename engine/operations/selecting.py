"""What the operations on a filtered set of sessions share."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

from .base import Operations

if TYPE_CHECKING:
    from ..analytics.selection import Selection

Where = Annotated[
    list[str] | None,
    'Only sessions that pass this filter, such as "task=3", "satisfaction>=4", "date>=2026-01-01", "term=ferry" or '
    '"query~baltic". Repeat it for more. Several = on one field mean any of them.',
]
_FIELDS = "condition, task, user, date, week, month, an attribute or a measure"
Splits = Annotated[list[str] | None, f"Split by {_FIELDS}. Repeat it for more."]
Grouping = Annotated[str | None, f"Group by {_FIELDS}. By default by condition, or by task if there are no conditions."]
MeasureName = Annotated[str, "A measure, such as satisfaction or relevant_per_viewed. `measures` lists them."]
Top = Annotated[int, "How many rows in each list."]


class SelectingOperations(Operations):
    def _selected(self, study: str | None, where: list[str] | None) -> "AbstractContextManager[Selection]":
        from ..analytics.selection import selected

        return selected(self._store, study, where)
