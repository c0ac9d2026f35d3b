"""An agent that can say the same things in any dialect."""

from ropewalk.dialects import DIALECT_NAMES

DIALECTS = DIALECT_NAMES


def done(result):
    assert result.ok, result.text
    return result


def refused(result, code):
    assert (result.ok, result.code) == (False, code), result.text
    return result.text


class Agent:
    """Remembers the last tag that it was given for each path, as a model would."""

    def __init__(self, home, root, dialect="edit_file", **options):
        self.client = home.connect(root, dialect, **options)
        self.dialect = dialect
        self.tags = {}

    def call(self, tool, path, **arguments):
        return self._noted(path, self.client.call(tool, {"path": str(path), **arguments}))

    def command(self, command, path, **arguments):
        return self.call("edit_file", path, command=command, **arguments)

    def read(self, path, first=None, last=None, **more):
        rows = {"offset": first, "limit": last - first + 1} if first else {}
        tool = "read_file" if self.dialect == "edit_file" else "read"
        return self.call(tool, path, show_whitespace=False, **rows, **more)

    def write(self, path, content, **more):
        tool = "write_file" if self.dialect == "edit_file" else "write"
        return self.call(tool, path, content=content, **more)

    def undo(self, path):
        if self.dialect == "edit_file":
            return self.command("undo_edit", path)
        return self.call("undo", path)

    def patch(self, path, operations):
        patch = f"[{path}#{self.tags[str(path)]}]\n{operations}"
        return self._noted(path, self.client.call("edit", {"patch": patch}))

    def replace(self, path, old, new, **more):
        """By text, in the dialects that have that."""
        if self.dialect == "edit_file":
            return self.command("str_replace", path, old_str=old, new_str=new, **more)
        if self.dialect == "legacy":
            return self.call("edit", path, edits=[{"oldString": old, "newString": new, **more}])
        return self.call("Edit", path, edits=[{"oldText": old, "newText": new}])

    def replace_lines(self, path, first, last, content):
        """By number, in the dialects that have that."""
        if self.dialect == "hashline":
            rows = "".join(f"+{row}\n" for row in content.split("\n"))
            return self.patch(path, f"PUT {first}.={last}:\n{rows}")
        return self.call(
            "edit", path, edits=[{"startLine": first, "endLine": last, "content": content}]
        )

    def insert_after(self, path, number, line, **more):
        if self.dialect == "hashline":
            return self.patch(path, f"PUT >{number}:\n+{line}")
        return self.command("insert", path, insert_line=number, new_str=line, **more)

    def change_lines(self, path, first, old, new):
        """Lines `old`, which start at `first` and are unique, become `new`, in any dialect."""
        if self.dialect == "hashline":
            return self.replace_lines(path, first, first + len(old) - 1, "\n".join(new))
        if self.dialect != "apply_patch":
            return self.replace(path, "\n".join(old), "\n".join(new))
        rows = "".join([*(f"-{line}\n" for line in old), *(f"+{line}\n" for line in new)])
        return self.apply(f"*** Update File: {path}\n@@\n{rows}")

    def apply(self, body):
        return self.client.call("apply_patch", {"patch": f"*** Begin Patch\n{body}*** End Patch"})

    def _noted(self, path, result):
        if result.tag:
            self.tags[str(path)] = result.tag
        return result


def viewer(home, file, dialect="legacy"):
    agent = Agent(home, file.parent, dialect)
    done(agent.read(file))
    return agent


def rewrite(file, old, new):
    file.write_text(file.read_text().replace(old, new, 1))
