"""Each dialect is a set of schemas and a translation of arguments. None of them sees a file.

To add one, write a module of its name that defines `DIALECT`, and list the name below. This file
imports nothing, so that the command line can read the names without loading the dialects.
"""

DIALECT_NAMES = (
    "edit_file",
    "legacy",
    "hashline",
    "exact",
    "apply_patch",
)
DEFAULT_DIALECT = "edit_file"
# Words the refusals that a person reads, so it must be one that asks for no revision or tag.
PERSON_DIALECT = "exact"
# The tools that are offered beside a host's own, in every host.
BESIDE_HOSTS = ("replace", "rename", "references", "move", "delete")
