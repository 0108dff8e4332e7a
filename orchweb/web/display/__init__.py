"""Makes values, source, script output and diagnostics ready for a template. Secrets are masked here."""
