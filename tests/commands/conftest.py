import pytest

from tests.harness.commands import Shell
from tests.harness.home import write_tree

FILES = {
    "a.txt": "".join(f"a {number}\n" for number in range(12)),
    "b.txt": "".join(f"b {number}\n" for number in range(12)),
    "src/app.py": "def main():\n    return 1\n",
    "src/deep/crlf.txt": "one\r\ntwo\r\n",
    "src/deep/empty": "",
    "utf16.txt": "\ufeffone\ntwo\n".encode("utf-16-le"),
    "latin.txt": b"caf\xe9\none\n",
    "image.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\n\0",
    ".gitignore": "*.log\nbuild/\n",
}


@pytest.fixture
def project(root):
    write_tree(root, FILES)
    (root / "link").symlink_to("a.txt")
    return root


@pytest.fixture
def shell(home, project):
    return Shell(home, project)
