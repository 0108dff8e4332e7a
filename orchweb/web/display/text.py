def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def encodable(text: str) -> str:
    """JSON and YAML can spell a lone surrogate, which UTF-8 cannot. Each becomes a question mark."""
    return text.encode(errors="replace").decode()
