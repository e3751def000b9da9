"""The hard rules that a capability must pass. No merchant's text can move one."""
