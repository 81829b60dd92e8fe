"""What `l0guard protect` keeps alive, by itself and with --keep, and what it leaves alone."""

import os
import sys
from importlib.util import find_spec

import pytest
from libraries import LEVEL_ZERO, NO_MOCK, OPENCL, OPENER, Folder
from support import cli, linux_only, run_tool

pytestmark = linux_only


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_each_part_of_the_stack_is_known_by_its_exports(folder):
    signs = [
        *(LEVEL_ZERO, "zesGetGlobalProcAddrTable", "__sycl_register_lib", "compileSYCL", "urLoaderInit"),
        *("urGetPlatformProcAddrTable", "piPluginInit", "umfPoolCreate", OPENCL, "clIcdGetPlatformIDsKHR"),
    ]
    parts = [folder.library(f"libpart{number}.so", sign) for number, sign in enumerate(signs)]
    named = [folder.library(name, "zeInit") for name in ("libsycl.so.8", "libOpenCL.so.1", "libumf.so.0")]
    assert folder.ended(*parts, *named) == {each.name for each in named}
    assert folder.ended(*(word for part in parts for word in (part, "-"))) == set()


@pytest.mark.parametrize(
    ("name", "exports", "wraps"),
    [
        ("libze_loader.so.1", LEVEL_ZERO, LEVEL_ZERO),
        ("libze_loader.so.1", LEVEL_ZERO, "zeInit zeGetGlobalProcAddrTable"),
        ("libOpenCL.so.1", OPENCL, OPENCL),
        ("libur_loader.so.0", "urLoaderInit", "urLoaderInit"),
        ("libsycl.so.8", "__sycl_register_lib", "__sycl_register_lib"),
    ],
)
@pytest.mark.slow
def test_a_tracer_that_wraps_a_runtime_ends_as_ever(folder, name, exports, wraps):
    runtime, tracer = folder.library(name, exports), folder.library("libtracer.so", wraps)
    assert folder.ended(preloaded=[tracer]) == {tracer.name}
    assert folder.ended(runtime, preloaded=[tracer]) == {tracer.name}
    assert folder.ended(linked=[tracer, runtime]) == {tracer.name}
    assert folder.ended(tracer, runtime) == {tracer.name}
    if name != "libOpenCL.so.1":  # where it is a driver's double
        assert folder.ended(runtime, tracer) == {tracer.name}
    assert folder.ended(preloaded=[runtime]) == set()
    linking = folder.library("liblinking.so", wraps, f"-l:{name}")
    assert folder.ended(runtime, linking, "-") == {linking.name}
    if wraps == exports:
        in_its_place = folder.library("libsubstitute.so", wraps, soname=name)
        assert folder.ended(runtime, preloaded=[in_its_place]) == {in_its_place.name}


def test_a_tracer_with_a_name_like_the_runtimes(folder):
    runtime = folder.library("libOpenCL.so.1", OPENCL)
    longer, shorter = (folder.library(name, OPENCL) for name in ("libOpenCL-trace.so", "libOpenCL.so"))
    assert folder.ended(linked=[longer, runtime]) == {longer.name}
    assert folder.ended(runtime, preloaded=[shorter]) == {shorter.name}


@pytest.mark.parametrize("options", [[], ["-fno-pie", "-no-pie"]], ids=str)
def test_cpp_streams_are_flushed_though_a_kept_library_has_a_share_in_them(folder, options):
    # What <iostream> has before GCC 13.
    start = "#include <iostream>\nstatic std::ios_base::Init share;\n"
    (folder.path / "runtime.cpp").write_text(start + 'extern "C" void urLoaderInit() {}')
    run_tool("c++", "-shared", "-fPIC", "runtime.cpp", "-o", "runtime.so", cwd=folder.path)
    (folder.path / "main.cpp").write_text(start + 'int main() { std::ios::sync_with_stdio(0); std::cout << "result"; }')
    run_tool("c++", *options, "main.cpp", "-Wl,--no-as-needed", folder.path / "runtime.so", cwd=folder.path)
    assert cli("protect", "--", folder.path / "a.out")[:3] == (0, "result", "")


def test_registering_a_handler_leaves_dlerror_alone(folder):
    source = """#include <dlfcn.h>
    #include <stdlib.h>
    extern void *__dso_handle;
    int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
    int main(void) {
      dlopen("/no/such/library", 1);
      __cxa_thread_atexit_impl(free, 0, &__dso_handle), at_quick_exit(abort);
      return !dlerror();
    }"""
    assert cli("protect", "--", folder.build("program", source))[:3] == (0, "", "")


def test_two_opencl_loaders_and_a_driver_between_them(folder):
    names = ("libOpenCL-1a2b3c.so.1", "libvendor.so", "libOpenCL.so.1")
    assert folder.ended(*(folder.library(name, OPENCL) for name in names)) == set()


def opens(library, flags="RTLD_NOW"):
    return f'__attribute__((constructor)) static void use(void) {{ dlopen("{library}", {flags}); }}'


def test_what_a_kept_library_links_or_opens_lasts_as_long(folder):
    inner, other = folder.library("libinner.so"), folder.library("libother.so")
    linked, opened = folder.library("liblinked.so", "", "-l:libinner.so"), folder.library("libopened.so")
    sycl = folder.library("libsycl.so.8", "__sycl_register_lib", "-l:liblinked.so", more=opens(opened))
    assert folder.ended(inner, linked, sycl, opened, other) == {other.name}


def test_a_library_that_is_opened_with_deep_binding(folder):
    compiler = folder.library("libcompiler.so")
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable", more=opens(compiler, "1 | RTLD_DEEPBIND"))
    plugin = folder.library("libplugin.so")
    user = folder.library("libuser.so", more=opens(driver, "1 | RTLD_DEEPBIND"))
    other = folder.library("libother.so", more=opens(plugin, "1 | RTLD_DEEPBIND"))
    assert folder.ended(user, other, compiler) == {user.name, other.name, plugin.name}


def test_dlopen_still_searches_its_callers_path(folder):
    (folder.path / "own").mkdir()
    folder.library("own/libplugin.so", soname="libplugin.so")
    user = folder.library("libuser.so", "", "-Wl,-rpath,$ORIGIN/own", more=opens("libplugin.so"))
    assert folder.ended(user) == {user.name, "own/libplugin.so"}


CALLS_BACK = """static void (*callback)(void);
void zelRegisterTeardownCallback(void (*given)(void)) { callback = given; }
__attribute__((destructor)) static void tell(void) { callback(); }"""


@pytest.mark.parametrize("was_pinned", [False, True])
@pytest.mark.parametrize("ends", ["atexit(forget);", ""], ids=["by a handler", "by a finaliser"])
def test_a_tracer_that_has_closed_the_loader_is_called_back_before_it_ends(folder, ends, was_pinned):
    loader = folder.library("libze_loader.so.1", LEVEL_ZERO, more=CALLS_BACK)
    awaits = f"""static const char *profile = "saved";
    static void save(void) {{ puts(profile); }}
    __attribute__((destructor)) static void forget(void) {{ profile = "lost"; }}
    __attribute__((constructor)) static void await(void) {{
      void *loader = dlopen("{loader}", RTLD_NOW);
      ((void (*)(void (*)(void)))dlsym(loader, "zelRegisterTeardownCallback"))(save);
      dlclose(dlopen("{loader}", RTLD_NOW)), dlclose(loader), puts("returned");
      {ends}
    }}"""
    tracer = folder.build("libtracer.so", "#include <dlfcn.h>\n#include <stdio.h>\n" + awaits, "-shared", "-fPIC")
    output = [line.split()[-1] for line in folder.output(*[loader, "-"] * was_pinned, tracer) if line != "closed"]
    assert sorted(output) == ["destructor", "handler", "over", "returned", "saved"]
    assert was_pinned or output[-2:] == ["returned", "over"]


@pytest.mark.parametrize("loader_is_first", [False, True])
def test_a_tracer_that_awaits_the_loaders_teardown_and_is_closed_with_it(folder, loader_is_first):
    loader = folder.library("libze_loader.so.1", LEVEL_ZERO, more=CALLS_BACK)
    closes = f'void *loader = dlopen("{loader}", RTLD_NOW); dlclose(loader), dlclose(loader);' * loader_is_first
    awaits = f"""void zelRegisterTeardownCallback(void (*)(void));
    static void save(void) {{ puts("saved"); }}
    __attribute__((constructor)) static void await(void) {{ zelRegisterTeardownCallback(save); {closes} }}"""
    tracer = folder.library("libtracer.so", "", f"-l:{loader.name}", more=awaits)
    assert folder.output(*[loader] * loader_is_first, tracer, "-").count("saved") == 1


def test_a_forked_child_does_not_end_what_its_parent_has_closed(folder):
    folder.library("libhelper.so")
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable", "-l:libhelper.so")
    forks = f"""int fork(void), wait(int *);
    int main(void) {{ setbuf(stdout, 0), dlclose(dlopen("{driver}", RTLD_NOW)); if (fork()) wait(0); return 0; }}"""
    ending = cli("protect", "--", folder.build("forker", "#include <dlfcn.h>\n#include <stdio.h>\n" + forks))
    expected = [f"lib{name}.so {part}" for name in ("driver", "helper") for part in ("destructor", "handler")]
    assert sorted(ending.stdout.splitlines()) == expected


def test_a_daemon_ends_what_its_parent_has_closed(folder):
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable")
    source = f'#include <dlfcn.h>\nint main(void) {{ return dlclose(dlopen("{driver}", RTLD_NOW)) || daemon(1, 1); }}'
    ending = cli("protect", "--", "sh", "-c", '"$0" | cat', folder.build("daemon", source))
    assert sorted(ending.stdout.splitlines()) == ["libdriver.so destructor", "libdriver.so handler"]


def test_two_real_loaders(folder):
    real = 'const char *variable = "ZE_ENABLE_ALT_DRIVERS";'
    first, second = (folder.library(name, LEVEL_ZERO, soname="libze_loader.so.1", more=real) for name in "ab")
    assert folder.ended(first, second) == set()
    assert folder.ended(second, preloaded=[first]) == set()
    stand_in = folder.library("c", LEVEL_ZERO, soname="libze_loader.so.1", more=opens(second))
    assert folder.ended(stand_in) == {stand_in.name}


def test_a_driver_that_is_there_before_any_loader(folder):
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable zeGetDriverProcAddrTable zeInit")
    loader = folder.library("libze_loader.so.1", LEVEL_ZERO)
    assert folder.ended(driver, loader) == set()
    assert folder.ended(loader, linked=[driver]) == set()


def test_a_library_that_is_unloaded_behind_its_back_still_stops_its_threads(folder):
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable")
    unseen = f"""__attribute__((constructor)) static void use(void) {{
      int (*close_unseen)(void *) = dlsym(dlopen("libdl.so.2", 1), "dlclose");
      close_unseen(dlopen("{driver}", 1));
    }}"""
    assert driver.name in folder.ended(folder.library("libuser.so", more=unseen))


def test_a_finaliser_that_closes_a_library_starts_no_constructor_again(folder):
    begins = '__attribute__((constructor)) static void greet(void) { puts("begun"); }'
    folder.library("libumf.so.1", "umfInit", more=begins)
    adapter = folder.library("libadapter.so", "urGetPlatformProcAddrTable", "-l:libumf.so.1")
    closes = f'__attribute__((destructor)) static void close(void) {{ dlclose(dlopen("{adapter}", 1)); }}'
    assert folder.output(adapter, folder.library("libcloser.so", more=closes)).count("begun") == 1


@pytest.mark.parametrize(
    ("name", "matches"),
    [
        *[(name, True) for name in ("libccl.so.1.0", "libccl.so.1", "libccl.so", "*ccl.so", "libc?l*", "*")],
        *[(name, True) for name in ("FOLDER/libccl.so.1.0", "FOLDER/./libccl.so.1.0", "FOLDER/*", "libx.so:libccl.so")],
        *[(name, False) for name in ("ccl", "libccl.so.2", "libccl_x.so", "/elsewhere/libccl.so.1.0")],
    ],
)
def test_names(folder, name, matches):
    library = folder.library("libccl.so.1.0", soname="libccl.so.1")
    variables = {"L0GUARD_PROTECT_KEEP": name.replace("FOLDER", str(folder.path)), "L0GUARD_PROTECT_VERBOSE": "0"}
    assert folder.ended(library, "-", **variables) == (set() if matches else {library.name})


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_name_that_no_process_matched_is_reported_once(folder, shell, tmp_path_factory):
    command = [shell, "-c", '"$0" "$1"; ls / >/dev/null; "$0"; exit 7', folder.build("opener", OPENER)]
    temporary = tmp_path_factory.mktemp("tokens")
    options = ["--keep", "libccl.so", "--keep", "libabsent*"]
    ending = cli("protect", *options, "--", *command, folder.library("libccl.so"), TMPDIR=str(temporary))
    assert (ending.code, ending.stderr) == (
        7,
        "l0guard protect: --keep libabsent* matched no library that was loaded before the exit\n",
    )
    assert os.listdir(temporary) == []


def test_verbose(folder):
    loader, tracer = folder.library("libze_loader.so.1", LEVEL_ZERO), folder.library("libtracer.so", LEVEL_ZERO)
    command = [folder.build("opener", OPENER), tracer, loader, folder.library("libccl.so"), folder.library("libx.so")]
    ending = cli("protect", "--verbose", "--keep", "./libccl.so", "--", *command, folder=folder.path, **NO_MOCK)
    assert ending.stderr.splitlines() == [
        f"l0guard protect: left {tracer} alone (a tracer, though it looks like Level Zero's loader)",
        f"l0guard protect: kept {loader} alive (Level Zero's loader)",
        f"l0guard protect: kept {folder.path}/libccl.so alive (named by --keep)",
    ]
    assert cli("protect", "--verbose", "--", "true").stderr == "l0guard protect: kept nothing alive in true\n"


@pytest.mark.parametrize("names", [[""], ["a:b"], [f"lib{number}.so" for number in range(65)]])
def test_bad_names(names):
    ending = cli("protect", *(f"--keep={name}" for name in names), "--", "true")
    assert (ending.code, ending.stderr.count("\n")) == (2, 1)


FORKER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static sem_t inside;
static int stay(void) { sem_post(&inside); for (;;) pause(); }
static void *walk(void *unused) { dl_iterate_phdr((void *)stay, 0); }
int main(int count, char **words) {
  pthread_t thread;
  int status;
  dlopen(words[1], RTLD_LAZY);
  sem_init(&inside, 0, 0);
  pthread_create(&thread, 0, walk, 0);
  sem_wait(&inside);
  if (!fork()) alarm(20), dlclose(dlopen(words[1], RTLD_LAZY)), atexit((void *)getpid), exit(0);
  wait(&status);
  return status != 0;
}
"""


@pytest.mark.parametrize("options", [[], ["--keep", "libdriver.so", "--rescue", "60"]], ids=str)
def test_a_child_exits_though_its_parent_was_walking_the_list_of_libraries(folder, options):
    driver = folder.library("libdriver.so", "zeGetGlobalProcAddrTable")
    assert cli("protect", *options, "--", folder.build("forker", FORKER), driver)[:3] == (
        0,
        "libdriver.so handler\nlibdriver.so destructor\n" * 2,
        "",
    )


def test_pyopencl(need):
    need(find_spec("pyopencl"), "pyopencl is not installed")
    script = """
import numpy, pyopencl as cl
pocl = next(each for each in cl.get_platforms() if "Portable" in each.name)
queue = cl.CommandQueue(cl.Context(pocl.get_devices()))
sent, received = numpy.arange(9), numpy.zeros(9, int)
cl.enqueue_copy(queue, received, cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=sent))
raise SystemExit(int(received.sum()))
"""
    ending = cli("protect", "--verbose", "--", sys.executable, "-c", script)
    kept = {
        line.partition(" alive ")[2] for line in ending.stderr.splitlines() if "libOpenCL" in line or "pocl" in line
    }
    assert ending.code == 36, ending.stderr
    assert kept >= {"(the OpenCL loader)", "(an OpenCL driver)"}
