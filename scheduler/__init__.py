"""When we learn: cadence, crawl passes and the jobs that repeat them."""
