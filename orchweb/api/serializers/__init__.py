"""What a request may hold. `api.responses` has what is sent back."""
