"""C and C++ bury a name inside its type, deeper than a query can follow."""

from tree_sitter import Node

_SEE_THROUGH = {"parenthesized_declarator", "reference_declarator", "attributed_declarator"}
DECLARATORS = frozenset(_SEE_THROUGH) | {
    "array_declarator",
    "destructor_name",
    "function_declarator",
    "init_declarator",
    "operator_cast",
    "operator_name",
    "pointer_declarator",
    "qualified_identifier",
    "template_function",
}


def unwrap(node: Node) -> tuple[Node, list[Node], bool]:
    """A declarator's name, the scopes written before it, and whether it names a function."""
    scopes: list[Node] = []
    is_function = False
    while True:
        kind = node.type
        if kind == "operator_cast":
            return node, scopes, True
        if kind in ("function_declarator", "pointer_declarator", "array_declarator"):
            is_function = kind == "function_declarator"
        if scope := node.child_by_field_name("scope"):
            scopes.append(scope.child_by_field_name("name") or scope)
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        if inner is None and kind in _SEE_THROUGH:
            inner = next((c for c in node.named_children if c.type != "ms_call_modifier"), None)
        if inner is None:
            return node, scopes, is_function
        node = inner
