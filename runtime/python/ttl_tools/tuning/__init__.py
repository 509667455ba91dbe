"""The tuner behind `ttlc tune` (command.py) and `ttl_tools.tune` (function.py)."""
