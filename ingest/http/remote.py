"""Running operations in a server."""

import inspect
from collections.abc import Iterator
from datetime import tzinfo
from math import inf
from typing import Any

import httpx
import polars as pl

from ...engine import OstensiveError
from ...engine.intake.batch import Batch, JsonLines, Records, Table, Unreadable
from ...engine.notes import note
from ...engine.operations.base import Operation
from .wire import CALL_PATH, MEDIA_TYPE, encode, messages

_CHUNK = 2**20


class Unreachable(OstensiveError):
    """The server did nothing for this call, so it can be made again."""


class Remote:
    def __init__(self, url: str, key: str, local: bool) -> None:
        """A `local` server is never reached through a proxy."""
        self.url = url
        self._client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}", "Content-Type": MEDIA_TYPE},
            timeout=httpx.Timeout(None, connect=10),
            trust_env=not local,
            # A local server speaks plain HTTP, and loading the certificates takes longer than most operations.
            verify=not local,
        )

    def close(self) -> None:
        self._client.close()

    def call(self, operation: Operation, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        given = dict(inspect.signature(operation.function).bind(None, *arguments, **named).arguments)
        del given["self"]
        if operation.name != "append":
            return self._post(operation, b"".join(encode(given)))
        from ...engine.intake.sources import batches_of, zone_named

        batches, zone = batches_of(given.pop("records")), zone_named(given.get("timezone"))
        failures: list[Exception] = []

        def stream() -> Iterator[bytes]:
            yield from encode(given)
            try:
                for batch in batches:
                    for sendable in _sendable(batch, zone):
                        for part in encode(sendable):
                            yield from (part[start : start + _CHUNK] for start in range(0, len(part), _CHUNK))
            except Exception as error:
                # As without a server, what was read before the failure is stored.
                failures.append(error)

        summary = self._post(operation, stream())
        if failures:
            raise failures[0]
        return summary

    def _post(self, operation: Operation, content: bytes | Iterator[bytes]) -> Any:
        try:
            response = self._client.post(f"{CALL_PATH}/{operation.name}", content=content)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(f"No Ostensive server answers at {self.url}: {error}") from None
        except httpx.TransportError:
            kind = OstensiveError if operation.writes else Unreachable
            raise kind(f"The server at {self.url} stopped before it answered. It is safe to run this again.") from None
        if response.headers.get("content-type") != MEDIA_TYPE:
            raise OstensiveError(f"{self.url} answered {response.status_code}: {_reason(response)}")
        result, notes = next(messages(iter([response.content]), inf))
        for message in notes:
            note(message)
        if isinstance(result, OstensiveError):
            raise result
        return result


def _reason(response: httpx.Response) -> str:
    try:
        return str(response.json()["error"])
    except (ValueError, TypeError, KeyError):
        return "see its log." if response.status_code >= 500 else "is it the address of an Ostensive server?"


def _sendable(batch: Batch, zone: tzinfo) -> Iterator[Batch]:
    """Python objects can be judged only in this process, so they travel as what they were judged to be."""
    if isinstance(batch, JsonLines) or (isinstance(batch, Table) and pl.Object not in batch.frame.dtypes):
        yield batch
        return
    from ...engine.intake.validate import validate
    from ...engine.tables import in_utc

    judged = validate(batch, zone)
    if judged.frame.height:
        yield Table(in_utc(judged.frame.drop("line")), batch.origin, judged.frame["line"])
    if rejections := judged.rejections:
        items = [Unreadable(each.record, each.reason, each.field) for each in rejections]
        yield Records(items, batch.origin, [each.line for each in rejections])
