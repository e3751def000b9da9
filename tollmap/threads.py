"""Running blocking calls in threads, for tasks that may be cancelled. It imports nothing slow."""

import asyncio
import contextvars
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar, cast

from catalogue.base.errors import TollmapError

log = logging.getLogger(__name__)

T = TypeVar("T")

_POLL_SECONDS = 0.05

# The call that the current thread is running.
current_call: contextvars.ContextVar["ThreadedCall"] = contextvars.ContextVar("current_threaded")


class ThreadedCall:
    """One blocking call, as its thread sees the task that waits for it. It is the buyer's `Caller`."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._outcome: asyncio.Future[Any] = self._loop.create_future()
        self._was_received: Future[bool] = Future()

    async def outcome(self) -> Any:
        """Nothing is awaited between taking the outcome and saying so, or a cancellation could lose it."""
        try:
            outcome = await self._outcome
        except BaseException:
            self._was_received.set_result(False)
            raise
        self._was_received.set_result(True)
        return outcome

    def run(self, call: Callable[[], object]) -> None:
        """The thread's whole job. The call may pass on its outcome early, with `receive`."""
        current_call.set(self)
        try:
            outcome = call()
        except BaseException as error:
            self._finish(self._outcome.set_exception, _fit_for_a_future(error))
        else:
            self._finish(self._outcome.set_result, outcome)

    def has_left(self) -> bool:
        if self._was_received.done():
            return not self._was_received.result()
        is_exiting = not self._loop.is_running() and not threading.main_thread().is_alive()
        return self._outcome.cancelled() or self._loop.is_closed() or is_exiting

    def receive(self, outcome: object) -> bool:
        """Waits until the task has the outcome, or has left. True if it has the outcome."""
        self._finish(self._outcome.set_result, outcome)
        return self._wait_for(self._was_received) and self._was_received.result()

    def ask(self, question: Awaitable[bool]) -> bool:
        """Awaits it on the task's loop. If the task leaves meanwhile, it is cancelled and the answer is no."""

        async def answer() -> bool:
            return await question

        answered = asyncio.run_coroutine_threadsafe(answer(), self._loop)
        if not self._wait_for(answered):
            answered.cancel()
        return False if answered.cancelled() else answered.result()

    def _wait_for(self, future: Future[bool]) -> bool:
        """False if the task left first. It polls, since a loop that is abandoned tells nobody."""
        while not future.done():
            if self.has_left():
                return False
            wait([future], _POLL_SECONDS)
        return True

    def _finish(self, setter: Callable[[Any], None], value: object) -> None:
        def set_unless_done() -> None:
            if not self._outcome.done():
                setter(value)
            elif isinstance(value, BaseException) and not isinstance(value, TollmapError):
                log.error("A call failed after its task had stopped waiting.", exc_info=value)

        with suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(set_unless_done)


def _fit_for_a_future(error: BaseException) -> BaseException:
    """A future refuses a StopIteration, and its task would then wait for ever."""
    return RuntimeError(repr(error)) if isinstance(error, StopIteration) else error


class CallThreads:
    """Runs up to `most` calls at once, each in a thread of its own.

    The loop's own executor is not used: it has few threads, and a purchase can hold one for minutes.
    """

    def __init__(self, most: int) -> None:
        self._room = asyncio.Semaphore(most)
        self._threads: set[threading.Thread] = set()
        self.is_closed = False

    async def run(self, call: Callable[[], T]) -> T:
        """If it is cancelled it ends at once, and the thread goes on to the end of the call."""
        await self._room.acquire()
        if self.is_closed:
            self._room.release()
            raise TollmapError("The client is closed.")
        threaded, loop = ThreadedCall(), asyncio.get_running_loop()

        def work() -> None:
            threaded.run(call)
            with suppress(RuntimeError):  # the loop is closed
                loop.call_soon_threadsafe(self._room.release)

        thread = threading.Thread(target=contextvars.copy_context().run, args=[work], name="tollmap", daemon=False)
        thread.start()
        self._threads = {other for other in self._threads if other.is_alive()} | {thread}
        return cast(T, await threaded.outcome())

    def join(self) -> None:
        """Blocks until every call has ended. Set `is_closed` first."""
        for thread in self._threads:
            thread.join()
