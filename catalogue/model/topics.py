"""The fixed list of topics. One is read from the merchant's own words, so it is for browsing and no gate sees it."""

from enum import StrEnum
from typing import Self

ABOUT_TOPIC = "Inferred from the merchant's text, for browsing. Null if that is unsure."


class Topic(StrEnum):
    """What a capability is about."""

    heading: str

    def __new__(cls, value: str, heading: str = "") -> Self:
        topic = str.__new__(cls, value)
        topic._value_ = value
        topic.heading = heading
        return topic

    AI = "ai", "Language models and agents"
    AUDIO_VIDEO = "audio-video", "Speech, music and video"
    BUSINESS = "business", "Companies, people and marketing"
    CRYPTO_MARKETS = "crypto-markets", "Crypto prices and signals"
    CRYPTO_RISK = "crypto-risk", "Token and wallet safety"
    DEFI = "defi", "DeFi yields, swaps and bridges"
    DEVELOPER = "developer", "Developer tools and storage"
    ENTERTAINMENT = "entertainment", "Sports, games and fun"
    FINANCE = "finance", "Stocks, economy and money"
    HEALTH = "health", "Health and food"
    IMAGES = "images", "Images and OCR"
    KNOWLEDGE = "knowledge", "Research and reference"
    LAW = "law", "Law, government and compliance"
    MESSAGING = "messaging", "Email, SMS and calls"
    NEWS = "news", "News"
    ONCHAIN_DATA = "onchain-data", "Wallets, transactions and nodes"
    PAYMENTS = "payments", "Payments, cards and token sales"
    PREDICTIONS = "predictions", "Prediction markets and odds"
    SECURITY = "security", "Security, domains and IPs"
    SHOPPING = "shopping", "Shopping and property"
    SOCIAL = "social", "Social networks"
    TEXT = "text", "Text and documents"
    TRAVEL = "travel", "Travel, maps and shipping"
    WEATHER = "weather", "Weather, environment and energy"
    WEB = "web", "Web search and scraping"
