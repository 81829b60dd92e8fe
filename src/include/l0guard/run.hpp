// The part of l0guard.hpp that is about runs and spans.
#ifndef L0GUARD_RUN_HPP
#define L0GUARD_RUN_HPP

#include "l0guard.hpp"

namespace l0guard {

// A run, bound to this thread until it ends. Without a trace it profiles nothing.
class [[nodiscard]] Run : Scoped {
 public:
  // Asks for a trace for each process, as trace.<pid>.json.
  struct PerProcess {};

  explicit Run(const char *trace = nullptr) noexcept
      : Run(l0guard_run_options_t{sizeof(l0guard_run_options_t), trace, 0, 0}) {}
  Run(const char *trace, PerProcess) noexcept
      : Run(l0guard_run_options_t{sizeof(l0guard_run_options_t), trace, 1, 0}) {}
  explicit Run(const l0guard_run_options_t &options) noexcept {
    status_ = l0guard_run_begin(&options, &run_);
    // After a failure, this scope's spans must not go to the run outside it.
    if (!run_) outer_ = l0guard_run_adopt(nullptr);
  }
  ~Run() { static_cast<void>(end()); }

  // Stays valid after this object has gone.
  operator l0guard_run_t *() const noexcept { return run_; }
  // How its beginning went.
  l0guard_status_t status() const noexcept { return status_; }
  // This process's trace, or null.
  const char *path() const noexcept { return l0guard_run_path(run_); }
  // How many events came too late, or could not be written.
  uint64_t dropped() const noexcept { return l0guard_run_dropped(run_); }
  // IO_ERROR if the trace has stopped.
  l0guard_status_t flush() const noexcept { return l0guard_run_flush(run_); }

  // Call it to hear of a full disk. Any thread may.
  [[nodiscard]] l0guard_status_t end() noexcept {
    if (outer_) l0guard_run_adopt(std::exchange(outer_, nullptr));
    return run_ ? l0guard_run_end(run_) : status_;
  }

  // Adds a named track, and returns its number.
  uint32_t track(std::string_view name) const noexcept { return l0guard_run_track(run_, text(name), name.size()); }

  // Adds a span with explicit times.
  l0guard_status_t record(std::string_view name, uint64_t from, uint64_t to, uint32_t on_track = 0) const noexcept {
    return l0guard_run_record(run_, text(name), name.size(), from, to, on_track);
  }

 private:
  static const char *text(std::string_view name) noexcept { return name.empty() ? "" : name.data(); }

  l0guard_run_t *run_ = nullptr;
  l0guard_run_t *outer_ = nullptr;
  l0guard_status_t status_;
};

// Binds this thread to a run for a scope.
class [[nodiscard]] Adopt : Scoped {
 public:
  explicit Adopt(l0guard_run_t *run) noexcept : before_(l0guard_run_adopt(run)) {}
  ~Adopt() { l0guard_run_adopt(before_); }

 private:
  l0guard_run_t *before_;
};

// Times a scope in this thread's run.
class [[nodiscard]] Span : Scoped {
 public:
  explicit Span(const char *name) noexcept { l0guard_span_begin(&span_, name); }
  ~Span() { l0guard_span_end(&span_); }

 private:
  l0guard_span_t span_;
};

}  // namespace l0guard

#endif
