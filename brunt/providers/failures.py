"""What an HTTP error means. Vendors and servers borrow each other's forms, so one reader serves."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from brunt.network import retry_after
from brunt.providers.base import Fault, Provider
from brunt.providers.loose_json import dig

_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}
_SPEND_LIMIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
    r"|usage_limit_exceeded|you have reached your specified|credit balance is too low"
)
_BAD_KEY = re.compile(r"api_key_invalid|invalid_api_key|api key not valid")
_UNKNOWN_MODEL = re.compile(r"model_not_found|not a valid model|invalid model|unknown model")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|prompt too long"
    r"|maximum context length|(exceed|longer than|greater than).{0,40}context"
    r"|context (size|length|window).{0,20}exceeded|input token count.{0,40}exceeds"
)
_ANSWER_LIMIT = re.compile(r"max_(completion_)?tokens.{0,60}(too large|>|at most|less than|range)")
_BAD_EFFORT = re.compile(r"[._]effort|effort (level|parameter)|thinking.?level")
_FILTERED = re.compile(r"content_filter|moderation|flagged")


@dataclass(frozen=True)
class ApiFailure:
    status: int  # for an error inside a 200, the status that it stands for
    message: str  # in the server's words, not yet fit to show
    clues: str  # the message, types and codes, in lower case
    retry_after: float | None
    should_retry: str | None = None


def read_failure(status: int, headers: Mapping[str, str], body: Any) -> ApiFailure:
    """`body` is the response's JSON, or its text if it is not JSON."""
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    body = dig(body, dict, 0) or body  # Gemini wraps it in a list
    error = dig(body, dict, "error") or dig(body, dict)
    message = dig(body, str, "error") or dig(error, str, "message") or text
    if upstream := dig(error, str, "metadata", "raw"):  # OpenRouter passes on its provider's words
        message += f": {upstream}"
    details = dig(error, list, "details")
    codes = [dig(error, str, "code"), dig(error, str, "details", "error_code")]
    codes += [dig(detail, str, "reason") for detail in details]
    kind = dig(error, str, "type")
    if status == 200:
        stated = dig(error, int, "code")
        known = _STATUS_OF_TYPE.get(kind) or _STATUS_OF_TYPE.get(codes[0], 500)
        status = stated if 400 <= stated < 600 else known
    if labels := ", ".join(filter(None, dict.fromkeys([kind, *codes]))):
        message = message if message == labels else f"{labels}: {message}"
    clues = f"{dig(error, str, 'param')} {message[:2000]}".lower()
    delay = "".join(dig(detail, str, "retryDelay") for detail in details)  # Gemini's Retry-After
    wait = retry_after({"retry-after": delay.removesuffix("s"), **headers})
    return ApiFailure(status, message, clues, wait, headers.get("x-should-retry"))


def judge(failure: ApiFailure, provider: Provider, key: str, url: str) -> tuple[Fault, str]:
    """The fault, and the remedy. `key` and `url` say where the user sets those."""
    status, clues = failure.status, failure.clues
    if _SPEND_LIMIT.search(clues) or (status == 402 and failure.retry_after is None):
        return Fault.FATAL, "add credit or raise the account's spend limit"
    if status == 401 or _BAD_KEY.search(clues):
        return Fault.FATAL, f"check the key in {key}"
    if status in (404, 405) or _UNKNOWN_MODEL.search(clues):
        return Fault.FATAL, f"check the model (--model) and {url}"
    if "unexpected endpoint" in clues or 300 <= status < 400:
        return Fault.FATAL, f"check {url}: it must be the API's address, which often ends in /v1"
    if status in (400, 422) and _BAD_EFFORT.search(clues):
        return Fault.FATAL, "set --effort to a level that this model has, or leave it out"
    if status == 407:
        return Fault.FATAL, "check the credentials in HTTP_PROXY"
    if status == 429 and "request too large" in clues:
        return Fault.TOO_LONG, "lower --max-tokens or raise the account's rate limit"
    if status != 429 and (verdict := _judge_size(failure, provider)):
        return verdict
    if status == 403 and not _FILTERED.search(clues):
        return Fault.FATAL, f"check that this model is allowed for the key in {key}"
    passing = status in (402, 408, 409, 429) or (status >= 500 and status not in (501, 505))
    if not {"true": True, "false": False}.get(failure.should_retry or "", passing):
        return Fault.REFUSED, ""
    return (Fault.THROTTLED if status in (402, 429, 529) else Fault.TRANSIENT), ""


def _judge_size(failure: ApiFailure, provider: Provider) -> tuple[Fault, str] | None:
    context = re.search(r"maximum context length is (\d{1,9}) ", failure.clues)
    names_the_answer = re.search(r"max_tokens|completion|output", failure.clues)
    if context and names_the_answer and int(context[1]) <= provider.options.max_tokens:
        return Fault.FATAL, "lower --max-tokens: it leaves no room for a prompt"
    if failure.status == 413 or _TOO_LONG.search(failure.clues):
        return Fault.TOO_LONG, provider.context_remedy
    if _ANSWER_LIMIT.search(failure.clues):
        return Fault.FATAL, "lower --max-tokens"
    return None
