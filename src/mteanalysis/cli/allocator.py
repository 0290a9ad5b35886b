from typing import Annotated

import typer

from mteanalysis.data.variants import POLICIES

EPILOG = (
    f"MTE_POLICY is default, {', '.join(POLICIES)}. MTE_TAGS is sync (the default), async, asymm, "
    "unchecked, unused, hakc or off."
)


def allocator(
    arch: Annotated[
        str | None, typer.Option(help="aarch64 or x86_64. The default is this machine's.")
    ] = None,
) -> None:
    """Build the tagging allocator as a library for LD_PRELOAD, and print its path."""
    from mteanalysis.collect.allocator import preloadable
    from mteanalysis.collect.toolchain import host_arch

    print(preloadable(arch or host_arch()))
