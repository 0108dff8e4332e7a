"""The files and parameters that a stack is made from, and what the server adds to those of a request."""
