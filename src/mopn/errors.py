"""Failures that a user can act on. Each message is one line that names the cause."""


class MopnError(Exception):
    """A source, model or output cannot be used."""


class IncompleteError(MopnError):
    """Part of a source could not be read. Raised after everything readable was delivered."""


class UsageError(MopnError):
    """The request contradicts itself, whatever the files hold."""


class NotFoundError(MopnError):
    """A request names something that does not exist."""


class ConflictError(MopnError):
    """A request clashes with what someone else has done."""


# What libraries say where they raise no MemoryError: C++, OpenCV, OpenVINO, torch, the loader.
NO_MEMORY_PHRASES = (
    "bad_alloc",
    "bad allocation",
    "insufficient memory",
    "failed to allocate",
    "cannot allocate memory",
    "can't allocate memory",
    "out of memory",
    "failed to map segment",
    "can't start new thread",
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether an error, or one that caused it, is a lack of memory."""
    while error:
        # The messages of the others may repeat a user's file names.
        is_foreign = not isinstance(error, MopnError) and not getattr(error, "filename", None)
        said = str(error).lower() if is_foreign else ""
        if isinstance(error, MemoryError) or any(each in said for each in NO_MEMORY_PHRASES):
            return True
        error = error.__cause__
    return False
