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
