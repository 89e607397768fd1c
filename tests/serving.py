"""A real server in its own process."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import httpx


class _PerThread(httpx.BaseTransport):
    """A pool that threads share can close an idle connection that it has just handed to one of them."""

    def __init__(self):
        self._transports = defaultdict(lambda: httpx.HTTPTransport(verify=False))

    def handle_request(self, request):
        return self._transports[threading.get_ident()].handle_request(request)

    def close(self):
        for transport in self._transports.values():
            transport.close()


class Server:
    """`with Server(directory, *options) as server`. It can be killed and started again, and keeps its port and keys."""

    def __init__(self, directory, *options, env=None):
        self.directory, self.options, self.env = Path(directory), options, env or {}
        self.port = 0

    def start(self):
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        arguments = ["serve", "--data", self.directory, "--port", self.port, *self.options]
        announcement = self.directory / "server.json"
        stale = announcement.read_text() if announcement.exists() else None
        self.process = subprocess.Popen(
            [sys.executable, "-m", "ostensive.app", *map(str, arguments)],
            env=os.environ | self.env,
            stdout=self._output,
            stderr=self._output,
        )
        deadline = time.monotonic() + 180
        while "API docs" not in self.output:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise AssertionError(f"The server did not start:\n{self.output}")
            time.sleep(0.05)
        assert announcement.read_text() != stale
        self.url = json.loads(announcement.read_text())["url"]
        self.port = int(self.url.rpartition(":")[2])
        keys = {key["name"]: key["secret"] for key in json.loads((self.directory / "keys.json").read_text())}
        self.admin_key = self.env.get("OSTENSIVE_ADMIN_KEY", keys["admin"])
        self.write_key = self.env.get("OSTENSIVE_WRITE_KEY", keys["default"])
        self.link = f"{self.url}/?key={self.admin_key}"
        return self

    @property
    def output(self):
        return os.pread(self._output.fileno(), 10_000_000, 0).decode()

    def client(self, key=None):
        """An HTTP client that sends this key: by default the admin's, and none if it is empty."""
        key = self.admin_key if key is None else key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, transport=_PerThread())

    def metrics(self):
        lines = self.client().get("/metrics").text.splitlines()
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Stop it as a service manager would, and return its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
