"""The commands that SPEC is given as CC, CXX and FC."""

import shutil
import subprocess
import sys
from functools import cache

from mteanalysis.collect.cc.steps import for_cxx
from mteanalysis.collect.toolchain import compiler, host_arch

# As a build's variant: the compiler alone, and so the C library's allocator.
PLAIN = "plain"

# libgfortran names these weakly, and calls them all once any is linked, as our allocator's are.
# In a static program it would call the rest at address 0.
_THREAD_FUNCTIONS = (
    "cond_broadcast", "cond_destroy", "cond_init", "cond_wait", "create", "getspecific", "join",
    "key_create", "key_delete", "mutex_destroy", "mutex_init", "mutex_lock", "mutex_trylock",
    "mutex_unlock", "self", "setspecific",
)  # fmt: skip


def fortran_compiler(arch: str) -> str | None:
    names = [f"{arch}-linux-gnu-gfortran", *["gfortran"] * (arch == host_arch())]
    return next(filter(shutil.which, names), None)


def compiler_commands(variant: str, arch: str) -> dict[str, tuple[list[str], list[str]]]:
    """The words before and after SPEC's own. Programs are static, so a device needs no library."""
    commands = {"CC": (compiler(arch), ["-static"]), "CXX": (for_cxx(compiler(arch)), ["-static"])}
    if fortran := fortran_compiler(arch):
        # `mte cc` knows gcc, which compiles Fortran too but does not link its libraries.
        libraries = ["-lgfortran", *["-lquadmath"] * (arch == "x86_64"), "-lm"]
        wanted = [f"-Wl,-u,pthread_{name}" for name in _THREAD_FUNCTIONS]
        commands["FC"] = ([fortran.replace("gfortran", "gcc")], ["-static", *wanted, *libraries])
    if variant == PLAIN:
        return commands
    wrapper = [sys.executable, "-P", "-m", "mteanalysis", "cc", "--variant", variant]
    return {
        name: ([*wrapper, "--arch", arch, "--", *before], after)
        for name, (before, after) in commands.items()
    }


def compiler_version(arch: str) -> str:
    return _first_line(compiler(arch)[0])


@cache
def _first_line(program: str) -> str:
    printed = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return printed.partition("\n")[0]
