// The scenes, each as its steps. l0guard/testing/scenes.py says what they are and where they apply.
#include <cstring>

#include "testkit/mock/journal.hpp"
#include "testkit/os/os.hpp"
#include "testkit/scenes/steps.hpp"

using namespace l0guard;
using namespace l0guard::scenes;

namespace {

using Step = void (*)();

void begin() {
  load_loader();
  initialise();
  load_tracer();
  start();
}

void stop_at_exit() { host->at_exit(stop); }

// As a static object would: before the driver is loaded.
void begin_with_early_stop() {
  load_loader();
  load_tracer();
  stop_at_exit();
  initialise();
  start();
}

void stop_in_forked_child() {
  if (os::in_forked_child(stop) != 0) mock::note("child-failed");
}

void exit_on_thread() {
  os::start_thread([] { host->exit(0); });
  for (;;) os::sleep_us(100000);
}

struct Scene {
  const char *name;
  Step before_main[6];
  Step in_main[7];
};

// Linux finalises libraries in the order of loading, and Windows in reverse. Either way the stopper goes
// after the driver and before the tracer, whose own static objects are then still whole.
constexpr Scene kScenes[] = {
    {"live", {}, {begin, stop}},
    {"late-atexit", {}, {begin, stop_at_exit}},
    {"client-unloaded", {}, {begin, stop, unload_tracer}},
    {"fork", {}, {begin, stop_in_forked_child, stop}},
    {"early-atexit", {}, {begin_with_early_stop}},
    {"exit-from-thread", {}, {begin_with_early_stop, exit_on_thread}},
    {"library-destructor", {load_loader, initialise, load_stopper, load_tracer}, {start}},
    {"before-main", {load_loader, initialise, load_stopper, load_tracer, start}, {}},
    {"unload", {}, {begin, unload_loader, stop}},
    {"reload", {}, {begin, unload_loader, load_loader, initialise, stop}},
    {"race-exit", {}, {begin, stop_on_threads}},
    {"race-unload", {}, {begin, stop_on_threads, unload_loader, join_threads}},
    {"dllmain-before-loader", {}, {load_tracer, stop_at_unload, load_loader, initialise, start}},
    {"dllmain-before-driver", {}, {load_loader, load_tracer, stop_at_unload, initialise, start}},
    {"exit-process", {}, {load_loader, load_tracer, stop_at_unload, initialise, start, os::exit_process}},
};

const Scene &chosen_scene() {
  const os::Text name = os::environment("L0GUARD_SCENE");
  for (const Scene &scene : kScenes) {
    if (std::strcmp(scene.name, name.bytes) == 0) return scene;
  }
  give_up("no-scene", "L0GUARD_SCENE names no scene; this program is run by `l0guard check` and `l0guard demo`");
}

template <size_t kSize>
void take(const Step (&steps)[kSize]) {
  for (const Step step : steps) {
    if (step) step();
  }
}

struct BeforeMain {
  BeforeMain() {
    os::expose_crashes();
    mock::open_journal();
    take(chosen_scene().before_main);
  }
} const before_main;

}  // namespace

int l0guard_stage_main(const Host *program) {
  host = program;
  take(chosen_scene().in_main);
  if (os::environment("L0GUARD_SCENE_EXIT_ON_THREAD").bytes[0]) exit_on_thread();
  return 0;
}
