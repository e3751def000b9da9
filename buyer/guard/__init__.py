"""The guard: a server's policy and budgets, over calls that another x402 client signs and sends."""
