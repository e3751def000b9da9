"""The long-running server: its application, its socket and the crawler beside it."""
