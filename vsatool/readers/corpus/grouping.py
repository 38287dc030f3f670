"""Where a run of small files or messages is cut."""

from xxhash import xxh3_64_intdigest


def ends_a_group(name: bytes, cost: int, group_cost: int, usual_cost: int) -> bool:
    """Decided by the last file's name, so that a new or deleted file moves no boundary but its own group's."""
    if group_cost < usual_cost // 2:
        return False
    chance = 2 * cost / usual_cost
    return group_cost >= 2 * usual_cost or xxh3_64_intdigest(name) < chance * 2**64
