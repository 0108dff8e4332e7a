"""The command that draws a template which is not deployed."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchweb.cli.errors import CannotRunError
from orchweb.cli.options import root_option, template_options
from orchweb.cli.terminal import plain, tell

if TYPE_CHECKING:
    from orchweb.hot.diagnostics.report import Diagnostic

FORMS = ("dot", "svg", "json")


def _tell_errors(diagnostics: "Iterable[Diagnostic]") -> None:
    for error in (diagnostic for diagnostic in diagnostics if diagnostic.is_error):
        where = f"{error.file}:{error.line or 1}: " if error.file else ""
        tell(plain(f"{where}error[{error.code}]: {error.message}"))


@click.command()
@root_option
@template_options
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(FORMS),
    help="By default, what the name of the output ends in, or else dot.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The file to write, instead of standard output.",
)
@click.option(
    "--depth", type=click.IntRange(min=1), metavar="N", help="Draw only this many levels of stacks."
)
def graph(
    template: str,
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    form: str | None,
    output: Path,
    depth: int | None,
) -> None:
    """Draw a template and everything that it includes.

    It needs no server and no parameter values. Resources with errors are marked, and it then exits 1.
    """
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.cli.validation import only_root, validate_tree
    from orchweb.graph import dot, planned, svg
    from orchweb.graph.engines import NoGraphvizError
    from orchweb.graph.folding import unfold
    from orchweb.graph.model import Graph

    own, root = only_root(sources := Sources(), template, environments)
    if own.errors:
        _tell_errors(own.errors)
        sys.exit(1)
    tree = LocalTree(sources, root.template, root.environments)
    validation = validate_tree(tree, {**root.parameters, **parameters}, *own.rules(strict, ignore))
    _tell_errors(validation.diagnostics)
    if validation.node is None:
        sys.exit(1)
    whole = planned.of_validation(validation, tree.template)
    drawn = Graph(whole.root.pruned(depth)) if depth else whole
    try:
        match form or output.suffix[1:].lower():
            case "json":
                text = json.dumps(drawn.to_json(), indent=2)
            case "svg":
                text = svg.document(unfold(drawn.root))
            case _:
                text = dot.write(drawn)
    except NoGraphvizError as error:
        raise CannotRunError(f"{error} Try --depth, or --format dot.") from None
    try:
        with click.open_file(output, "wb") as sink:
            sink.write(f"{text.rstrip()}\n".encode())
    except OSError as error:
        raise CannotRunError(f"Cannot write {output}: {error.strerror}.") from None
    sys.exit(not validation.is_valid)
