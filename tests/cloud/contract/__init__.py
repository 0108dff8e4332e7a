"""What every implementation of the `Cloud` protocol must do."""
