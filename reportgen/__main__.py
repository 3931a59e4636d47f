"""The `reportgen` program: `cli.main`, without garbage collection while it starts and while it exits."""

import gc

# MLflow alone makes more objects than this as it loads. So the collector is back to its usual settings before
# `serve` takes a request and before a user's model is loaded.
_OBJECTS_BEFORE_FIRST_COLLECTION = 300_000


def program() -> None:
    _postpone_first_collection()
    from reportgen.cli import main

    try:
        main()
    finally:
        # Python would otherwise search every object for cycles, just before the process frees them all.
        gc.freeze()


def _postpone_first_collection() -> None:
    """Importing libraries makes many objects and little garbage, so collecting then only costs time.

    Those objects stay in use to the end, so no later collection searches them either.
    """
    usual = gc.get_threshold()

    def restore(_phase: str, _details: dict[str, int]) -> None:
        gc.freeze()
        gc.set_threshold(*usual)
        gc.callbacks.remove(restore)

    gc.set_threshold(_OBJECTS_BEFORE_FIRST_COLLECTION)
    gc.callbacks.append(restore)


if __name__ == "__main__":
    program()
