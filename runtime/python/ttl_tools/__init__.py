"""What `ttl` and the stand-in `ttnn` share: the `ttlc` process behind them, and the launcher."""
