"""Connecting to a Dask cluster, and noticing when it cannot do the work."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

PATIENCE = 20.0  # seconds without a worker; enough for Dask to replace one that died


class Cluster(Executor):
    """A Dask `Client`, which by itself would wait for workers for ever."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._asked = self._last_manned = -float("inf")

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        self.check()
        return self._executor.submit(work, *arguments, **keywords)  # type: ignore[no-any-return]

    def check(self) -> None:
        """Raise an error if the cluster is gone, or has long been without workers."""
        now = time.monotonic()
        if self._client.status != "running":
            raise self.lost()
        if now - self._asked < 1:
            return
        try:
            workers = self._client.nthreads()
        except Exception as error:  # Dask and its network layer raise many kinds
            raise self.lost() from error
        if workers or now - self._asked > PATIENCE:  # or nobody was waiting meanwhile
            self._last_manned = now
        self._asked = now
        if now - self._last_manned > PATIENCE:
            raise ConnectionError(
                f"the Dask cluster has had no workers for {PATIENCE:g} seconds. Start some with "
                "`dask worker ADDRESS`, or call client.wait_for_workers(1) first"
            )

    @staticmethod
    def lost() -> ConnectionError:
        return ConnectionError(
            "the Dask cluster has closed, or the connection to it is lost, before the runs were "
            "done. With a checkpoint, the finished ones are kept"
        )


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "a scheduler needs Dask. Install the cluster extra: "
            "pip install '.[cluster]' in the clone, or pip install distributed"
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {address}") from error
    with client:
        yield client
