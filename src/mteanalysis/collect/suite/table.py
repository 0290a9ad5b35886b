"""The suite's programs."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

from mteanalysis.collect.suite import cases, kernels, proteins
from mteanalysis.collect.suite.cases import Case
from mteanalysis.collect.toolchain import collectors_folder


class Member(NamedTuple):
    # The program and its arguments. A Path is a file of `files`, or else the case's content.
    run: tuple[str | Path, ...]
    case: Callable[[Random, int], Case]
    # Debian's packages: of sources if it has a `build`, or else to install. None for our own.
    packages: tuple[str, ...] = ()
    build: str = ""
    files: Callable[[], dict[str, bytes]] = dict


def _script(name: str) -> Callable[[], dict[str, bytes]]:
    return lambda: {name: (collectors_folder() / "suite" / name).read_bytes()}


# Its configure script is too old to know Arm, and all that it would find is the same everywhere.
_BUILD_HMMER = r"""
sed -E 's/@SQD_UINT([0-9]+)@/__UINT\1_TYPE__/' biosquid/squid.h.in >squid.h
for each in biosquid/squidconf hmmer2/src/config; do
  sed -E 's/^#undef ((SQUID|PACKAGE)_[A-Z]+).*/#define \1 ""/
    s/^#undef (DEBUGLEVEL).*/#define \1 0/
    s/^#undef (HAVE_(NTOH|HTON|STRTOU).*)/#define \1/' $each.h.in >${each##*/}.h
done
cd hmmer2/src
# Debian's newer library has these names too.
sed -i -E 's/Sample(Countvector|Dirichlet|Gamma)/Own&/' *.[ch]
$CC -O2 -w -std=gnu89 -fcommon -I../.. -I../../biosquid -o ../../hmmsearch hmmsearch.c alphabet.c \
  core_algorithms.c debug.c fast_algorithms.c histogram.c hmmio.c masks.c mathsupport.c misc.c \
  plan7.c plan9.c prior.c tophits.c trace.c $(ls ../../biosquid/*.c | grep -v _main) -lm
"""
# Without its assembly, as in SPEC's.
_BUILD_X264 = """
cd x264
AR=$($CC -print-prog-name=ar) RANLIB=true ./configure --host=$($CC -dumpmachine) --bit-depth=8 \
  --chroma-format=420 $(printf ' --disable-%s' asm opencl thread avs swscale lavf ffms gpac lsmash)
: >.depend
make -j2 x264 ARFLAGS=rcs && mv x264 ../encoder
"""
# It compiles for one architecture, wherever it runs, so that its work is the same everywhere.
_BUILD_TCC = r"""
echo "#define TCC_VERSION \"$(cat tcc/VERSION)\"" >config.h
$CC -O2 -w -I. -DTCC_TARGET_X86_64 -DCONFIG_TCC_STATIC -DCONFIG_TCC_SEMLOCK=0 tcc/tcc.c \
  -o compiler -lm
"""

MEMBERS = {
    "bzip2": Member(
        ("compressor", "-9", "-c", "-f", Path("text")),
        cases.compression,
        ("bzip2",),
        "cd bzip2; $CC -O2 -w -o ../compressor bzip2.c bzlib.c blocksort.c huffman.c crctable.c "
        "randtable.c compress.c decompress.c",
    ),
    "hmmer": Member(
        ("hmmsearch", "-T", "50", "-A", "0", Path("family.hmm"), Path("proteins.fa")),
        proteins.sequences,
        ("hmmer2", "biosquid"),
        _BUILD_HMMER,
        lambda: {"family.hmm": proteins.profile()},
    ),
    "x264": Member(
        ("encoder", "--quiet", "--muxer", "raw", "-o", "-", Path("video.y4m")),
        cases.video,
        ("x264",),
        _BUILD_X264,
    ),
    "tcc": Member(
        ("compiler", "-c", "-o", "/proc/self/fd/1", Path("steps.c")),
        cases.functions,
        ("tcc",),
        _BUILD_TCC,
    ),
    "lua": Member(
        ("lua", Path("paths.lua"), Path("graph")),
        cases.shortest_paths,
        ("lua5.4",),
        "$CC -O2 -o lua $(ls lua5.4/src/*.c | grep -v luac.c) -lm",
        _script("paths.lua"),
    ),
    "perl": Member(
        ("perl", Path("pairs.pl"), Path("text")),
        cases.word_pairs,
        ("perl",),
        "",
        _script("pairs.pl"),
    ),
    "gnugo": Member(
        (
            "/usr/games/gnugo",
            "--mode",
            "gtp",
            "--seed",
            "1",
            "--level",
            "5",
            "--gtp-input",
            Path("game"),
        ),
        cases.go_game,
        ("gnugo",),
    ),
    "xalan": Member(
        ("Xalan", Path("orders.xml"), Path("totals.xsl")),
        cases.orders,
        ("xalan",),
        "",
        _script("totals.xsl"),
    ),
    "stencil": Member(("stencil",), kernels.stencil, build="$CC -O2 stencil.c -o stencil"),
    "matrix": Member(("matrix",), kernels.matrix, build="$CC -O2 matrix.c -o matrix"),
}
