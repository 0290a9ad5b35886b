"""Arguments that a careless shell would change, and a program that checks them."""

import json
from pathlib import Path

from support.tools import run

AWKWARD = ["two words", "it's", '"quoted"', "$HOME", "`id`", "naïve 核", "", "*", "a\nb", "--runs"]
CHECK_WORDS = r"""
#include <string.h>
int main(int count, char **words) {
    const char *expected[] = {%s};
    for (int at = 1; at < count; at++) if (strcmp(words[at], expected[at - 1])) return 1;
    return count - 1 != sizeof expected / sizeof *expected;
}""" % ", ".join(json.dumps(word, ensure_ascii=False) for word in AWKWARD)  # noqa: UP031


def argument_checker(compiler):
    Path("a.c").write_text(CHECK_WORDS)
    run(*compiler, "-static", "a.c", cwd=".")
    return "./a.out"
