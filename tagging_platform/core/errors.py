"""The errors that users see as a message rather than a traceback."""

from collections.abc import Mapping


class PlatformError(Exception):
    """The work could not go on. The message names the cause and, where known, the cure."""

    exit_code = 1


class InputError(PlatformError):
    """A file, argument or setting is wrong, and the user can mend it."""

    exit_code = 2


class FileError(InputError):
    """A file cannot be read. The cause never quotes a cell that could name a person."""

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")
        self.file, self.cause, self.line = file, cause, line


class FieldError(InputError):
    """One value is wrong. `field` is its name in a form or in a JSON body."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field


class NotFoundError(InputError):
    """What was asked for by name or id does not exist."""


class UnavailableError(PlatformError):
    """A service did not answer, or refused. Nothing is lost, and the work can be tried again."""


def cause_of(problem: Mapping[str, object]) -> str:
    """The message of one of Pydantic's errors, as our own validator worded it."""
    return str(problem["msg"]).removeprefix("Value error, ")
