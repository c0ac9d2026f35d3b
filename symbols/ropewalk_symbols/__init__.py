"""Declarations, blocks and syntax checks of a snapshot. Nothing here opens a user's file."""

from ropewalk_symbols.source import Source, start_worker
from ropewalk_symbols.values import (
    BlockExtent,
    Declaration,
    Needs,
    Replacement,
    SymbolError,
    SyntaxProblem,
    SyntaxReport,
)

__all__ = [
    "BlockExtent",
    "Declaration",
    "Needs",
    "Replacement",
    "Source",
    "SymbolError",
    "SyntaxProblem",
    "SyntaxReport",
    "start_worker",
]
