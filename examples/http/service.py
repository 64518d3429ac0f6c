"""Calls `wonder serve`. Every request is safe to repeat, so each is sent until it is answered."""

import json
import os
import sys
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

RETRY_SECONDS = 0.25
# Longer than the service holds any request.
TIMEOUT_SECONDS = 150


class Problem(Exception):
    """The service has answered, and the answer is no."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(f"{status} {code}: {detail}")
        self.status = status
        self.code = code


@dataclass(frozen=True)
class Service:
    url: str
    key: str = field(repr=False)

    @staticmethod
    def from_environment() -> "Service":
        key = os.environ.get("WONDER_API_KEY", "").strip()
        if not key:
            sys.exit("set WONDER_API_KEY to the API key of your `wonder serve`")
        return Service(os.environ.get("WONDER_URL", "http://127.0.0.1:8080").rstrip("/"), key)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Gives the answer's JSON, or raises its `Problem`. It waits out any outage."""
        has_warned = False
        while True:
            try:
                return self._call_once(method, path, body)
            except (OSError, HTTPException) as error:
                if not has_warned:
                    print(f"{self.url}: {error}; trying again", file=sys.stderr)
                    has_warned = True
                time.sleep(RETRY_SECONDS)

    def _call_once(self, method: str, path: str, body: object) -> Any:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, headers, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=TIMEOUT_SECONDS) as answer:
                return json.load(answer)
        except HTTPError as error:
            if error.code >= 500 or error.code in (408, 429):
                raise
            if error.headers.get_content_type() != "application/problem+json":
                # A proxy has answered in the service's place.
                raise Problem(error.code, "not_the_service", error.reason) from None
            problem = json.load(error)
            raise Problem(error.code, problem["code"], problem["detail"]) from None


def segment(text: str) -> str:
    """An id as one part of a path."""
    return quote(text, safe="")
