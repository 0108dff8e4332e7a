"""Heat's types that orchweb does not build: checked by their schemas, and acted out in a rehearsal."""
