/* Runs and spans: the part of l0guard.h that a library built with L0GUARD_PROFILE=OFF lacks. */
#ifndef L0GUARD_RUN_H
#define L0GUARD_RUN_H

#include "l0guard.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Valid for the life of the process. */
typedef struct l0guard_run l0guard_run_t;

typedef struct l0guard_run_options {
  size_t size;       /* sizeof(l0guard_run_options_t) */
  const char *trace; /* UTF-8 path of the trace; NULL profiles nothing */
} l0guard_run_options_t;

/* Starts a run and binds this thread to it. IO_ERROR leaves the cause in errno. */
L0GUARD_API l0guard_status_t l0guard_run_begin(const l0guard_run_options_t *options, l0guard_run_t **run);

/* Completes the trace, and binds this thread to the run that this one was begun in. IO_ERROR, with the
 * cause in errno, if any write failed. */
L0GUARD_API l0guard_status_t l0guard_run_end(l0guard_run_t *run);

/* Binds this thread to `run`, or to none. Returns the run that it was bound to. */
L0GUARD_API l0guard_run_t *l0guard_run_adopt(l0guard_run_t *run);
L0GUARD_API l0guard_run_t *l0guard_run_current(void);

/* Writes out what this thread has recorded. */
L0GUARD_API l0guard_status_t l0guard_run_flush(l0guard_run_t *run);

/* How many events came too late, or could not be written. */
L0GUARD_API uint64_t l0guard_run_dropped(l0guard_run_t *run);

/* Names are UTF-8, with their length in bytes or this. */
#define L0GUARD_TERMINATED SIZE_MAX

/* Adds a named track, and returns its number. Track 0 is the calling thread's. */
L0GUARD_API uint32_t l0guard_run_track(l0guard_run_t *run, const char *name, size_t length);

/* Nanoseconds on the clock of all spans. */
L0GUARD_API uint64_t l0guard_now(void);

/* A span with explicit times. OK, CLOSED if it was dropped, or bad input. */
L0GUARD_API l0guard_status_t l0guard_run_record(l0guard_run_t *run, const char *name, size_t length, uint64_t begin,
                                                uint64_t end, uint32_t track);

typedef struct l0guard_span {
  l0guard_run_t *run; /* NULL if profiling is off */
  const char *name;
  uint64_t begin;
} l0guard_span_t;

/* Opens a span in this thread's run. `name` must live until the span ends. */
L0GUARD_API void l0guard_span_begin(l0guard_span_t *span, const char *name);

L0GUARD_API void l0guard_span_finish(l0guard_span_t *span);

/* Inline, so that with profiling off it is no call. */
static inline void l0guard_span_end(l0guard_span_t *span) {
  if (span->run) l0guard_span_finish(span);
}

#ifdef __cplusplus
}
#endif

#endif
