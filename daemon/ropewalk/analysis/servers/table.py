"""The language servers that are known, and what the person's settings add to them."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import asdict

_Text = Annotated[str, Meta(pattern=r"^[^\x00]+$")]
_Extension = Annotated[str, Meta(pattern=r"^\.[^./]+$")]


class ServerRow(Struct, frozen=True, forbid_unknown_fields=True):
    """How to run one server. docs/language-servers.md describes each field."""

    command: Annotated[tuple[_Text, ...], Meta(min_length=1)]
    languages: dict[_Extension, _Text]
    enabled: bool = True
    roots: tuple[_Text, ...] = ()
    options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    env: dict[str, str] = {}
    memory_mb: Annotated[int, Meta(ge=1)] = 4096
    idle_seconds: Annotated[float, Meta(gt=0)] = 900.0
    # Twenty milliseconds of the 150 that are promised are for waking up and writing the answer.
    wait_seconds: Annotated[float, Meta(ge=0, le=3600)] = 0.13
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 60.0
    # Globs under the root. The watcher leaves out ignored folders, so the server is started afresh
    # when one of these changes, as it does when a package is installed.
    dependencies: tuple[_Text, ...] = ()


class Traits(Struct, frozen=True):
    """What is known of a built-in server. Of any other, the defaults assume the worst."""

    # Whether it finds uses in files that it has not been shown.
    searches_root: bool = False
    # Whether it may answer from an index that it is still building, without saying so.
    answers_early: bool = True
    # Whether a change inside a function can change its type for callers.
    infers_returns: bool = False
    # Whether it mends the imports of a Python module only if that stays in its folder.
    moves_within_folders: bool = False
    # Whether a change of imports makes it load packages, which is best done between edits.
    loads_packages: bool = False
    # The codes of its parser's errors. Its command line reports no others beside these.
    parse_codes: frozenset[str] = frozenset()
    # The arguments with which it lists its style analyzers. They double the time of a check.
    lists_analyzers: tuple[str, ...] = ()
    # The first major version that is a language server.
    least_version: int = 0
    # Whether its messages have a string's value in double quotes. Some have every name in them.
    double_quotes_values: bool = False


_NO_DOWNLOADS = {
    "disableAutomaticTypeAcquisition": True,
    "tsserver": {"automaticTypeAcquisition": {"enabled": False}},
}
_TSC_PARSE_CODES = frozenset(
    str(code)
    for code in (
        *(1002, 1003, 1005, 1010, 1011, 1012, 1068, 1109, 1110, 1160, 1161, 1180, 1185),
        *range(1126, 1141),
        *(1144, 1146, 1359, 1389, 1390, 1434, 1435, 1436, 1441, 1442, 1443, 1472, 17002, 17008),
    )
)
_GOPLS = {"pullDiagnostics": True, "staticcheck": False, "diagnosticsTrigger": "Save"}

# Each runs in a mode in which it executes nothing of the project's, and downloads nothing.
BUILT_IN = {
    "ty": ServerRow(
        ("ty", "server"),
        {".py": "python", ".pyi": "python"},
        options={"untrustedWorkspace": True},
        dependencies=(".venv/lib/*/site-packages", "$VIRTUAL_ENV/lib/*/site-packages"),
    ),
    "tsc": ServerRow(
        ("tsc", "--lsp", "-stdio"),
        {
            **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
            **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
            ".tsx": "typescriptreact",
            ".jsx": "javascriptreact",
        },
        options={"userPreferences": _NO_DOWNLOADS},
        settings=dict.fromkeys(("js/ts", "typescript", "javascript"), _NO_DOWNLOADS),
        dependencies=(
            "node_modules",
            "node_modules/.package-lock.json",
            "*/node_modules",
            "packages/*/node_modules",
        ),
    ),
    "gopls": ServerRow(
        ("gopls",),
        {".go": "go"},
        options=_GOPLS,
        env={
            "CGO_ENABLED": "0",
            "GONOPROXY": "none",
            "GOPACKAGESDRIVER": "off",
            "GOPROXY": "off",
            "GOSUMDB": "off",
            "GOTOOLCHAIN": "local",
            "GOVCS": "*:off",
        },
    ),
    "clangd": ServerRow(
        (
            "clangd",
            "--enable-config=false",
            "--background-index=false",  # it would write into the project
            "--clang-tidy=false",
            "--use-dirty-headers",
            "--pch-storage=memory",
            "--limit-references=0",
            "--rename-file-limit=0",
            "--log=error",
        ),
        {".c": "c", **dict.fromkeys((".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"), "cpp")},
        env={"CLANGD_FLAGS": ""},
        dependencies=("compile_commands.json", "build/compile_commands.json"),
    ),
}
_built_in = partial(Traits, answers_early=False, double_quotes_values=True)
TRAITS = {
    "ty": _built_in(searches_root=True, moves_within_folders=True),
    "tsc": _built_in(infers_returns=True, parse_codes=_TSC_PARSE_CODES, least_version=7),
    "gopls": _built_in(searches_root=True, loads_packages=True, lists_analyzers=("api-json",)),
    "clangd": _built_in(),
}


def server_table(given: Mapping[str, Mapping[str, Any]]) -> dict[str, ServerRow]:
    """The person's rows, and after them the built-in ones. Raises ValueError for a bad one.

    A row with a built-in name changes only the fields that it gives, and adds to their tables.
    """
    rows = {}
    for name, fields in given.items():
        known = asdict(BUILT_IN[name]) if name in BUILT_IN else {}
        merged = {
            key: known[key] | value
            for key, value in fields.items()
            if isinstance(value, dict) and isinstance(known.get(key), dict)
        }
        try:
            rows[name] = convert({**known, **fields, **merged}, ServerRow)
        except ValidationError as error:
            raise ValueError(f"in [servers.{name}]: {error}") from None
    return rows | {name: row for name, row in BUILT_IN.items() if name not in rows}
