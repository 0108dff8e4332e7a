"""What an operator watches: liveness, readiness, metrics and logs."""
