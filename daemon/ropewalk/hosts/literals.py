"""Values as hosts' configuration languages write them."""

import json
import re


def json_text(data: object) -> str:
    """JSON for a person to read."""
    return json.dumps(data, indent=2, ensure_ascii=False)


def toml_string(text: str) -> str:
    """The text as a TOML literal."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def lua_string(text: str) -> str:
    """The text as a Lua literal."""
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03}", text) + '"'
