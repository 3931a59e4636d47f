"""The `reportgen` program: `cli.main`, in a process that is its own to tune."""

import ctypes
import gc
import os
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# As NumPy names them from 2.4 on, and before.
_UP_TO_AVX2 = "X86_V3 SSSE3 SSE41 POPCNT SSE42 AVX F16C FMA3 AVX2"


def program() -> None:
    # Loading the libraries makes many objects and no garbage, and collecting at the end frees nothing of use.
    gc.set_threshold(500_000)
    # No matrix here is large enough to pay for threads that spin while the PDF's process starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    _share_one_heap()
    with suppress(OSError), Path("/proc/cpuinfo").open() as processors:
        avoid_slow_sort(processors.read(4096))
    from reportgen.cli import main

    try:
        main()
    finally:
        gc.freeze()


def avoid_slow_sort(processor: str) -> None:
    """On AMD's Zen 4, NumPy sorts six times faster with AVX2 than with the AVX-512 that it picks."""
    is_zen_4 = re.search(r"AuthenticAMD\ncpu family\s*: 25\n.*\bavx512f\b", processor, re.DOTALL)
    if is_zen_4 and "NPY_DISABLE_CPU_FEATURES" not in os.environ:
        # To disable AVX-512 instead would stop a NumPy that was built for it alone.
        os.environ.setdefault("NPY_ENABLE_CPU_FEATURES", _UP_TO_AVX2)
        warnings.filterwarnings("ignore", ".*NPY_ENABLE_CPU_FEATURES", ImportWarning)


def _share_one_heap() -> None:
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Likewise, glibc gives each thread a heap of its own.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)
        # A freed array serves the next one. Memory that is fetched anew costs more than the sums done in it.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)


if __name__ == "__main__":
    program()
