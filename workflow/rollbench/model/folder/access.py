"""Results hold some of the table's cells, so nobody may read them who could not read the table."""

import os
import stat
from pathlib import Path

ANYONE, GROUP, OWNER = 0o777, 0o770, 0o700


def widest_mode(table: Path, folder: Path) -> int:
    """For new files in `folder`."""
    if not (table.is_file() or table.is_dir()):  # a pipe
        return ANYONE
    table, folder = table.resolve(), folder.resolve()
    # A folder that holds both guards both.
    gates = [(table.stat(), stat.S_IROTH)]
    gates += [(above.stat(), stat.S_IXOTH) for above in table.parents if not folder.is_relative_to(above)]
    shut = [(gate, bit) for gate, bit in gates if not gate.st_mode & bit]
    if not shut:
        return ANYONE
    lends_group = folder.exists() and folder.stat().st_mode & stat.S_ISGID
    group_of_new_files = folder.stat().st_gid if lends_group else os.getegid()
    is_open_to_group = all(
        gate.st_mode & bit << 3 and gate.st_gid == group_of_new_files for gate, bit in shut
    )
    return GROUP if is_open_to_group else OWNER
