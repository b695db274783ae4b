"""What a model's tokens cost, in US dollars: as an admin has set it, or else as genai-prices lists it."""

from collections.abc import Mapping

from bot.models.models import Models
from storage.policies import Price

MILLION = 1_000_000


def cost_of(
    prices: Mapping[str, Price], models: Models, name: str, read: int, written: int, cached: tuple[int, int] = (0, 0)
) -> float | None:
    """`None` if there is no known price. `cached` is how many of the tokens read came from, and went into, a cache."""
    if price := prices.get(name):
        return (read * price.input + written * price.output) / MILLION
    # On a server of the operator's own, a familiar name says nothing about the price.
    if models.url:
        return None
    from genai_prices import Usage, calc_price

    provider, _, model = name.partition(":")
    usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached[0], cache_write_tokens=cached[1])
    try:
        return float(calc_price(usage, model, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None


def has_price(prices: Mapping[str, Price], models: Models, name: str) -> bool:
    return cost_of(prices, models, name, 1, 1) is not None


def no_price(name: str) -> str:
    mend = f"/behalf price set {name} INPUT OUTPUT"
    return f"I don't know the price of {name}, so a cost limit could not hold. An admin runs {mend}"
