"""A view set for each of the API's nouns. `api.urls` maps routes to their methods."""
