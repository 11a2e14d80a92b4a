"""The CPU time and the memory that a command takes."""

import os
import subprocess
import tempfile
from dataclasses import dataclass

from harness.pytorch import HarnessError


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    peak_megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        """Of running one after the other."""
        return Cost(self.seconds + other.seconds, max(self.peak_megabytes, other.peak_megabytes))


def measured(command: list[str], **options) -> Cost:
    """User and system time of the command and its children, and the peak of the largest of them."""
    with tempfile.TemporaryFile("w+", errors="replace") as said:
        process = subprocess.Popen(command, stdout=said, stderr=said, **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            said.seek(0)
            raise HarnessError(f"{' '.join(command)[:900]} failed:\n{said.read(6000)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
