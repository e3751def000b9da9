from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from x402.mechanisms.evm.default_assets import DEFAULT_ASSETS

from catalogue.model.payment.money import UINT256_MAX, decimal_text, parse_amount, price_text, stablecoin
from catalogue.model.payment.terms import requirements_hash
from tests.support.offers import BASE, OTHER_TOKEN, SOLANA, SOLANA_USDC, USDC, option


@given(st.integers(0, UINT256_MAX), st.integers(1, 18))
def test_amounts_survive_text_exactly(amount, decimals):
    assert parse_amount(str(amount)) == amount
    assert Fraction(decimal_text(amount, decimals)) == Fraction(amount, 10**decimals)


@pytest.mark.parametrize(
    "text", ["", "-5", "+5", "0.01", "1e3", " 5", "5\n", "1_000", "\u0665", "²", str(2**256), 5, None]
)
def test_only_ascii_digits_within_uint256_are_amounts(text):
    assert parse_amount(text) is None


def test_prices_name_only_assets_that_we_know():
    assert price_text(BASE, USDC.lower(), 5000) == "0.005 USDC on Base"
    assert price_text(BASE, OTHER_TOKEN, 5000) == f"5000 units of {OTHER_TOKEN} on Base"
    assert stablecoin("eip155:1", USDC) is None
    assert stablecoin(SOLANA, SOLANA_USDC.lower()) is None


def test_stablecoins_agree_with_the_official_sdk():
    assert DEFAULT_ASSETS
    for network, assets in DEFAULT_ASSETS.items():
        for asset in assets:
            assert stablecoin(network, asset["asset"]) == (asset["symbol"], asset["decimals"])


def test_the_requirements_hash_leaves_out_only_dynamic_keys():
    def solana(**extra):
        return requirements_hash(option(network=SOLANA, extra=extra))

    assert solana(feePayer="a", recentBlockhash="1") == solana(recentBlockhash="2", feePayer="a")
    assert solana(feePayer="a") == solana(feePayer="b") != solana(feePayer="a", memo="x")
    assert requirements_hash(option(unknownKey=1)) != requirements_hash(option())
    assert requirements_hash(option(extra={"recentBlockhash": "1"})) != requirements_hash(option(extra={}))
