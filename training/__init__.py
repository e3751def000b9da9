"""Training the judge. Nothing here is imported by the product."""

import catalogue as _catalogue  # noqa: F401  (it turns telemetry off before the libraries load)
