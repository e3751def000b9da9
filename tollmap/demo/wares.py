"""What the demo's invented merchants sell."""

from dataclasses import dataclass, field
from typing import Any

BASE = "eip155:8453"
BASE_SEPOLIA = "eip155:84532"
POLYGON = "eip155:137"


@dataclass(frozen=True)
class Ware:
    """`price` is in millionths of a dollar. `takes` and `gives` are examples, from which the schemas are made."""

    seller: str
    route: str
    price: int
    description: str
    takes: dict[str, Any] = field(default_factory=dict)
    gives: dict[str, Any] = field(default_factory=dict)
    networks: tuple[str, ...] = (BASE,)
    scheme: str = "exact"


_CITY, _TEXT, _PAGE = {"city": "Lisbon"}, {"text": "Good morning"}, {"url": "https://example.com"}
_WALLET = {"address": "0x" + "ab" * 20}

WARES = (
    Ware("Skyline", "GET /weather/forecast", 2_000, "Seven-day weather forecast for a city", _CITY, {"highC": 19.5}),
    Ware(
        "Skyline", "GET /weather/now", 1_000, "Current weather: temperature, wind and humidity", _CITY, {"tempC": 17.0}
    ),
    Ware("Skyline", "GET /air-quality/:city", 1_500, "Air quality index and pollen count", _CITY, {"aqi": 31}),
    Ware(
        "Stormglass", "GET /marine/forecast", 50_000, "Marine weather forecast with waves and tides", {"port": "Brest"}
    ),
    Ware(
        "Tickerhouse",
        "GET /spot",
        1_000,
        "Spot price of a crypto trading pair",
        {"pair": "ETH-USD"},
        {"price": "3120.55"},
        (BASE, POLYGON),
    ),
    Ware(
        "Tickerhouse",
        "GET /stocks/quote",
        4_000,
        "Latest stock quote by ticker symbol",
        {"symbol": "ACME"},
        {"last": 41.2},
    ),
    Ware(
        "Tickerhouse",
        "GET /fx",
        1_000,
        "Exchange rate between two currencies",
        {"from": "EUR", "to": "JPY"},
        {"rate": 171.3},
    ),
    Ware("Chainlens", "GET /wallet/balances", 5_000, "Token balances of a wallet", _WALLET, {"tokens": []}),
    Ware(
        "Chainlens",
        "POST /wallet/screen",
        20_000,
        "Screen a wallet against sanctions lists",
        _WALLET,
        {"listed": False},
    ),
    Ware("Chainlens", "GET /gas", 500, "Gas price estimate for the next block", networks=(BASE_SEPOLIA,)),
    Ware(
        "Wordsmith",
        "POST /translate",
        3_000,
        "Translate text between 40 languages",
        _TEXT | {"to": "pt"},
        {"text": "Bom dia"},
    ),
    Ware(
        "Wordsmith", "POST /summarise", 8_000, "Summarise a long article in a few sentences", _TEXT, {"summary": "..."}
    ),
    Ware("Wordsmith", "POST /sentiment", 1_000, "Sentiment analysis of a review or post", _TEXT, {"score": 0.8}),
    Ware(
        "Wordsmith",
        "POST /chat",
        100_000,
        "Chat with a language model, metered by token",
        {"prompt": "Hi"},
        scheme="upto",
    ),
    Ware("Pixelforge", "POST /images/generate", 40_000, "Generate an image from a text prompt", {"prompt": "A fox"}),
    Ware("Pixelforge", "POST /images/ocr", 6_000, "Read the text in a photo or scanned page", _PAGE, {"text": "..."}),
    Ware(
        "Pixelforge", "POST /speech/transcribe", 30_000, "Transcribe an audio recording to text", _PAGE, {"text": "..."}
    ),
    Ware(
        "Webfetch", "GET /search", 5_000, "Search the web and return ranked links", {"q": "tide tables"}, {"links": []}
    ),
    Ware("Webfetch", "POST /scrape", 2_000, "Fetch a web page as clean Markdown", _PAGE, {"markdown": "..."}),
    Ware("Webfetch", "GET /screenshot", 10_000, "Screenshot of a web page as PNG", _PAGE),
    Ware(
        "Atlas",
        "GET /geocode",
        1_000,
        "Turn a street address into coordinates",
        {"address": "1 Main St"},
        {"lat": 38.7, "lon": -9.1},
    ),
    Ware(
        "Atlas",
        "GET /flights/status",
        7_000,
        "Live flight status, gate and delay",
        {"flight": "TP1350"},
        {"delayMinutes": 0},
    ),
)
