"""The browser script."""

from fastapi import FastAPI
from starlette.responses import FileResponse

from ...browser import SCRIPT
from ..service import Service


def add_routes(app: FastAPI, service: Service) -> None:
    @app.get("/ostensive.js", tags=["Logging"], summary="The browser script", openapi_extra={"security": []})
    async def script() -> FileResponse:
        """Needs no key."""
        return FileResponse(SCRIPT, media_type="text/javascript", headers={"Cache-Control": "max-age=300"})
