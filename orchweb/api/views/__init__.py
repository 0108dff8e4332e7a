"""One set of views for each kind of thing. `api.urls` maps routes to their methods."""
