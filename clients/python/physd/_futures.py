"""Futures that report a failure which nobody has looked at."""

import asyncio
import concurrent.futures
import logging
from collections.abc import Callable, Generator
from typing import Any

from physd._errors import Error

OnError = Callable[[Error], object]


def log_error(error: Error) -> None:
    logging.getLogger("physd").error("an input failed with %s: %r", error.code.name, error.message)


class _Reporting:
    on_error: OnError
    failure: Error | None = None
    seen = False
    _reported = False

    def report(self) -> None:
        """Passes on its failure, at most once, unless the program has asked for it."""
        if self.failure is None or self.seen or self._reported:
            return
        self._reported = True
        try:
            self.on_error(self.failure)
        except Exception:
            logging.getLogger("physd").exception("a session's on_error failed")

    def __del__(self) -> None:
        self.report()


class ThreadFuture(_Reporting, concurrent.futures.Future[Any]):
    def result(self, timeout: float | None = None) -> Any:
        self.seen = True
        try:
            return super().result(timeout)
        finally:
            self.seen = self.done()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self.seen = True
        try:
            return super().exception(timeout)
        finally:
            self.seen = self.done()

    def settle(self, outcome: object) -> None:
        # This also wakes those who wait for a cancelled one in `concurrent.futures.wait`.
        if not self.set_running_or_notify_cancel():
            return
        if isinstance(outcome, Error):
            self.failure = outcome
            self.set_exception(outcome)
        else:
            self.set_result(outcome)


class LoopFuture(_Reporting, asyncio.Future[Any]):
    def __await__(self) -> Generator[Any, None, Any]:
        self.seen = True
        return super().__await__()

    def result(self) -> Any:
        self.seen = self.done()
        return super().result()

    def exception(self) -> BaseException | None:
        self.seen = self.done()
        return super().exception()

    def settle(self, outcome: object) -> None:
        if self.done() or self.get_loop().is_closed():
            return
        if isinstance(outcome, Error):
            self.failure = outcome
            self.set_exception(outcome)
        else:
            self.set_result(outcome)
