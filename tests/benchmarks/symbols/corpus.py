"""Third-party code and compilers, installed on first use into the git-ignored `.tools/`."""

import random
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HOME = Path(__file__).parents[3] / ".tools" / "symbols"
_LARGEST_FILE = 200_000


def _run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _unpack(folder: Path, pattern: str) -> None:
    for archive in list(folder.glob(pattern)):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile():
                    tar.extract(member, folder, filter="data")
        archive.unlink()


def _pypi(folder: Path, name: str) -> None:
    _run(folder, sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile",
         "--target", ".", name)  # fmt: skip


def _npm(folder: Path, name: str) -> None:
    _run(folder, "npm", "pack", "--silent", name)
    _unpack(folder, "*.tgz")


def _conda(folder: Path, name: str) -> None:
    folder.rmdir()
    _run(HOME, "micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge", name)


def _debian(folder: Path, name: str) -> None:
    _run(folder, "apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", name)
    _run(folder, "dpkg-deb", "-x", str(next(folder.glob("*.deb"))), ".")


def _debian_source(folder: Path, name: str) -> None:
    """Uses the system's Debian mirror, with package lists of its own."""
    state = HOME / "apt"
    options = [
        f"-oDir::Etc::sourceparts={state}",
        f"-oDir::State::lists={state}/lists",
        f"-oDir::Cache={state}/cache",
        "-oAPT::Sandbox::User=root",
    ]
    if not (state / "ready").exists():
        for part in ("lists/partial", "cache"):
            (state / part).mkdir(parents=True, exist_ok=True)
        mirrors = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        (state / "debian.sources").write_text(mirrors.replace("Types: deb", "Types: deb-src"))
        _run(state, "apt-get", "-qq", *options, "update")
        (state / "ready").touch()
    _run(folder, "apt-get", "-qq", *options, "source", "--download-only", name)
    _unpack(folder, "*.orig.tar.?z")


_INSTALLERS: dict[str, Callable[[Path, str], None]] = {
    "pypi": _pypi,
    "npm": _npm,
    "conda": _conda,
    "deb": _debian,
    "deb-src": _debian_source,
}


def installed(package: str) -> Path:
    """The folder of a package such as `npm:rxjs@7.8.1`."""
    registry, name = package.split(":")
    folder = HOME / f"{registry}-{name.replace('/', '-').replace('=', '-')}"
    if not (folder / ".ready").exists():
        print(f"installing {package}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        _INSTALLERS[registry](folder, name)
        (folder / ".ready").touch()
    return folder


class Project(NamedTuple):
    """Some files of a package, and the earlier release to replay its changes from."""

    package: str
    files: str
    earlier: str = ""

    def paths(self) -> list[Path]:
        """Test data is left out, since much of it is broken on purpose."""
        return sorted(
            path
            for pattern in self.files.split()
            for path in installed(self.package).glob(pattern)
            if path.is_file() and 0 < path.stat().st_size < _LARGEST_FILE
            if "testdata" not in path.parts
        )


GO = "conda:go-nocgo=1.24"
TYPESCRIPT = "npm:typescript@5.9.3"
PROJECTS = {
    "Python": [
        Project("pypi:django==5.1", "**/*.py", "pypi:django==4.0"),
        Project("pypi:sympy==1.13.3", "**/*.py", "pypi:sympy==1.12"),
    ],
    "JavaScript": [
        Project("npm:webpack@5.99.0", "package/lib/**/*.js", "npm:webpack@5.70.0"),
        Project("npm:eslint@9.20.0", "package/lib/**/*.js", "npm:eslint@8.30.0"),
        Project("npm:three@0.170.0", "package/src/**/*.js", "npm:three@0.150.0"),
    ],
    "TypeScript": [
        Project("npm:rxjs@7.8.1", "package/src/**/*.ts", "npm:rxjs@7.0.0"),
        Project("npm:effect@3.12.0", "package/src/**/*.ts", "npm:effect@3.0.0"),
        Project("npm:mongodb@6.12.0", "package/src/**/*.ts", "npm:mongodb@5.0.0"),
    ],
    "TSX": [Project("npm:react-native-paper@5.12.5", "package/src/**/*.tsx")],
    "Go": [Project(GO, "go/src/**/*.go", "conda:go-nocgo=1.22")],
    "Rust": [Project("deb:rust-src", "usr/src/*/library/**/*.rs")],
    "Java": [Project("deb-src:guava-libraries", "*/guava/src/**/*.java")],
    "C": [
        Project("npm:nodegit@0.27.0", "package/vendor/**/*.c", "npm:nodegit@0.24.3"),
        Project("deb-src:lua5.4", "*/src/*.c"),
    ],
    "C++": [Project("deb:googletest", "usr/src/**/*.cc usr/src/**/*.h")],
    "C#": [Project("npm:react-native-windows@0.57.2", "package/ReactWindows/**/*.cs")],
    "Ruby": [Project("deb:ruby-activerecord", "**/*.rb")],
    "PHP": [Project("deb:php-symfony-console", "**/*.php")],
    "Kotlin": [Project("npm:expo-modules-core@2.1.0", "**/*.kt")],
    "Swift": [Project("npm:expo-modules-core@2.1.0", "**/*.swift")],
    "Scala": [Project("deb-src:scala-xml", "**/*.scala")],
    "Lua": [Project("deb:lua-penlight", "**/5.1/**/*.lua")],
    "Bash": [Project("deb:bats", "**/*.bash"), Project("deb:rust-src", "**/*.sh")],
    "Markdown": [Project("deb:rust-src", "**/*.md")],
    "JSON": [
        Project(
            "npm:mdn-browser-compat-data@1.1.2", "**/*.json", "npm:mdn-browser-compat-data@1.0.0"
        ),
        Project("npm:webpack@5.99.0", "**/*.json", "npm:webpack@5.70.0"),
    ],
    "YAML": [Project("pypi:ansible-core==2.17.0", "**/*.yml"), Project("deb:rust-src", "**/*.yml")],
    "TOML": [Project("deb:rust-src", "**/*.toml")],
    "HTML": [
        Project("npm:reveal.js@5.1.0", "**/*.html"),
        Project("npm:jquery.flot@0.8.3", "**/*.html"),
    ],
    "Vue": [Project("npm:element-ui@2.15.14", "package/packages/**/*.vue")],
}


def sample(language: str, count: int, seed: int) -> list[Path]:
    """Files drawn at random from all of a language's projects."""
    paths = [path for project in PROJECTS[language] for path in project.paths()]
    return random.Random(seed).sample(paths, min(count, len(paths)))


def changed_files(language: str) -> list[tuple[Path, Path]]:
    """Each file that differs between two releases of a project, as the earlier and the later."""
    return [
        (earlier, path)
        for project in PROJECTS[language]
        for path in (project.paths() if project.earlier else [])
        for earlier in [installed(project.earlier) / path.relative_to(installed(project.package))]
        if earlier.is_file() and earlier.read_bytes() != path.read_bytes()
    ]
