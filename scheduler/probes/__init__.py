"""The second half of a crawl: probing what is due."""
