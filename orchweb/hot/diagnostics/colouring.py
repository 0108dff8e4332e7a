"""Splits source lines into pieces, each with the CSS class that colours it."""

from pygments.lexers import BashLexer, PythonLexer, YamlLexer
from pygments.token import Comment, Keyword, Name, String

_LEXERS = {"yaml": YamlLexer, "yml": YamlLexer, "template": YamlLexer, "sh": BashLexer, "py": PythonLexer}
_CLASSES = {Comment: "comment", Name.Tag: "key", Keyword: "key", String: "string"}


def coloured(file: str, texts: list[str]) -> list[list[tuple[str, str]]]:
    if (lexer := _LEXERS.get(file.rpartition(".")[2])) is None or sum(map(len, texts)) > 100_000:
        return [[("", text)] for text in texts]
    lines: list[list[tuple[str, str]]] = [[]]
    for token, text in lexer(stripnl=False).get_tokens("\n".join(texts) + "\n"):
        name = next((name for family, name in _CLASSES.items() if token in family), "")
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            lines[-1].append((name, piece))
    return lines[: len(texts)]
