/* The gate and the drain, for spin. The names are those of src/core; tests/test_model.py runs the checks.
 *
 * Three threads share one guard, which owns a parent and its child and has one finaliser. A worker destroys
 * a raw handle, opens a section or releases. Two triggers fire in any order, each from inside a section of
 * its own or not: a detach, and a pressing one (exit or unload) after which the runtime dies.
 *
 * Memory is TSO. A store to a slot's `calling` or entry waits in its thread's buffer while later loads go
 * ahead. Every other write is sequentially consistent or under the lock, and so empties the buffer first.
 * Work under the lock is an atomic step. A polling loop blocks, so a wait that only a timeout could end is
 * an invalid end state.
 *
 * Variants:
 *   FENCED              there is no heavy fence, so both sides use ordinary ones
 *   TIMEOUTS            any wait may give up at any moment
 * Each macro that begins with NO_ or WRONG_ is a mutation, which must make the check fail.
 *
 * Left out: orderings weaker than TSO; other gates, and the claiming and reaping of slots; the plain close,
 * fork and Windows' process detach; `hold` and module references; tracers, memory left to the OS, borrowed
 * and abandoned nodes, and destroys that fail; a third trigger, two pressing ones, and a trigger from inside
 * a finaliser or a release function.
 */

#define WORKER 0
#define DETACH 1
#define PRESSING 2
#define THREADS 3
#define BUFFER 6
#define me _pid

#ifdef WRONG_PARKING
#define is_passed_by(t) parked[t]
#else
#define is_passed_by(t) (parked[t] && !sealed)
#endif

#define CHILD 0
#define PARENT 1
#define kRoot 2

mtype = { kFree, kHeld, kReleased, kBusy };

/* The slots as other threads see them, and the values of `calling` and `entry` that are on their way. */
bool calling[THREADS], entry[THREADS], parked[THREADS];
chan buffer[THREADS] = [BUFFER] of { bool, bool };

bool closing, sealed, deserted, claimed, finished, timed_out, has_finaliser = true;
byte keeper = THREADS;
mtype state[2] = kHeld;
bool kept, orphaned;  /* the parent's `skip` is set; the child was taken from its parent */

/* The properties. -DONLY=name checks just that one. */
mtype = {
  runtime_alive,  /* no call begins or is in progress once the runtime is dead */
  drain_alone,    /* the worker is out of the runtime before the finaliser runs */
  destroyed_once, child_first, all_destroyed, finalised_once,
  may_nest,       /* a thread that is inside is admitted again, even while the gate is closing */
  seal_is_final,  /* no entry that begins after the seal is admitted */
  buffer_fits     /* the size of the buffers hides no interleaving */
};
#ifdef ONLY
#define check(property, condition) assert(property != ONLY || (condition))
#else
#define check(property, condition) assert(condition)
#endif

/* Only the properties read these. */
bool dead, gate_timed_out, drain_timed_out, begun[2], destroyed[2];
byte finalised;
#define any_timeout (gate_timed_out || drain_timed_out)

/* A thread's view of its own slot (`depth` is sections plus passes), and its temporaries. */
#define THREAD_LOCALS bool in_call, ok, after_seal, visit; byte depth, node

inline commit(thread) { buffer[thread] ? calling[thread], entry[thread] }
inline flush(thread) { d_step { do :: len(buffer[thread]) > 0 -> commit(thread) :: else -> break od; skip } }
inline store_slot(has_entry) { check(buffer_fits, len(buffer[me]) < BUFFER); buffer[me] ! in_call, has_entry }
inline store(variable, value) { atomic { flush(me); variable = value } }

/* The last moment of a call, which stands for all of it. A timeout in await_drain is no excuse here. */
inline in_runtime() {
  check(runtime_alive, !dead || gate_timed_out);
  check(drain_alone, me != WORKER || finalised == 0 || gate_timed_out)
}

/* gate.hpp and gate.cpp */

#if defined(NO_NESTING)
#define admits (!closing || (!sealed && keeper == me))
#elif defined(NO_KEEPER)
#define admits (!closing || (!sealed && (depth > 0 || in_call)))
#elif defined(WRONG_SEAL)
#define admits (!closing || depth > 0 || in_call || (!sealed && keeper == me))
#else
#define admits (!closing || (!sealed && (depth > 0 || in_call || keeper == me)))
#endif

inline enter() {
  atomic { after_seal = sealed; ok = admits; if :: ok && depth == 0 -> store_slot(true) :: else fi };
  atomic {
    if
    :: ok && depth == 0 ->
#if defined(FENCED) && !defined(NO_ORDINARY_FENCE)
      flush(me);
#endif
      ok = admits;
      if :: !ok -> store_slot(false) :: else fi
    :: else
    fi;
    check(seal_is_final, !(ok && after_seal));
    after_seal = false;
    depth = depth + ok
  }
}

inline leave() { atomic { depth--; ok = false; if :: depth == 0 -> store_slot(false) :: else fi } }
inline leave_quickly() { atomic { in_call = false; store_slot(depth > 0) } }

inline enter_quickly() {
  atomic { in_call = true; store_slot(depth > 0) };
#ifdef FENCED
  leave_quickly()  /* kFenced is one of the flags */
#else
  atomic { if :: closing -> leave_quickly() :: else fi }
#endif
}

inline seal() { atomic { store(closing, true); sealed = true } }

/* Two loads, between which the other thread may move. */
inline holds(thread) {
#ifdef WRONG_SCAN_ORDER
  ok = entry[thread]; ok = ok || calling[thread]
#else
  ok = calling[thread]; ok = ok || entry[thread]
#endif
}

inline wait() {
  atomic { in_time = true; nobody = sealed; t = (deserted -> THREADS : 0); flush(me) };
#if !defined(FENCED) && !defined(NO_HEAVY_FENCE)
  if :: t == 0 -> flush(WORKER); flush(DETACH + PRESSING - me) :: else fi;
#endif
  do
  :: t < THREADS && in_time ->
    holds(t);
    atomic {
      if
      :: !ok -> t++
      :: ok && (t == me || is_passed_by(t)) -> nobody = false; t++
      :: ok && !calling[t] && !entry[t]
#ifdef TIMEOUTS
      :: ok && t != me -> in_time = false; gate_timed_out = true
#endif
      fi;
      ok = false
    }
  :: else -> break
  od;
  atomic { deserted = deserted || (in_time && nobody); nobody = false; t = 0 }
}

/* release.cpp. The C++ keeps the lock from one node to the next; letting go only adds interleavings. */

#define has_child (state[CHILD] != kFree && !orphaned)
#ifdef WRONG_RELEASE_ORDER
#define is_ready (node != kRoot && state[node] == kReleased)
#else
#define is_ready (node != kRoot && state[node] == kReleased && (node == CHILD || !has_child))
#endif

/* `node` is busy. Afterwards it is that node's parent. */
inline end_leaf() {
  if :: node == PARENT && kept -> ok = false :: else -> enter() fi;
  if
  :: ok ->
    atomic {
      check(destroyed_once, !begun[node]);
      check(child_first, node == CHILD || destroyed[CHILD]);
      begun[node] = true
    };
    atomic { in_runtime(); destroyed[node] = true; leave() }
  :: else
  fi;
  atomic {
    store(state[node], kFree);
    kept = kept || !destroyed[node];
    node = (node == CHILD && !orphaned -> PARENT : kRoot)
  }
}

inline release() {
  enter();
  atomic { visit = ok; flush(me); if :: state[node] == kHeld -> state[node] = kReleased :: else -> node = kRoot fi };
  do  /* end_upwards */
  :: atomic { visit && is_ready -> state[node] = kBusy }; end_leaf()
  :: else -> break
  od;
  atomic { if :: visit -> leave() :: else fi; visit = false; node = kRoot }
}

/* The drain's sweep does not wait for a busy node. */
inline sweep() {
  do
  :: atomic {
      !sealed && (state[PARENT] == kHeld || state[PARENT] == kReleased) ->
      if :: has_child && state[CHILD] == kBusy -> kept = true; orphaned = true :: else fi;
      node = (has_child -> CHILD : PARENT);
      store(state[node], kBusy)
    };
    end_leaf()
  :: else -> break
  od
}

/* drain.cpp */

inline wait_or_give_up() {
  if
  :: timed_out
  :: else -> wait(); if :: !in_time -> store(timed_out, true); seal() :: else fi
  fi
}

inline finalise_and_destroy() {
  atomic { ok = has_finaliser; store(has_finaliser, false); finalised = finalised + ok };
  if :: ok -> enter() :: else fi;
  atomic { if :: ok -> in_runtime(); leave() :: else fi };
  sweep();
  seal()
}

inline await_drain() {
  if
  :: finished -> ok = true
  :: else ->
#ifndef NO_PARKING
    store(parked[me], true);
#endif
#ifdef TIMEOUTS
    atomic { ok = finished; drain_timed_out = !ok };
#else
    atomic { finished -> ok = true };
#endif
    if :: !ok && depth > 0 -> seal() :: else fi;
    store(parked[me], false)
  fi
}

inline drain() {
  atomic { ok = !claimed; store(claimed, true) };
  if
  :: ok ->
    atomic { store(keeper, me); closing = true };
    wait_or_give_up();
    finalise_and_destroy();
    store(finished, true)
#ifdef NO_AWAIT_DRAIN
  :: else
#else
  :: else ->
    await_drain();
    if :: !ok && me == PRESSING -> seal(); wait_or_give_up(); store(timed_out, true) :: else fi
#endif
  fi;
#ifndef NO_LAST_WAIT
  if :: me == PRESSING -> wait_or_give_up() :: else fi
#endif
}

/* destroy.cpp. A callback from the call may open a section, which then outlives the call. */
inline destroy() {
  enter_quickly();
  if :: in_call :: else -> enter(); visit = ok fi;
  if
  :: in_call || visit ->
    if :: depth == visit -> enter(); check(may_nest, ok || any_timeout) :: true fi;
    atomic { in_runtime(); if :: in_call -> leave_quickly() :: else -> leave() fi; visit = false }
  :: else -> check(may_nest, depth == 0 || any_timeout)
  fi
}

active proctype worker() {
  THREAD_LOCALS;
  byte next;
  if :: enter() :: true fi;
  if
  :: destroy()
  :: if :: next = CHILD :: next = PARENT fi;
    node = next; release();
    node = CHILD + PARENT - next; release()
  fi;
  atomic { if :: depth > 0 -> in_runtime(); leave() :: else fi }
}

active [2] proctype trigger() {
  THREAD_LOCALS;
  bool in_time, nobody;
  byte t;
  if :: enter() :: true fi;
  drain();
  atomic {
    if
    :: me == PRESSING -> dead = true
    :: me == DETACH && depth > 0 -> in_runtime(); leave()
    :: else
    fi;
    check(finalised_once, finalised == 1 || (finalised == 0 && drain_timed_out));
    check(all_destroyed, (destroyed[CHILD] && destroyed[PARENT]) || any_timeout)
  }
}

active proctype memory() {
end:
  do :: commit(WORKER) :: commit(DETACH) :: commit(PRESSING) od
}
