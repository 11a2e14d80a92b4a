"""Shares jobs with a second process, where there is a second core and `fork`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Sequence

Job = Callable[[], None]


def run_all(jobs: Sequence[Job]) -> None:
    """Jobs must act on the disk alone, and do no harm when repeated. List the long ones first."""
    if not (1 < len(jobs) < 256 and _has_second_core() and _run_in_pair(jobs)):
        # After a worker's failure, this meets its error again, here where it can be reported.
        for job in jobs:
            job()


def _has_second_core() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores > 1


def _run_in_pair(jobs: Sequence[Job]) -> bool:
    if sys.platform == "win32" or not hasattr(os, "fork"):
        return False
    # The pipe is the queue: each process takes the next job's number by reading one byte.
    queue, feed = os.pipe()
    os.write(feed, bytes(range(len(jobs))))
    os.close(feed)
    try:
        try:
            worker = os.fork()
        except OSError:
            return False
        if worker == 0:
            status = 1
            try:
                _drain(queue, jobs)
                status = 0
            finally:
                os._exit(status)
        try:
            _drain(queue, jobs)
        except BaseException:
            os.kill(worker, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(worker, 0)
        return status == 0
    finally:
        os.close(queue)


def _drain(queue: int, jobs: Sequence[Job]) -> None:
    while number := os.read(queue, 1):
        jobs[number[0]]()
