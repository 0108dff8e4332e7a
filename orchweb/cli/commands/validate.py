"""The command that authors run on every save."""

import sys

import click

from orchweb.cli.options import REPORT_FORMATS, format_option, template_options


@click.command()
@click.argument("more", metavar="[FILE]...", nargs=-1)
@click.option("-t", "--template", "templates", metavar="FILE", multiple=True, help="A root template.")
@template_options
@click.option("--only-templates", is_flag=True, help="Pass over files that have no heat_template_version.")
@format_option(*REPORT_FORMATS)
def validate(
    more: tuple[str, ...],
    templates: tuple[str, ...],
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    only_templates: bool,
    form: str,
) -> None:
    """Check templates and everything that they include.

    It needs no server and no parameter values.
    """
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.cli.validation import merge_reports, validate_tree
    from orchweb.hot.collect import looks_like_template

    if not (named := list(dict.fromkeys(templates + more))):
        raise click.UsageError("Name a template, with -t FILE.")
    sources = Sources()
    roots = [name for name in named if not only_templates or looks_like_template(sources.require(name))]
    trees = (LocalTree(sources, name, environments) for name in roots)
    reports = (
        (tree, tree.with_hints(validate_tree(tree, parameters, strict, ignore).report)) for tree in trees
    )
    alone = len(roots) == 1 and form in ("text", "json") and not only_templates
    report = next(reports)[1] if alone else merge_reports(reports)
    print_report(report, form)
    sys.exit(report.status != "VALID")
