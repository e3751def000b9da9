"""The client holds the wallet, the policy and the ledger, and believes only its own RPC."""
