"""Pages rendered on the server, with no script and nothing from another host."""
