"""The `reportgen` program: `cli.main`, in a process that is its own to tune."""

import ctypes
import gc
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def program() -> None:
    # Loading the libraries makes many objects and no garbage, and collecting at the end frees nothing of use.
    gc.set_threshold(500_000)
    # No matrix here is large enough to pay for threads that spin while the PDF's process starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Likewise, glibc gives each thread a heap of its own.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)
        # A freed array serves the next one. Memory that is fetched anew costs more than the sums done in it.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
    # Pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    from reportgen.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    program()
