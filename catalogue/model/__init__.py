"""The things that tollmap talks about, with no storage or network behind them."""
