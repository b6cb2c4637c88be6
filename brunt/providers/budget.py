"""What tokens cost, and the cap on a scan's spending."""

import json
import math
import re
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from brunt.errors import BruntError
from brunt.providers.base import Bill, Provider, Request, Tokens

DEFAULT_CAP_USD = 10.0
HOW_TO_KEEP_A_CAP = (
    "Set BRUNT_PRICE to its USD per million tokens in and out, such as 3/15; or name a model that "
    "has a list price with --model; or drop --max-cost and the max_cost setting."
)
_FREE_PROVIDERS = ("local", "ollama")
_SELLERS = {"bedrock": "aws", "vertex": "google", "foundry": "azure", "azure": "azure"}
_RUN_DEPLOYMENTS = ("foundry", "azure")  # whose names need not say which model answers
# While a cloud's model has no known price, the cap counts it as this dear one. Reports do not.
_ASSUMED_MODEL = dict.fromkeys(_SELLERS, "claude-fable-5-2") | {"azure": "gpt-6.3-astra"}
# These may not name their model before the first one.
# Until then, they reserve at the price of their dearest model.
_DEAREST_MODEL = {"claude-cli": "claude-fable-5-2", "gemini-cli": "gemini-3.1-pro-preview"}


def price(provider: Provider, tokens: Tokens) -> float | None:
    """USD by the price list that ships in genai-prices, or None for a model that it lacks."""
    return _price(provider, provider.model, tokens)


def _price(provider: Provider, model: str | None, tokens: Tokens) -> float | None:
    if provider.name in _FREE_PROVIDERS:
        return 0.0
    if given := provider.options.env.get("BRUNT_PRICE", "").strip():
        return _at_given_price(given, tokens)
    if not model:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=max(tokens.input, tokens.cache_read + tokens.cache_write),
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    model = re.sub(r"^arn:.*/", "", model)  # Bedrock takes an ARN that ends in the model's id
    # A known host has its own prices; a gateway or a CLI is taken to charge the maker's, or
    # Bedrock's for an id that only Bedrock uses.
    sellers = [(_SELLERS.get(provider.name), provider.destination), (None, None)]
    if "anthropic." in model:
        sellers.append(("aws", None))
    for seller, host in sellers:
        where: dict[str, Any] = {"provider_id": seller} if seller else {"provider_api_url": host}
        with suppress(LookupError):
            return float(calc_price(usage, model, **where).total_price)
    return None


def _at_given_price(given: str, tokens: Tokens) -> float:
    if not (rates := re.fullmatch(r"(\d+(?:\.\d+)?) */ *(\d+(?:\.\d+)?)", given)):
        raise BruntError("Set BRUNT_PRICE to USD per million tokens in and out, such as 3/15.")
    return (tokens.input * float(rates[1]) + tokens.output * float(rates[2])) / 1e6


def default_cap(provider: Provider | None) -> float:
    return DEFAULT_CAP_USD if provider and provider.metered else math.inf


def can_keep_a_cap(provider: Provider) -> bool:
    return provider.name in _DEAREST_MODEL | _ASSUMED_MODEL or price(provider, Tokens()) is not None


class Budget:
    """Holds each attempt's worst case against the cap, until its bill says what it used."""

    def __init__(self, provider: Provider, max_cost: float | None) -> None:
        self._provider = provider
        self.cap = default_cap(provider)
        self._other_model = _DEAREST_MODEL.get(provider.name)  # where provider.model has no price
        self._committed = 0.0  # spent or reserved
        self.unbilled_usd = 0.0  # the part of that for attempts whose bill never came
        self.has_refused = False
        self.tokens = Tokens()
        self.cost_usd: float | None = 0.0  # None once an answer could not be priced
        self.models: set[str] = set()
        if max_cost is not None:
            self.cap = max_cost
            if max_cost < math.inf and not can_keep_a_cap(provider):
                what = f"model {provider.model!r}" if provider.model else "an unnamed model"
                raise BruntError(
                    f"--max-cost cannot be kept: the price of {what} on {provider.name} is not "
                    f"known. {HOW_TO_KEEP_A_CAP}"
                )

    def reserve(self, request: Request) -> float | None:
        """The amount now held for an attempt, or None if its worst case does not fit."""
        worst = self.worst_case(request)
        if self._committed + worst > self.cap:
            return None
        self._committed += worst
        return worst

    def refund(self, reserved: float) -> None:
        """The attempt was turned away before it cost anything."""
        self._committed -= reserved

    def settle(self, reserved: float, bill: Bill, *, answered: bool) -> None:
        """Swap a reservation for its bill. With an empty bill, the worst case stays."""
        self.tokens = Tokens(
            *map(sum, zip(astuple(self.tokens), astuple(bill.tokens), strict=True))
        )
        if bill.model:
            self.models.add(bill.model)
            if self._provider.model != bill.model and self._has_price(bill.model):
                self._other_model = bill.model
        counted = bill.tokens != Tokens()
        cost = bill.cost_usd
        if cost is None and (counted or self._provider.name in _FREE_PROVIDERS):
            cost = self._price(bill.tokens)
        if cost is not None:
            held = max(reserved - cost, 0) if bill.partial else 0
            self.unbilled_usd += held
            self._committed += cost + held - reserved
            if self.cost_usd is not None:
                self.cost_usd += cost
        elif counted and not bill.partial and self._provider.name in _ASSUMED_MODEL:
            self._committed += self._against_cap(bill.tokens) - reserved
            self.cost_usd = None
        else:
            self.unbilled_usd += reserved
            if answered or counted:
                self.cost_usd = None

    def refuse(self, request: Request) -> str:
        """Turn a request away for good, and say why."""
        self.has_refused = True
        left = max(self.cap - self._committed, 0)
        held = (
            f" (${self.unbilled_usd:.2f} is held for attempts that timed out, broke or had no bill)"
        )
        return (
            f"not sent: it could cost ${self.worst_case(request):.4f}, and ${left:.4f} of the "
            f"${self.cap:g} cost cap is left{held if self.unbilled_usd else ''}; "
            "raise --max-cost or lower --max-tokens"
        )

    def worst_case(self, request: Request) -> float:
        if self.cap == math.inf:
            return 0.0
        text = request.system + request.prompt + json.dumps(request.schema)
        size = len(text.encode(errors="replace"))  # no token is shorter than a byte
        output = self._provider.options.max_tokens
        return max(self._against_cap(Tokens(size, output, cache_write=n)) for n in (0, size))

    def _against_cap(self, tokens: Tokens) -> float:
        cost = self._price(tokens)
        if cost is None:
            cost = _price(self._provider, _ASSUMED_MODEL.get(self._provider.name), tokens)
        return cost or 0.0

    def _has_price(self, model: str) -> bool:
        return _price(self._provider, model, Tokens()) is not None

    def _price(self, tokens: Tokens) -> float | None:
        if self._other_model and self._provider.name in _RUN_DEPLOYMENTS:
            return _price(self._provider, self._other_model, tokens)
        listed = price(self._provider, tokens)
        return _price(self._provider, self._other_model, tokens) if listed is None else listed
