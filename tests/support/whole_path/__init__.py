"""Generated listings and answers, sent from a real crawl to every read route."""
