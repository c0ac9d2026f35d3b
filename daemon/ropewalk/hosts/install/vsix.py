"""Building the VS Code extension. The wheel's build runs this file alone."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

SOURCES = ("README.md", "package.json", "package-lock.json", "tsconfig.json", "src", "media")
_STEP_SECONDS = 600


class BuildError(Exception):
    """npm is missing, or failed."""


def source_files(folder: Path) -> list[Path]:
    """All that the extension is built from."""
    paths = (path for name in SOURCES for path in (folder / name, *(folder / name).rglob("*")))
    return sorted(filter(Path.is_file, paths))


def file_name(folder: Path) -> str:
    """The name of the build of just these sources, so that an older one is never taken for it."""
    digest = hashlib.sha256()
    for file in source_files(folder):
        digest.update(file.relative_to(folder).as_posix().encode() + file.read_bytes())
    return f"ropewalk-{digest.hexdigest()[:12]}.vsix"


def build(folder: Path, into: Path) -> Path:
    """Builds from a copy of the sources, which may be read-only, and gives the new file."""
    if not (npm := shutil.which("npm")):
        raise BuildError("npm is not on the PATH. Install Node.js 26 or later.")
    with tempfile.TemporaryDirectory() as scratch:
        for file in source_files(folder):
            (copy := scratch / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        quick = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
        _run([npm, "ci", "--include=dev", "--fetch-retries=0", *quick], scratch)
        _run([npm, "run", "package", "--", "--out", name := file_name(folder)], scratch)
        into.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(Path(scratch, name), into / name))


def _run(command: list[str], folder: str) -> None:
    try:
        subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_STEP_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        output = (error.stderr or b"").decode(errors="replace").strip()[-2000:]
        raise BuildError(f"`npm {command[1]}` failed.\n{output}") from None
