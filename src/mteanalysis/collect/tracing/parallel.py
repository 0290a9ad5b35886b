"""Summarises many traces at once, through Dask."""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from mteanalysis.collect.tracing.summary import Summary, summarise
from mteanalysis.errors import MteError

_REMEDY = "install the extra with `pip install 'mteanalysis[dask]'`"
_CONNECT_SECONDS = 10


def summaries(paths: Sequence[Path], workers: int | None, scheduler: str) -> list[Summary]:
    """In the order of `paths`. Dask runs a lost worker's traces again."""
    paths = [path.absolute() for path in paths]
    count = min(workers or len(os.sched_getaffinity(0)), len(paths))
    if (scheduler or count > 1) and not find_spec("distributed"):
        if scheduler or workers:
            raise MteError(f"this needs Dask; {_REMEDY}")
        print(f"note: one trace at a time; for more, {_REMEDY}", file=sys.stderr)
        count = 1
    if count == 1 and not scheduler:
        return list(map(summarise, paths))

    from distributed import Client, KilledWorker, LocalCluster

    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=count,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise MteError(f"no Dask cluster answers at {scheduler}: {error}") from None
        try:
            return list(client.gather(client.map(summarise, paths, pure=False)))
        except FileNotFoundError as error:
            raise MteError(f"a worker has no {error.filename}; all must share its folder") from None
        except KilledWorker as error:
            raise MteError(f"Dask's workers keep dying: {error}") from None
