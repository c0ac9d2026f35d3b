"""The files that are protected by default. docs/settings.md lists them for users.

Every function but `fold` takes a path that `fold` has returned.
"""

import re
from functools import lru_cache

from ropewalk.platform.spelling import IGNORED_BY_HFS
from ropewalk_buffers import decode

# NTFS ignores trailing dots and spaces, and a stream name.
_IGNORED_BY_NTFS = re.compile("[. ]*:[^/]*|(?<![. ])[. ]+(?=/|$)")

# Such a word also begins the names of real services, as in `schema-registry.env` and `dist.p12`.
_EXAMPLE = re.compile(
    r"""(?x) [._-](examples?|samples?|template|tmpl|tpl)(\.(?!local|com|org|net)|$)
    | ^\.env[._-](example|sample|template)[_-](?!local) | [._-](dist|defaults|schema)$
    | (^|[._-])(examples?|samples?|template|tmpl|tpl|dist|defaults|schema)\.(env|json)$
    | \.d\.ts$"""
)
# What editors, file managers and people add to the name of a copy.
_COPY_MARK = re.compile(
    r"""(?sx) ^\#|\#$ | ^\.(?=.+\.sw[op]$) | \ (copy(\ \d+)?|\(\d+\))(?=\.\w+$|$)
    | (\.\d+)?(~|\.(bak|backup|old|orig|save|sw[op]))$"""
)
_SECRET_NAME = re.compile(
    r"""(?sx) \.env.* | .*\.env | \.dev\.vars.*
    | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | master\.key | .*\.(p12|pfx|jks|keystore|ppk|kdbx|tfstate)
    | [._]netrc | \.git-credentials | \.pgpass | \.my\.cnf | \.pypirc | \.htpasswd | \.authinfo
    | \.vault[_-](token|pass(word)?) | \.s3cfg | \.dockercfg
    | \.?credentials(\.(json|toml|ya?ml|ini|csv|tfrc\.json))? | \.secrets | secrets\.(json|toml)
    | client_secret.*\.json | application_default_credentials\.json | (.*\.)?kubeconfig"""
)
_SECRET_PATH = re.compile(
    r"""(?sx)/( \.ssh/(?!(.*\.pub|config|known_hosts|authorized_keys)$).* | \.gnupg/.*
    | \.aws/(sso|cli)/cache/.* | \.docker/config\.json | \.kube/config | gh/hosts\.yml
    | (\.codex|opencode|\.pi/agent|\.?composer)/(mcp-)?auth\.json | \.gemini/oauth_creds\.json
    | config/credentials/[^/]*\.key
    )$"""
)
# The texts of a page about credentials.
_TRANSLATION = re.compile(r"/(locales?|i18n|translations)/([^/]*/)?(credentials|secrets)\.json$")

# A private key is known by its text, since `.pem` and `.key` files also hold public material.
_KEY_HEADER = rb"(----[- ]BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY|PuTTY-User-Key-File-|AGE-SECRET-KEY-1)"
# Comments may come first, or the attributes that OpenSSL prints when it exports a key.
_STARTS_WITH_KEY = re.compile(
    rb"\A(#.*\n|(Bag|Key) Attributes.*\n( .*\n)*+|\s)*+" + _KEY_HEADER,
)
_HOLDS_KEY = re.compile(_KEY_HEADER)
_SECRET_TEXT_BY_ENDING = {
    **dict.fromkeys((".pem", ".key", ".crt", ".cer", ".p8", ".asc", ".ovpn"), _HOLDS_KEY),
    ".json": re.compile(rb'"private_key"\s*:\s*"' + _KEY_HEADER),
    ".npmrc": re.compile(rb"""(?m)^[^#;\n]*_(authToken|auth|password) *= *["']?[^\s$"']"""),
    ".yarnrc.yml": re.compile(rb"""(?m)^ *npmAuth(Token|Ident): *["']?[^\s$"']"""),
}
_ENDINGS = tuple(_SECRET_TEXT_BY_ENDING)

# All in a host's folder counts, as skills, commands and agents can carry tool grants and hooks.
_HOST_FOLDER = r"\.(claude|codex|cursor|opencode|gemini|pi|copilot)|\.config/opencode"
_HARMLESS_IN_HOST_FOLDER = (
    r"worktrees/|[^/]*\.md$|(rules|plans|projects|agent-memory(-local)?)/.*\.mdc?$"
)
_HOST_SETTINGS = re.compile(
    rf"""(?sx)/( ({_HOST_FOLDER})(/(?!{_HARMLESS_IN_HOST_FOLDER})|$)
    | ( \.(claude|codex|cursor)-plugin | \.agents/(skills|plugins)
      | \.github/(hooks|agents|chatmodes|skills|copilot) | \.vscode-server/data )(/|$)
    | ( \.mcp\.json | \.claude\.json | opencode\.jsonc? | \.(cursor|gemini)ignore
      | \.github/mcp\.json | \.vscode/(settings|mcp|tasks)\.json | [^/]*\.code-workspace
      | (code[^/]*|cursor)/user/(profiles/[^/]*/)?(settings|mcp)\.json )$
    ) | ^/(etc|library/application\ support)/(claude-?code|codex|cursor|gemini-?cli|opencode)/"""
)
_HOLDS_SENSITIVE_FILES = re.compile(
    rf"/({_HOST_FOLDER}|\.(agents|github|vscode|config|ssh|aws|docker|kube))"
    r"(/(agents?|commands?|extensions|hooks|plugins?|skills))?$"
)
_GIT_FOLDER = re.compile(r"/(\.git|git~1)(/|$)")

# For verdicts on a path alone, which each search of a tree asks again for every file.
_remembered = lru_cache(maxsize=16_384)


def fold(path: str) -> str:
    """The path without the differences that some file system ignores."""
    path = "/" + path.replace(":", "", 1) if path[1:2] == ":" else path  # a drive is no stream
    if path.isascii() and ":" not in path and "./" not in f"{path}/" and " /" not in f"{path}/":
        return path.lower()
    return _IGNORED_BY_NTFS.sub("", path.translate(IGNORED_BY_HFS)).casefold()


def is_example(path: str) -> bool:
    """Whether the name marks the file as a pattern to copy, such as `.env.example`."""
    return bool(_EXAMPLE.search(_original_name(path)))


@_remembered
def has_secret_name(path: str) -> bool:
    """Whether files at this path usually hold secrets."""
    if any(map(_SECRET_NAME.fullmatch, {path.rpartition("/")[2], _original_name(path)})):
        return not is_example(path) and not _TRANSLATION.search(path)
    return bool(_SECRET_PATH.search(path))


def bytes_to_inspect(path: str) -> int:
    """How much of the start of a file `has_secret_text` needs."""
    return 1 << 16 if _secret_text_pattern(path) else 1024


def has_secret_text(path: str, start: bytes) -> bool:
    """Whether a file that begins with `start` is a private key, or a file of tokens."""
    pattern, text = _secret_text_pattern(path), decode(start, errors="ignore")[0]
    found = _STARTS_WITH_KEY.match(text) or (pattern and pattern.search(text))
    return bool(found) and not is_example(path)


@_remembered
def is_host_setting(path: str) -> bool:
    """Whether changing the file could give an agent more rights in its host."""
    return bool(_HOST_SETTINGS.search(path))


def is_in_git_folder(path: str) -> bool:
    """Whether the path is a `.git` or lies in one."""
    return bool(_GIT_FOLDER.search(path))


@_remembered
def holds_sensitive_files(folder: str) -> bool:
    """Whether this is one of the folders in which tools keep settings or credentials."""
    return bool(_HOLDS_SENSITIVE_FILES.search(folder))


@lru_cache(maxsize=16)
def _original_name(path: str) -> str:
    """The file's name or, for a copy such as `id_rsa.bak`, that of its original."""
    return _COPY_MARK.sub("", path.rpartition("/")[2])


@_remembered
def _secret_text_pattern(path: str) -> re.Pattern[bytes] | None:
    if not (name := _original_name(path)).endswith(_ENDINGS):
        return None
    return next((each for end, each in _SECRET_TEXT_BY_ENDING.items() if name.endswith(end)))
