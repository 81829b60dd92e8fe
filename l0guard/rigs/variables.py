"""The environment variables that put a command, and its children, on a rig."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .. import _files
from ..launch.environment import prepend
from ..launch.linker import cancel_redirect, redirect, use_cpp_runtime
from .libraries import name_for_loader
from .rig import Rig

MAX_DEVICES = 64
MAX_SUB_DEVICES = 4
KERNELS = ("run", "skip")


def lead_to(rig: Rig, environment: dict[str, str]) -> None:
    """However a child then looks for a loader, it finds the rig's, or on Windows at least the rig's driver."""
    if rig.has_journal:
        # A real loader that is found first, as one in System32 or one under another name is, must not take a real GPU.
        environment["ZE_ENABLE_ALT_DRIVERS"] = name_for_loader(rig.mock_driver)
    if _files.WINDOWS:
        # `searched_first` takes the current folder out of the search for DLLs, where it came just before the PATH.
        prepend(environment, "PATH", rig.loader.parent, rig.mocks.parent, os.curdir)
        # SYCL's static loader ignores the PATH. Beside the system's loader this one would be a second, and a tracer
        # that had found the other would see no call.
        if not Path(os.environ["SYSTEMROOT"], "System32", _files.LOADER_NAME).exists():
            environment["ZEL_LIBRARY_PATH"] = name_for_loader(rig.loader.parent)
        return
    for library in (rig.loader, *rig.loader.parent.glob("libze_*_layer.so.1")):
        redirect(environment, "libze_loader" if library == rig.loader else library.name.partition(".")[0], library)
    # A program may clear that variable, or open the driver by itself. A command around this one may be on the mock.
    cancel_redirect(environment, "libze_intel_gpu")
    if rig.has_journal:
        redirect(environment, "libze_intel_gpu", rig.mock_driver)


@contextmanager
def searched_first(rig: Rig) -> Iterator[None]:
    """On Windows, a child that is started meanwhile searches the loader's folder before the system's, where a real
    loader may be. Its own children inherit that."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetDllDirectoryW(str(rig.loader.parent))
    try:
        yield
    finally:
        if sys.platform == "win32":
            ctypes.windll.kernel32.SetDllDirectoryW(None)


def kernel_variables(kernels: str | None) -> dict[str, str]:
    """What has the mock driver run kernels or skip them. With None it runs them."""
    if kernels is not None and kernels not in KERNELS:
        raise ValueError(f"kernels must be 'run' or 'skip', not {kernels!r}")
    return {"L0GUARD_MOCK_KERNELS": kernels} if kernels else {}


def driver_variables(
    *, lenient: bool = False, devices: int | None = None, sub_devices: int | None = None
) -> dict[str, str]:
    """What has the mock driver carry out the bad calls that Intel's does, have that many devices, and split each."""
    variables = {"L0GUARD_MOCK_LENIENT": "1"} if lenient else {}
    if devices is not None:
        if not 1 <= devices <= MAX_DEVICES:
            raise ValueError(f"the number of devices must be from 1 to {MAX_DEVICES}, not {devices}")
        variables["L0GUARD_MOCK_DEVICES"] = str(devices)
    if sub_devices is not None:
        if not 0 <= sub_devices <= MAX_SUB_DEVICES:
            raise ValueError(f"the number of sub-devices must be from 0 to {MAX_SUB_DEVICES}, not {sub_devices}")
        variables["L0GUARD_MOCK_SUB_DEVICES"] = str(sub_devices)
    return variables


def command_environment(rig: Rig, base: Mapping[str, str]) -> dict[str, str]:
    """`base`, with what puts a command on the rig added."""
    environment = {**base, **rig.driver_variables}
    lead_to(rig, environment)
    for runtime in rig.own_cpp_runtime:
        use_cpp_runtime(environment, runtime)
    return environment
