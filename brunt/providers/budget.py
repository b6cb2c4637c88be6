"""What tokens cost, and the cap on a scan's spending."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from brunt.errors import BruntError
from brunt.providers.base import Bill, Provider, Request, Tokens

DEFAULT_CAP_USD = 10.0
HOW_TO_KEEP_A_CAP = (
    "Set BRUNT_PRICE to its USD per million tokens in and out, such as 3/15; or name a model that "
    "has a list price with --model; or drop --max-cost and the max_cost setting."
)


def price(provider: Provider, tokens: Tokens, model: str | None = None) -> float | None:
    """USD by the price list that ships in genai-prices, or None for a model that it lacks."""
    if provider.is_free:
        return 0.0
    if given := provider.options.env.get("BRUNT_PRICE", "").strip():
        if not (rates := re.fullmatch(r"(\d+(?:\.\d+)?) */ *(\d+(?:\.\d+)?)", given)):
            raise BruntError("Set BRUNT_PRICE to USD per million tokens in and out, such as 3/15.")
        return (tokens.input * float(rates[1]) + tokens.output * float(rates[2])) / 1e6
    if not (model := model or provider.model):
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=max(tokens.input, tokens.cache_read + tokens.cache_write),
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    model = re.sub(r"^arn:.*/", "", model)  # Bedrock takes an ARN that ends in the model's id
    # A known host has its own prices. A gateway or a CLI is taken to charge the maker's, or
    # Bedrock's for an id that only Bedrock uses.
    host = {"provider_api_url": provider.destination}
    sellers: list[dict[str, Any]] = [{"provider_id": provider.seller} if provider.seller else host]
    sellers += [{}, {"provider_id": "aws"}] if "anthropic." in model else [{}]
    for seller in sellers:
        with suppress(LookupError):
            return float(calc_price(usage, model, **seller).total_price)
    return None


def default_cap(provider: Provider | None) -> float:
    return DEFAULT_CAP_USD if provider and provider.metered else math.inf


def can_keep_a_cap(provider: Provider) -> bool:
    return bool(provider.assumed_model) or price(provider, Tokens()) is not None


@dataclass
class Reservation:
    """Money held for one attempt, and what the attempt then used."""

    usd: float
    bill: Bill | None = None  # None if nothing was used
    answered: bool = False


class Budget:
    """Holds each attempt's worst case against the cap, until its bill says what it used."""

    def __init__(self, provider: Provider, max_cost: float | None) -> None:
        self.cap = default_cap(provider) if max_cost is None else max_cost
        self.tokens = Tokens()
        self.cost_usd: float | None = 0.0  # None once an answer could not be priced
        self.unbilled_usd = 0.0  # still held for attempts whose whole bill never came
        self.models: set[str] = set()
        self.has_refused = False
        self._provider = provider
        self._committed = 0.0  # spent or reserved
        self._answering_model: str | None = None  # the last one named that has a price
        if max_cost is not None and max_cost < math.inf and not can_keep_a_cap(provider):
            what = f"model {provider.model!r}" if provider.model else "an unnamed model"
            raise BruntError(
                f"--max-cost cannot be kept: the price of {what} on {provider.name} is not "
                f"known. {HOW_TO_KEEP_A_CAP}"
            )

    def reserve(self, request: Request) -> Reservation | None:
        """None if the attempt's worst case does not fit."""
        worst = self.worst_case(request)
        if self._committed + worst > self.cap:
            return None
        self._committed += worst
        return Reservation(worst)

    def settle(self, reservation: Reservation) -> None:
        """Swap a reservation for its bill. An empty or partial bill leaves the worst case held."""
        self._committed -= reservation.usd
        if (bill := reservation.bill) is None:
            return
        self.tokens += bill.tokens
        if bill.model:
            self.models.add(bill.model)
            if price(self._provider, Tokens(), bill.model) is not None:
                self._answering_model = bill.model
        is_counted = bill.tokens != Tokens() or bill.cost_usd is not None or self._provider.is_free
        cost = self._price(bill.tokens) if bill.cost_usd is None and is_counted else bill.cost_usd
        charged = self._against_cap(bill.tokens) if cost is None else cost
        held = max(reservation.usd - charged, 0) if bill.partial or not is_counted else 0
        self._committed += charged + held
        self.unbilled_usd += held
        if cost is None and (reservation.answered or is_counted):
            self.cost_usd = None
        elif self.cost_usd is not None:
            self.cost_usd += cost or 0

    def refuse(self, request: Request) -> str:
        """Turn a request away for good, and say why."""
        self.has_refused = True
        left = max(self.cap - self._committed, 0)
        why = f"not sent: it could cost ${self.worst_case(request):.4f}, and ${left:.4f} of the "
        why += f"${self.cap:g} cost cap is left"
        if held := self.unbilled_usd:
            why += f" (${held:.2f} is held for attempts that timed out, broke or had no bill)"
        why += "; raise --max-cost or lower --max-tokens"
        if self._price(Tokens()) is None:
            why += f", or set BRUNT_PRICE: the cap counts as for {self._provider.assumed_model}"
        return why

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
            cost = price(self._provider, tokens, self._provider.assumed_model)
        return cost or 0.0

    def _price(self, tokens: Tokens) -> float | None:
        listed = price(self._provider, tokens)
        if self._answering_model and (listed is None or self._provider.runs_deployments):
            return price(self._provider, tokens, self._answering_model)
        return listed
