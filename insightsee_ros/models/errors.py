"""What a server's refusal means: its cure, and whether asking again can help."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from insightsee_ros.core.status import Failure, Status


class ModelError(Failure):
    def __init__(self, message: str, *, passing: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(Status.MODEL_ERROR, message)
        self.passing = passing
        self.retry_after = retry_after


class RequestRefused(ModelError):
    """A 400 or 422, which may be about a field that we can do without."""

    def __init__(self, message: str, *, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint


def from_status(code: int, headers: Mapping[str, str], body: str, *, server: str, key_env: str) -> ModelError:
    said = f"{server} answered {code}: {excerpt(body)}"
    wait = _retry_after(headers, body)
    if code in (401, 403) or re.search(r"(?i)valid api.key|api.key (?:is )?(?:not |in)valid", body):
        cure = f"Check the key in ${key_env}." if key_env else "Set api_key_env to the variable that holds its key."
        return ModelError(f"{said} {cure}")
    # Gemini calls its per-minute limit a quota too, but then says when to come back.
    if code == 402 or "insufficient_quota" in body or (code == 429 and "quota" in body.lower() and not wait):
        return ModelError(f"{said} The account's quota is used up: add credit, or use another model.")
    if code in (408, 409, 429) or code >= 500:
        cure = "Ask less often, or lower max_concurrent." if code == 429 else "Check the server's log."
        return ModelError(f"{said} {cure}", passing=True, retry_after=wait)
    if code in (400, 422):
        cure = "Check that the model takes pictures, and check extra_body and the reply lengths."
        return RequestRefused(f"{said} {cure}", complaint=body)
    if code < 400:
        return ModelError(f"{server} redirects elsewhere, and frames go only to base_url. Set it to the new address.")
    return ModelError(f"{said} Check the model's name, and base_url, which usually ends in /v1.")


def excerpt(text: str, *, length: int = 300) -> str:
    """Someone else's words, short enough for a message."""
    words = " ".join(text[: 4 * length].split())
    return repr(words if len(words) <= length else words[:length] + "...") + "."


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    value = headers.get("retry-after", "")
    if delay := re.search(r'"retryDelay":\s*"([\d.]+)s"', body):  # Gemini's place for it
        value = value or delay[1]
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return 0.0
    return max(0.0, seconds) if math.isfinite(seconds) else 0.0
