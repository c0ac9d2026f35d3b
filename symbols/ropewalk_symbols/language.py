"""What a language's folder in `languages/` fills in. The rest of the package reads only this.

Patterns are regular expressions, matched against bytes. Node types are those of the language's
tree-sitter grammar.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tree_sitter import Node

from ropewalk_symbols.values import Declaration, Fault

NEVER = "(?!)"  # a pattern that matches nothing


@dataclass(frozen=True, eq=False)
class Lexicon:
    """How comments, literals and decorators are written. `lexical/patterns.py` has usual parts."""

    starts: str  # every character with which a comment or a literal can start
    comment: str = ""
    nested_comment: bool = False  # `/* /* */ */` is one comment
    literal: str = ""  # strings and characters
    template: str = ""  # the quote of a string that holds `${code}`
    formatted: str = NEVER  # ends at the quote of a string that holds `{code}`
    regex: bool = False  # it has /literals/, told from division by what stands before them
    directives: bool = False  # it has the C preprocessor's `#if` lines
    decorator: str = NEVER  # a decorator's start; brackets that follow at once belong to it
    pragma: str = NEVER  # the start of a comment that acts as a decorator
    file_comment: str = NEVER  # the start of a comment about the file, not about what follows
    bound_comment: str = NEVER  # the start of a doc comment that reaches over blank lines


@dataclass(frozen=True, eq=False)
class ScannerRules:
    """How the scanner finds declarations without a grammar.

    The patterns see code in which comments are spaces and literals are runs of `"`.
    """

    # Each is a kind and a pattern for the start of a statement, in which `NAME` stands for the
    # name. The first that matches wins. An empty kind means that the statement declares nothing.
    headers: tuple[tuple[str, str], ...]
    member_headers: tuple[tuple[str, str], ...] = ()  # tried first, directly inside a type
    modifiers: str = NEVER  # words that may stand before a header

    # Where a statement ends.
    terminated: bool = False  # at `;` or `}`; otherwise at the end of a line
    braces: bool = True  # bodies are in braces; otherwise they are indented
    open_ended: str = NEVER  # found in a header whose `}` does not end the statement
    continues_after: str = NEVER  # the end of a line that the next line continues
    continues_before: str = NEVER  # the start of a line that continues the previous one
    never_continues: str = NEVER  # the start of a line that begins a statement, whatever is above
    definition: str = NEVER  # the start of a line that surely ends a broken, indented body
    ignored: str = NEVER  # stands between statements without ending in a `;`

    # Which bodies are searched for further declarations, besides those of types and namespaces.
    opaque_kinds: frozenset[str] = frozenset({"enum"})  # types whose bodies are not
    container_kinds: frozenset[str] = frozenset()  # other kinds whose bodies are
    containers: str = NEVER  # the start of a nameless block of declarations
    nested_keyword: str = ""  # any brackets that hold this word

    # Declarations in the manner of C, which begin with a type rather than a keyword.
    typed: bool = False
    prototypes: bool = False  # a function without a body is only an announcement of it
    names_after_body: bool = False  # `struct a { } b;` also declares `b`
    type_parameters: str = NEVER  # a prefix in which `=` assigns nothing

    # Several names in one statement: `a = 1, b = 2`; `a, b = 1, 2`; or `a = b = 1`.
    several_names: Literal["items", "before_value", "chained"] = "items"
    lists_names: str = NEVER  # the start of a function or type statement that can have items
    groups: tuple[tuple[str, str], ...] = ()  # for a header of kind `group`: keyword, items' kind


@dataclass(frozen=True, eq=False)
class Language:
    """One language. Only the first three fields are required."""

    name: str
    files: str  # suffixes, whole names, and globs with `*`, separated by spaces
    lexicon: Lexicon
    grammar: str = ""  # the wheel's module, and after a colon its function if not `language`
    queries: tuple[Path, ...] = ()  # `declarations/query.py` describes their captures
    scanner: ScannerRules | None = None  # for text that does not parse, or without a grammar
    # For a file that holds code in another language: that language, and the text with spaces for
    # everything but the code.
    embedded: Callable[[bytes], tuple[Language, bytes]] | None = None

    # For names that are no identifiers, and may hold dots themselves.
    separator: str = "."  # between the parts of a qualified name
    # Whether a selector, exactly as it was written, means a qualified name.
    selects: Callable[[str, str], bool] | None = None

    # What the grammar's node types mean.
    lists: frozenset[str] = frozenset()  # any of their children can be left out, and it parses
    bare: frozenset[str] = frozenset()  # other runs of items or text, which are no block
    wrappers: frozenset[str] = frozenset()  # they add modifiers to the declaration in them
    decorators: frozenset[str] = frozenset()
    modifier_lists: frozenset[str] = frozenset()  # they hold a declaration's decorators
    # Whether a wrapper holds several declarations with no commas between them.
    is_group: Callable[[Node], bool] | None = None
    # From a `@declarator` capture: the name, the scopes before it, and whether it is a function.
    unwrap_declarator: Callable[[Node], tuple[Node, list[Node], bool]] | None = None
    declarators: frozenset[str] = frozenset()  # what a name can stand in, inside that capture
    # For a `@call` capture: each kind that it can declare, and a pattern for the call's start.
    declaring_calls: tuple[tuple[str, str], ...] = ()
    section_end: Callable[[Node], int] | None = None  # where a `@section` capture's text ends

    # Replacing and deleting.
    semicolons: bool = False  # a `;` after a declaration is part of it
    types_follow_names: bool = False  # `a int`, so two words need not be a type and a name
    opens_body: str = ""  # where indentation is syntax: a line's end that needs a deeper line
    definition_gap: int = 1  # the blank lines around a function or class at top level
    flush_item: str = NEVER  # the start of a line that needs no deeper indentation even then
    docstring: str = NEVER  # found in a declaration that has one
    # The start of a declaration whose body is further declarations. New text for it must begin
    # with a declaration, and with one that starts likewise unless the name stays.
    heading: str = NEVER
    imports: str = NEVER  # the start of a statement that can stand in for a declaration
    # Notes on a deletion. It raises SymbolError if that would change other declarations.
    check_deletion: Callable[[bytes, Declaration], list[str]] | None = None

    # Moving to another file.
    package: str = NEVER  # from a line's start: the clause that the files of a folder share
    # An import, in masked text. The group that matches, if any, is the list of what it binds.
    import_statement: str = NEVER
    # In text without comments: group 1 starts the closing lines, which a declaration goes above.
    epilogue: str = NEVER
    is_one_value: bool = False  # so nothing can be added at the end
    members_need_type: bool = False  # a method or a field cannot stand at top level
    tags: tuple[bytes, bytes] | None = None  # code is only what stands between these

    # The syntax check.
    check: Literal["grammar", "brackets", "none"] = "grammar"
    # A better judge than the grammar. It gets a text, and whether that is a whole file, and
    # returns None to leave the verdict to the grammar.
    compiler: Callable[[bytes, bool], list[Fault] | None] | None = None
    exact_brackets: bool = False  # valid code has balanced brackets, as the lexicon reads it
    frames: tuple[str, ...] = ()  # texts in which a fragment, put at `…`, can be parsed alone

    # Working around the grammar's faults.
    gaps: str = ""  # valid code that it rejects: errors on or beside such lines are not reported
    macros: str = ""  # as `gaps`, for a preprocessor, which also misleads it without any error
    # Each is a pattern, and plain text that the parser sees in place of group 1.
    rewrites_on_error: tuple[tuple[str, str], ...] = ()  # tried if the text does not parse
    rewrites: tuple[tuple[str, str], ...] = ()  # always made
    # For a grammar with too many gaps to list: a text of the same length that it parses instead.
    simplified: Callable[[bytes], bytes] | None = None
    # Text that only the parser sees, and the offset at which each piece is inserted.
    padding: Callable[[bytes], list[tuple[int, bytes]]] | None = None
    misparsed: str = ""  # the start of a declaration whose end it gets wrong without an error
    too_deep: str = ""  # nesting that corrupts its state, so that no tree could be trusted


def node_types(names: str) -> frozenset[str]:
    """The set of some names that are separated by spaces."""
    return frozenset(names.split())
