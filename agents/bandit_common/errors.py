"""The kinds of error that code tells apart. All are a `ValueError` to a user."""


class BadArgumentError(ValueError):
    """`subject` is the parameter, or the unknown name, that the message is about."""

    def __init__(self, message: str, subject: str = "") -> None:
        super().__init__(message)
        self.subject = subject


class UnknownKeywordError(BadArgumentError, TypeError):
    """Also Python's own kind, which libraries such as TorchRL catch to try without the keyword."""


class CannotCompileError(ValueError):
    """Compiled code might not mean what Python does. The message is one line that says why."""


class NotCachedError(CannotCompileError):
    """The code would have to be compiled, which is not worth the wait."""


class StoredFileError(ValueError):
    """A saved file is damaged, of another kind, or from a newer release."""
