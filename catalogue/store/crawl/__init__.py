"""What a crawl reads and writes."""
