"""What we know: terms, store, history, health, and resolving an intent against them."""

import os

# These libraries report to their makers by default. Each reads its variable once, as it loads, so this must come first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
