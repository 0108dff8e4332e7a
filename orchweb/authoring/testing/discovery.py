"""Finds test files, and runs them."""

from collections.abc import Generator, Iterable
from pathlib import Path

from orchweb.authoring.listing import IgnoreRules, files_below
from orchweb.authoring.project import LocalProject
from orchweb.authoring.project_file import TEST_SUFFIXES, nearest_project_file
from orchweb.authoring.testing.runner import RunResult, Verdict, run_file
from orchweb.engine.diagnose import located
from orchweb.hot import codes


def results_of(paths: Iterable[Path], project: LocalProject) -> Generator[RunResult, None, None]:
    """A file that is named is run whatever it is called. A folder that holds no test is an error."""
    done: set[str] = set()
    for path in paths:
        given = project.name(project.folder / path)
        names = _tests_below(given, project) if path.is_dir() else [given]
        if not names:
            hint = "A test file's name ends in .test.yaml, and neither git nor orchweb.yaml leaves it out."
            problem = codes.NO_TESTS(
                "There are no tests in {name}.", name="this folder" if given == "." else given, hint=hint
            )
            yield RunResult(given, None, "no tests", Verdict.ERROR, [located(problem)])
        for name in names:
            if project.real_path(name) not in done:
                done.add(project.real_path(name))
                yield from run_file(name, project)


def _tests_below(folder: str, project: LocalProject) -> list[str]:
    def is_excluded(path: Path) -> bool:
        own = nearest_project_file(project.name(path), project.folder, project.disk)
        return bool(IgnoreRules.of(project.path(own.name).parent, own.exclude).verdict(path))

    found = (path for path in files_below(project.path(folder)) if path.name.endswith(TEST_SUFFIXES))
    return [project.name(path) for path in found if not is_excluded(path)]
