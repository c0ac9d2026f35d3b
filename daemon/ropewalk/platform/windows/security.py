"""Keeping the daemon's folder and pipe to its user."""

import os
from functools import cache
from typing import Any

import win32api
import win32security as security

from ropewalk.platform.windows.errors import as_os_error


def only_for_user(*, inherited: bool = False) -> Any:
    """A security descriptor that gives this user all rights, and nobody else any."""
    user, flags = _own_ids()[0], "OICI" if inherited else ""
    return security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"O:{user}D:P(A;{flags};FA;;;{user})", security.SDDL_REVISION_1
    )


def is_own(descriptor: Any) -> bool:
    """Whether a security descriptor's owner is this user."""
    owner = descriptor.GetSecurityDescriptorOwner()
    return not owner or security.ConvertSidToStringSid(owner) in _own_ids()


def make_private_folder(folder: str) -> None:
    """Makes a folder, or closes one that exists, so that no other user may enter it."""
    os.makedirs(folder, exist_ok=True)
    with as_os_error(folder):
        if not is_own(security.GetFileSecurity(folder, security.OWNER_SECURITY_INFORMATION)):
            raise PermissionError(
                f"{folder} belongs to another user. Set ROPEWALK_HOME to your own."
            )
        # An elevated process makes folders that belong to Administrators, so the owner is set too.
        parts = security.OWNER_SECURITY_INFORMATION | security.DACL_SECURITY_INFORMATION
        security.SetFileSecurity(folder, parts, only_for_user(inherited=True))


@cache
def _own_ids() -> tuple[str, str]:
    """The user's SID, and that of the owner which this process gives to what it makes."""
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user: Any = security.GetTokenInformation(token, security.TokenUser)
    owner: Any = security.GetTokenInformation(token, security.TokenOwner)
    return security.ConvertSidToStringSid(user[0]), security.ConvertSidToStringSid(owner)
