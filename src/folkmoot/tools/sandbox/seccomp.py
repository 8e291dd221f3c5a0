"""A system-call filter that keeps sandboxed code to one process, and so to one memory limit.

RLIMIT_NPROC alone would not do: the kernel ignores it for root, as whom containers often run.
"""

import errno
import platform
import struct
import sys

# The audit code, the number of clone, and the calls to refuse: fork and vfork where they exist,
# unshare, ptrace, process_vm_writev, the keyring's three, io_uring_setup, and memfd_create, shmget,
# msgget and semget, whose memory no limit counts.
_MACHINES = {
    "x86_64": (0xC000003E, 56, (57, 58, 272, 101, 311, 248, 249, 250, 425, 319, 29, 68, 64)),
    "aarch64": (0xC00000B7, 220, (97, 117, 271, 217, 218, 219, 425, 279, 194, 186, 190)),
}
_CLONE3, _CLONE_THREAD, _X32_CALLS = 435, 0x10000, 0x40000000
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_SET, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def system_call_filter() -> bytes | None:
    """The program, in classic BPF, or None on a processor whose call numbers are not here."""
    if platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return None
    architecture, clone, refused = _MACHINES[platform.machine()]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _FAIL | errno.EPERM)
    # A step is (operation, steps to skip if true, steps to skip if false, operand).
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in refused:
        steps += [(_IF_EQUAL, 0, 1, number), refuse]
    # A filter cannot read the flags of clone3. Told that there is none, libc uses clone.
    steps += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    steps += [(_IF_EQUAL, 1, 0, clone), allow]
    steps += [(_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_SET, 0, 1, _CLONE_THREAD), allow, refuse]
    return b"".join(struct.pack("=HBBI", *step) for step in steps)
