"""An endpoint that does nothing, on the server's own stack. Prints its port."""

import socket

import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.post("/api/v1/events")
async def events() -> dict[str, int]:
    return {"accepted": 1, "duplicates": 0, "rejected": 0}


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)).run([listener])
