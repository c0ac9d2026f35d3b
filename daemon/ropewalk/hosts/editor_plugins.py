"""Finding the editors' plugins that come with this installation."""

import os
import re

import ropewalk
from ropewalk.hosts.literals import lua_string
from ropewalk.platform.paths import absolute_path, join_path, normal_path


def editor_folder(name: str) -> str:
    """Where an editor's plugin lies: in the installed package, or else in the checkout."""
    package = os.path.dirname(absolute_path(ropewalk.__file__))
    if os.path.isdir(plugin := join_path(package, name)):
        return plugin
    return normal_path(join_path(package, "../../editors", name))


def add_to_runtimepath(folder: str) -> str:
    """The Lua that puts a folder first in Neovim's 'runtimepath', a list of patterns."""
    item = re.sub(r"[,[{$`\\]", r"\\\g<0>", folder)
    return f"vim.o.runtimepath = {lua_string(item + ',')} .. vim.o.runtimepath"
