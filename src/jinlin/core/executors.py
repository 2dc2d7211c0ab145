"""Run the chunks of a job on threads, on local processes or on a Dask cluster, through one `map`."""

import logging
import operator
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, TypeVar

from msgspec import Meta

from jinlin.core.errors import InputError, JinlinError, require_extra
from jinlin.core.validation import validate_value

Result = TypeVar("Result")
ThreadCount = Annotated[int, Meta(ge=1, le=1024)]

CONNECT_TIMEOUT_SECONDS = 10
NO_WORKERS_TIMEOUT_SECONDS = 30.0
POLL_INTERVAL_SECONDS = 1.0


def resolve_thread_count(threads: int | None) -> int:
    """Return `threads`, or if it is None the number of cores that this process may use.

    Raises:
        InputError: `threads` is out of range.
    """
    if threads is None:
        return _count_cores()
    validate_value("threads", threads, ThreadCount)
    return threads


@cache
def _count_cores() -> int:
    import loky

    return int(loky.cpu_count())  # Honours CPU affinity and a container's quota.


@dataclass(frozen=True)
class WorkerPool:
    """An executor with its size.

    Attributes:
        broadcast: Sends a large value to every worker once, and returns its handle.
        get_result: Waits for a future and returns its result.
    """

    executor: Executor
    worker_count: int
    shares_memory: bool
    broadcast: Callable[[Any], Any] = lambda value: value
    get_result: Callable[[Future[Any]], Any] = Future.result

    def map(self, function: Callable[..., Result], chunks: Iterable[Any], *common: Any) -> Iterator[Result]:
        """Yield `function(*common, chunk)` for each of `chunks`, in order.

        Only a few chunks are in flight at once, so `chunks` can be a long stream.
        """
        handles = [self.broadcast(value) for value in common]
        in_flight: deque[Future[Result]] = deque()
        for chunk in chunks:
            # The context carries the progress reporter into the thread.
            call = partial(copy_context().run, function) if self.shares_memory else function
            in_flight.append(self.executor.submit(call, *handles, chunk))
            if len(in_flight) >= 2 * self.worker_count:
                yield self.get_result(in_flight.popleft())
        while in_flight:
            yield self.get_result(in_flight.popleft())


def open_pool(
    threads: int | None = None, scheduler: str | None = None, *, processes: bool = False
) -> AbstractContextManager[WorkerPool]:
    """Return a context manager for one job's pool.

    Args:
        threads: The number of local workers. Defaults to every core.
        scheduler: The address of a Dask scheduler, whose workers replace the local ones.
        processes: Use processes, for work that holds the GIL. They are slower to start than threads.

    Raises:
        InputError: `threads` is out of range, or no cluster answers at `scheduler`.
    """
    worker_count = resolve_thread_count(threads)
    if scheduler:
        return _open_cluster_pool(scheduler)
    if processes and worker_count > 1:
        return _open_process_pool(worker_count)
    return _open_thread_pool(worker_count)


def run_concurrently(threads: int | None, *calls: Callable[[], Any]) -> list[Any]:
    """Return the results of `calls`, run on up to `threads` threads."""
    with open_pool(threads) as pool:
        return list(pool.map(operator.call, calls))


@contextmanager
def _open_thread_pool(worker_count: int) -> Iterator[WorkerPool]:
    executor = ThreadPoolExecutor(worker_count, thread_name_prefix="jinlin")
    try:
        yield WorkerPool(executor, worker_count, shares_memory=True)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _open_process_pool(worker_count: int) -> Iterator[WorkerPool]:
    # Unlike the standard pool, loky's does not re-run the user's script in each worker.
    import loky

    executor = loky.ProcessPoolExecutor(
        worker_count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield WorkerPool(executor, worker_count, shares_memory=False)
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _open_cluster_pool(address: str) -> Iterator[WorkerPool]:
    with require_extra("cluster"):
        import dask
        import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler with workers answers at {address}",
            "Start one with `dask scheduler` and `dask worker`, or leave out {@scheduler}.",
            address=address,
        ) from error
    # The client logs its own line when the scheduler is lost, before the error below reports it.
    logger, log_filter = logging.getLogger("distributed.client"), lambda _: client.status == "running"
    logger.addFilter(log_filter)
    try:
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            try:
                yield WorkerPool(
                    client.get_executor(pure=False),
                    sum(client.nthreads().values()),
                    shares_memory=False,
                    # Unlike scattered data, a task can be run again when the worker that held it is lost.
                    broadcast=lambda value: client.submit(pickle.loads, pickle.dumps(value), pure=False),
                    get_result=partial(_wait_for_cluster_result, client),
                )
            except Exception as error:
                if _has_workers(client):
                    raise
                raise JinlinError(
                    "The Dask cluster at {address} has lost its scheduler or all its workers",
                    "Restart it and run the job again, or leave out {@scheduler}.",
                    address=address,
                ) from error
    finally:
        logger.removeFilter(log_filter)


def _has_workers(client: Any) -> bool:
    with suppress(OSError):
        return client.status == "running" and bool(client.nthreads())
    return False


def _wait_for_cluster_result(client: Any, future: Future[Result]) -> Result:
    """Return the result of `future`, or raise `TimeoutError` once the cluster has long had no workers."""
    deadline = time.monotonic() + NO_WORKERS_TIMEOUT_SECONDS
    while not wait([future], POLL_INTERVAL_SECONDS).done and time.monotonic() < deadline:
        if _has_workers(client):
            deadline = time.monotonic() + NO_WORKERS_TIMEOUT_SECONDS
    return future.result(timeout=0)
