"""How a request can end."""

from enum import Enum


class Status(str, Enum):
    """The `STATUS_*` constants of Decision.msg, which explains each."""

    UNKNOWN = "unknown"
    ANSWERED = "answered"
    UNSURE = "unsure"
    NO_FRAME = "no_frame"
    STALE_FRAME = "stale_frame"
    BAD_FRAME = "bad_frame"
    BAD_REQUEST = "bad_request"
    BUSY = "busy"
    TIMED_OUT = "timed_out"
    CANCELED = "canceled"
    OVER_BUDGET = "over_budget"
    MODEL_ERROR = "model_error"
    INACTIVE = "inactive"

    def __str__(self) -> str:
        return self.value


class Failure(Exception):
    """Ends a request, from any layer. The Engine turns it into a Decision.

    The message names the cause and the cure.
    """

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[type["Failure"], tuple[Status, str]]:
        """Another process needs only these two."""
        return Failure, (self.status, str(self))


class Unreadable(Failure):
    """The model replied, and the reply is no answer."""

    def __init__(self, message: str) -> None:
        super().__init__(Status.MODEL_ERROR, message)


class SettingsError(ValueError):
    """A setting, or a file or variable that one names, cannot be used."""
