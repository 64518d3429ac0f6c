"""Starts the `wonder serve` that the environment's WONDER names, and calls it as a game does."""

import json
import os
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote

API_KEY = "the-api-key-of-the-test"
ADMIN_KEY = "the-admin-key-of-the-test"


class Service:
    """A server on a free port of loopback, with a folder of its own for whatever it writes."""

    def __init__(self, *arguments: str) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        environment = {
            "WONDER_API_KEY": API_KEY,
            "WONDER_ADMIN_KEY": ADMIN_KEY,
            "TMPDIR": str(self.folder),
        }
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [os.environ["WONDER"], "serve", "--listen", "127.0.0.1:0", *arguments],
                cwd=self.folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.output: list[str] = []
        self.origin = self.printed("listening on ")

    def printed(self, prefix: str) -> str:
        """Waits for the line that starts with `prefix`, and gives the rest of it."""
        assert self._process.stdout
        while not any(line.startswith(prefix) for line in self.output):
            line = self._process.stdout.readline()
            assert line, f"the server ended: {(self.folder / 'log').read_text()}"
            self.output.append(line.strip())
        return next(line for line in self.output if line.startswith(prefix)).removeprefix(prefix)

    def stop(self) -> int:
        """Sends SIGTERM, and gives the exit status."""
        self._process.terminate()
        with self._process:
            return self._process.wait(timeout=30)

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()

    def call(self, method: str, path: str, body: object = None) -> dict[str, object]:
        request = urllib.request.Request(
            self.origin + path,
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {ADMIN_KEY}"},
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(30):
            try:
                with without_proxy.open(request, timeout=30) as response:
                    answer: dict[str, object] = json.load(response)
                    return answer
            except HTTPError as error:
                # A slow machine can cause a 503, and any request is safe to repeat.
                assert error.code == 503, error.read()
                time.sleep(1)
        raise AssertionError(f"{method} {path} was never served")

    def queue(self, ticket: str, queue: str, player: str, mu: float = 1500) -> None:
        players = [{"id": player, "mu": mu, "sigma": 100, "rtts": {"eu": 20}}]
        self.call("PUT", f"/v1/tickets/{quote(ticket)}", {"queue": queue, "players": players})
