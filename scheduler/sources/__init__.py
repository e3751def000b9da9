"""The first half of a crawl: seeds, and the sources that they name."""
