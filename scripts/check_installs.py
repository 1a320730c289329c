"""Installs each benchmark alone in an empty environment outside the checkout, and runs its demo.

    scripts/uv run python scripts/check_installs.py [CASE ...] [--newest-python PYTHON]

Everything is built from the last commit, with the install lines of each package's README.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BENCHMARKS = ("passage-eval", "pavebench", "sospa-eval", "robometrics")
NEWEST_PYTHON = "3.15"  # the newest that numba has wheels for

_WHEELS = "dist/spatial_evalcore-*.whl dist/{module}-*.whl"
_GIT = '"git+$REPO_URL#subdirectory=packages/{name}"'
INSTALL_LINES = {
    "wheel-uv": f"uv pip install {_WHEELS}",
    "wheel-pip": f"pip install {_WHEELS}",
    "git-uv": f"uv pip install {_GIT}",
    "git-pip": f"pip install {_GIT.format(name='evalcore')} {_GIT}",
    "clone-uv": "uv pip install ./packages/{name}",
    "clone-pip": "pip install ./packages/evalcore ./packages/{name}",
    "read-only": f"uv pip install {_WHEELS}",
    "newest-python": f"uv pip install {_WHEELS}",
    "lowest-versions": f"uv pip install {_WHEELS}",
}

# Only a distribution installed from a path or URL has direct_url.json; one from an index has none.
_LIST_INSTALLED = """
import importlib.metadata, json
print(json.dumps({d.name: bool(d.read_text("direct_url.json"))
                  for d in importlib.metadata.distributions()}))
"""


class CheckError(Exception):
    pass


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise CheckError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass
class Installation:
    case: str
    name: str
    clone: Path
    python: str

    def __post_init__(self) -> None:
        self.folder = self.clone.with_name(f"{self.case}-{self.name}")
        self.venv = self.folder / "venv"
        self.programs = self.venv / ("Scripts" if os.name == "nt" else "bin")
        self.environment = os.environ | {
            "PATH": os.pathsep.join([str(self.programs), os.environ["PATH"]]),
            "VIRTUAL_ENV": str(self.venv),
            "REPO_URL": self.clone.as_uri(),
            "PYTHONUTF8": "1",
        }
        self.environment.pop("NUMBA_CACHE_DIR", None)

    def check(self) -> None:
        self.folder.mkdir()
        self.install()
        self.check_contents()
        prefix = self.make_read_only() if self.case == "read-only" else []
        # The README's examples start with the demo, and say what it must print.
        runner = self.clone / "tests" / "docs" / "examples.py"
        readme = self.clone / "packages" / self.name / "README.md"
        run(
            *prefix, self.programs / "python", runner, readme, cwd=self.folder, env=self.environment
        )
        if not (self.folder / f"{self.name}-demo" / "report.html").is_file():
            raise CheckError("the demo wrote no report")

    def install(self) -> None:
        package = self.clone / "packages" / self.name
        line = INSTALL_LINES[self.case].format(name=self.name, module=self.name.replace("-", "_"))
        if line not in (package / "README.md").read_text(encoding="utf-8").splitlines():
            raise CheckError(f"the README lacks the line: {line}")
        if self.case == "lowest-versions":
            # uv lowers only what its command names, and would ignore the wheels' own bounds.
            named = declared_dependencies(package) + declared_dependencies(package / "../evalcore")
            line += " --resolution lowest-direct " + " ".join(f"'{each}'" for each in named)
        if self.case == "read-only":
            line += " --link-mode copy"  # hard links would make uv's cache read-only too

        if line.startswith("pip"):
            run(self.python, "-m", "venv", self.venv, cwd=self.folder)
        else:
            run("uv", "venv", "--python", self.python, self.venv, cwd=self.folder)
        run(shutil.which("bash") or "bash", "-c", line, cwd=self.clone, env=self.environment)

    def check_contents(self) -> None:
        listing = run(self.programs / "python", "-c", _LIST_INSTALLED, cwd=self.folder)
        installed = json.loads(listing)
        related = {*BENCHMARKS, "evalcore", "spatial-evalcore"}
        found = {name: ours for name, ours in installed.items() if name in related}
        if found != {self.name: True, "spatial-evalcore": True}:
            raise CheckError(f"wrong distributions (False: taken from an index): {found}")

    def make_read_only(self) -> list[str]:
        """Lock the environment and the home folder; return the prefix that binds root as well."""
        for variable in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            self.environment[variable] = str(self.venv)
        run("chmod", "-R", "a-w", self.venv, cwd=self.folder)
        prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        probe = subprocess.run([*prefix, "touch", self.venv / "probe"], capture_output=True)
        if probe.returncode == 0:
            raise CheckError("the environment is still writable")
        return prefix


def declared_dependencies(package: Path) -> list[str]:
    project = tomllib.loads((package / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [each for each in project["dependencies"] if not each.startswith("spatial-evalcore")]


def passes(installation: Installation) -> bool:
    label, start = f"{installation.case:16}{installation.name:14}", time.perf_counter()
    try:
        installation.check()
    except CheckError as error:
        print(f"{label}FAILED\n{error}", flush=True)
        return False
    finally:
        shutil.rmtree(installation.folder, ignore_errors=True)
    print(f"{label}ok ({time.perf_counter() - start:.0f} s)", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(INSTALL_LINES)}")
    parser.add_argument("--newest-python", default=NEWEST_PYTHON, help="a version or a path")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(INSTALL_LINES):
        parser.error(f"unknown case {', '.join(sorted(unknown))}")
    os.environ["PATH"] += os.pathsep + str(REPOSITORY / ".tools" / "bin")

    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch).resolve() / "clone"
        run("git", "clone", "--quiet", REPOSITORY, clone, cwd=REPOSITORY)
        run("uv", "build", "--all-packages", cwd=clone)
        pythons = {"newest-python": options.newest_python}
        installations = [
            Installation(case, name, clone, pythons.get(case, sys.executable))
            for case in options.cases or INSTALL_LINES
            for name in BENCHMARKS
        ]
        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(passes, installations))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
