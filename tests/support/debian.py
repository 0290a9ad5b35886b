"""Real programs from Debian: their sources, and their arm64 builds. Both are kept between runs."""

import shutil
import tempfile
from pathlib import Path

from mteanalysis.collect.guest.debian import Archive, unpack
from mteanalysis.collect.suite.sources import source_folder
from mteanalysis.collect.toolchain import cache_folder

from support.tools import require_tool


def _kept(name, make):
    folder = cache_folder() / "debian" / name
    if not folder.exists():
        require_tool("apt-get", "a Debian system")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            made = make(Path(scratch))
            if not folder.exists():
                made.rename(folder)
    return folder


def source_of(package, into):
    require_tool("apt-get", "a Debian system")
    return shutil.copytree(source_folder([package]) / package, into)


def arm_root(*packages):
    def fetch(scratch):
        files = Archive(scratch / "apt").fetch_with_dependencies(packages)
        unpack(files, scratch / "root")
        return scratch / "root"

    return _kept("+".join(packages), fetch)
