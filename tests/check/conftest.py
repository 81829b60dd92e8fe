import shutil

import pytest
from support import run_tool

HEADERS = "dlfcn.h pthread.h setjmp.h signal.h stdio.h stdlib.h sys/mman.h sys/resource.h sys/wait.h time.h unistd.h"


@pytest.fixture
def build(need, tmp_path):
    need(shutil.which("c++") and shutil.which("addr2line"), "there is no compiler")

    def build(source, *options, name="program"):
        path = tmp_path / f"{name}.cpp"
        path.write_text("".join(f"#include <{each}>\n" for each in HEADERS.split()) + "#line 1\n" + source)
        shared = ["-shared", "-fPIC"] * (".so" in name)
        run_tool("c++", "-g", "-w", "-pthread", *shared, path, "-o", tmp_path / name, *options, "-ldl")
        return tmp_path / name

    return build
