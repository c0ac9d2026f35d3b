"""Which files a session may read and change."""

from ropewalk.workspace.access.policy import HostRule, Policy
from ropewalk.workspace.access.roots import Access, Location
from ropewalk.workspace.disk.paths import is_within

__all__ = ["Access", "HostRule", "Location", "Policy", "is_within"]
