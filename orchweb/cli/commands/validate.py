"""The command that authors run on every save."""

import sys
from pathlib import Path

import click

from orchweb.cli.options import REPORT_FORMATS, format_option, template_options


@click.command()
@click.argument("paths", metavar="[FILE|FOLDER]...", nargs=-1)
@click.option("-t", "--template", "templates", metavar="FILE", multiple=True, help="A root template.")
@template_options
@click.option("--fix", is_flag=True, help="Correct the mistakes for which there is just one correction.")
@click.option("--changed", is_flag=True, help="The FILEs have changed: check each root that uses one.")
@click.option("--only-templates", is_flag=True, help="Pass over files that have no heat_template_version.")
@format_option(*REPORT_FORMATS)
def validate(
    paths: tuple[str, ...],
    templates: tuple[str, ...],
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    fix: bool,
    changed: bool,
    only_templates: bool,
    form: str,
) -> None:
    """Check templates and everything that they include.

    In a FOLDER, it finds the roots by itself. It needs no server and no parameter values.
    """
    from orchweb.authoring.project_file import PROJECT_FILE
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import Sources
    from orchweb.cli.validation import NamedTemplates
    from orchweb.hot.causes import distinct
    from orchweb.hot.collect import looks_like_template
    from orchweb.hot.diagnostics.report import Report

    if not (paths or templates or changed):
        if not (fix or Path(PROJECT_FILE).exists()):
            raise click.UsageError("Name a template, with -t FILE, or a folder.")
        paths = (".",)
    folders = [] if changed else [path for path in dict.fromkeys(paths) if path and Path(path).is_dir()]
    files = dict.fromkeys([*templates, *(path for path in paths if not changed and path not in folders)])
    sources = Sources()
    wanted = [name for name in files if not only_templates or looks_like_template(sources.require(name))]
    named = NamedTemplates(sources, wanted, environments, parameters, strict, ignore)
    is_alone = form in ("text", "json") and not (only_templates or folders or changed)
    if not (folders or changed or fix):
        report = named.report(is_alone)
        print_report(report, form)
    else:
        from orchweb.cli.folders import FolderCheck
        from orchweb.cli.formats.folders import print_folder_report

        check = FolderCheck(sources, environments, parameters, strict, ignore, fix)
        check.fix_roots(named.roots if fix else ())
        found = [diagnostic for folder in folders for diagnostic in check.folder(folder)]
        found += check.changed(paths) if changed and (paths or not templates) else ()
        report = Report.of_validation(distinct([*named.report(is_alone=False).diagnostics, *found]))
        print_folder_report(report, [*named.roots, *check.roots], check.fixes, form)
    sys.exit(report.status != "VALID")
