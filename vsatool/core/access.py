"""Who may read a file, so that what is made from it can be kept from everyone else."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

READ = stat.S_IROTH
SEARCH = stat.S_IXOTH

_GROUP_SHIFT = 3  # from the permission bits of others to those of the group
_ACL = "system.posix_acl_access"


class Audience(NamedTuple):
    """The users who surely may read something. Whoever has just read it may too, and is not counted."""

    everyone: bool = False
    user: int | None = None
    group: int | None = None


EVERYONE = Audience(everyone=True)
NOBODY_ELSE = Audience()


def common_audience(audiences: Iterable[Audience]) -> Audience:
    """The users who are in every one of some audiences."""
    limited = set(audiences) - {EVERYONE}
    if not limited:
        return EVERYONE
    user, *other_users = {audience.user for audience in limited}
    group, *other_groups = {audience.group for audience in limited}
    return Audience(user=None if other_users else user, group=None if other_groups else group)


def audience_of(file: str | bytes | int, status: os.stat_result, permission: int = READ) -> Audience:
    """The users to whom one file or folder gives a permission. With an access control list, that is the owner."""
    group_permission = permission << _GROUP_SHIFT
    if status.st_mode & group_permission != group_permission or has_acl(file):
        return Audience(user=status.st_uid)
    if status.st_mode & permission != permission:
        return Audience(user=status.st_uid, group=status.st_gid)
    return EVERYONE


def audience_of_path(path: str, output: str) -> Audience:
    """The users who can reach a file and read it. The folders above it that also hold `output` guard both alike."""
    real_path = Path(os.path.realpath(path))
    above_output = Path(os.path.realpath(output)).parents
    gates = [(str(folder), SEARCH) for folder in real_path.parents if folder not in above_output]
    gates.append((str(real_path), READ))
    try:
        return common_audience(audience_of(gate, os.stat(gate), permission) for gate, permission in gates)
    except OSError:
        return NOBODY_ELSE


def has_acl(file: str | bytes | int) -> bool:
    """Whether a file has a POSIX access control list. Python can tell only on Linux."""
    try:
        return _ACL in os.listxattr(file)
    except (AttributeError, OSError):
        return False
