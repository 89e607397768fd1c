"""Delivering records to a server."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from .outbox import Counts, Entry, Refused, TooLarge, Unavailable, logger

if TYPE_CHECKING:
    import httpx

LONGEST_RETRY_AFTER = 300


class OverHttp:
    def __init__(self, url: str, key: str | None) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"{url!r} should be a server's address, such as http://127.0.0.1:8000")
        if not key:
            raise ValueError("A write key is needed: pass key=..., or set OSTENSIVE_WRITE_KEY.")
        self._url, self._key = url.rstrip("/"), key.strip()

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        return httpx.Client(base_url=f"{self._url}/api/v1", headers={"Authorization": f"Bearer {self._key}"})

    def deliver(self, entries: list[Entry]) -> Counts:
        body = b"\n".join(entry.line for entry in entries)
        answer = self._ask("POST", "/events", content=body, headers={"Content-Type": "application/x-ndjson"})
        if not isinstance(answer, dict) or "accepted" not in answer:
            raise Unavailable(f"{self._url} did not answer as an Ostensive server does")
        if answer["rejected"]:
            logger.warning(
                "Ostensive rejected %s record(s); `ostensive rejected` lists them: %s", answer["rejected"], answer
            )
        return Counts(answer["accepted"], answer["duplicates"], answer["rejected"])

    def terms(self, session_id: str, options: dict[str, Any], timeout: float) -> Any:
        return self._ask("GET", f"/sessions/{quote(session_id, safe='')}/terms", timeout, params=options)

    def _ask(self, method: str, path: str, timeout: float = 60, **request: Any) -> Any:
        import httpx

        try:
            response = self._http.request(method, path, timeout=timeout, **request)
        except httpx.TransportError as error:
            raise Unavailable(f"{self._url} cannot be reached ({error or type(error).__name__})") from None
        answer = None
        with suppress(ValueError):
            answer = response.json()
        if response.is_success or (isinstance(answer, dict) and "accepted" in answer):
            return answer
        reason = f"{self._url} answered {response.status_code}: {response.text[:300]}"
        if response.status_code in (408, 429) or response.is_server_error:
            wait = response.headers.get("Retry-After", "")
            raise Unavailable(reason, min(int(wait), LONGEST_RETRY_AFTER) if wait.isdecimal() else 0)
        raise TooLarge(reason) if response.status_code == 413 else Refused(reason)

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()
