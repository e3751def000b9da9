"""Training the judge. Nothing here is imported by the product."""
