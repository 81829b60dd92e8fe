// Each -DNAME is a module of its own, so that a test builds only what it runs.
#ifdef BASIC
kernel void scale(global int *values, int factor) { values[get_global_id(0)] *= factor; }
kernel void add(global int *values, int term) { values[get_global_id(0)] += term; }
kernel void spin(volatile global int *flags) {
  while (!flags[0]) {
  }
  flags[1] = 1;
}
#endif

#ifdef ARGUMENTS
#ifndef NO_DOUBLES
typedef struct {
  char small;
  double wide;
  short list[3];
} Mixed;

kernel void echo(global double *out, char a, Mixed b, int3 c, ulong d, global int *absent, float e) {
  const double all[] = {a, b.small, b.wide, b.list[2], c.z, d, absent == 0, e};
  for (int i = 0; i < 8; ++i) out[i] = all[i];
}
#endif

kernel void reverse(global int *values, local int *room) {
  room[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void where(global int *out) {
  const size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  out[(z * 8 + y) * 8 + x] = 1 + get_local_id(0) + 10 * get_group_id(1) + 100 * get_local_size(2);
}

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(global int *out) { *out = get_local_size(0); }
kernel void subgroup(global uint *out) { *out = get_max_sub_group_size(); }
#endif

#ifdef CONSTANTS
__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
__attribute__((overloadable)) long __spirv_SpecConstant(int id, long otherwise);
__attribute__((overloadable)) bool __spirv_SpecConstant(int id, bool otherwise);
kernel void constants(global long *out) {
  out[0] = __spirv_SpecConstant(1, 10);
  out[1] = __spirv_SpecConstant(2, 20L);
  out[2] = __spirv_SpecConstant(3, (bool)false);
  out[3] = __spirv_SpecConstant(4, 40);
}
#endif

#ifdef LIBRARY
global int total = 5;
int count(int more) { return total += more; }
kernel void count_one(void) { ++total; }
#endif

#ifdef CLIENT
int count(int more);
kernel void use(global int *out) { *out = count(2); }
#endif

#ifdef IMAGES
kernel void flip(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
  const int x = get_global_id(0);
  write_imageui(to, (int2)(x, 0), read_imageui(from, sampler, (int2)(4 - x, 0)));
}
#endif

#ifdef LOCKSTEP
// No barrier: on a GPU the items of a subgroup take each step together.
__attribute__((intel_reqd_sub_group_size(16))) kernel void rotate_left(global int *values, local int *room) {
  const uint item = get_sub_group_local_id();
  room[item] = values[item];
  for (int step = 0; step < values[16]; ++step) {
    const int next = room[(item + 1) % 16];
    room[item] = next;
  }
  values[item] = room[item];
}
#endif

#ifdef SUBGROUPS
uint width(void) { return get_max_sub_group_size(); }

kernel void places(global uint *out) {
  const size_t item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  out[item] = 10000 * width() + 100 * get_sub_group_id() + get_sub_group_local_id();
}

kernel void ids(global uint *out) {
  out += 20 * get_global_linear_id();
  for (int side = 0; side < 3; ++side) {
    const uint all[] = {get_global_id(side),   get_local_id(side),   get_group_id(side),
                        get_global_size(side), get_local_size(side), get_global_offset(side)};
    for (int n = 0; n < 6; ++n) out[3 * n + side] = all[n];
  }
  out[18] = get_sub_group_local_id();
  out[19] = work_group_broadcast((uint)get_local_linear_id(), 2, 1, 1);
}

__attribute__((intel_reqd_sub_group_size(32))) kernel void broadcasts(global long *out) {
  const int item = get_local_id(0);
  out += 4 * item;
  out[0] = work_group_broadcast(-item, 3);
  out[1] = work_group_broadcast(item - 0.5f, 50) * 2;
  out[2] = work_group_broadcast((long)item << 40, 95) >> 40;
  out[3] = get_sub_group_size();
}

kernel void dimensions(global uint *out) { out[get_sub_group_local_id()] = get_work_dim(); }

global int calls;
kernel void counts(global int *out) { *out = atomic_inc(&calls) + get_sub_group_id(); }

// Only the second subgroup meets the barriers. Each round moves its numbers one place to the left.
__attribute__((intel_reqd_sub_group_size(16))) kernel void one_subgroup_rotates(global int *values, local int *room) {
  const uint item = get_local_id(0);
  room[item] = values[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int round = 0; get_sub_group_id() == 1 && round < 3; ++round) {
    const int next = room[16 + (item + 1) % 16];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    room[item] = next;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  }
  values[item] = room[item];
}
#endif

#ifdef GROUP_LIBRARY
int from_third(int value) { return work_group_broadcast(value, 3); }
__attribute__((overloadable)) int lane(void) { return get_sub_group_local_id(); }
#endif

#ifdef GROUP_CLIENT
int from_third(int value);
__attribute__((overloadable)) int lane(void);
kernel void third(global int *out) { out[get_local_linear_id()] = from_third(get_local_linear_id()); }
__attribute__((intel_reqd_sub_group_size(32))) kernel void lanes(global int *out) {
  out[get_local_linear_id()] = lane();
}
#endif

#ifdef EARLY
void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// Only the subgroups from `first` to `last` stay. It has all the local memory that there is.
kernel void leave_early(global int *out, uint first, uint last) {
  local int room[16384];
  const uint item = get_local_id(0);
  if (get_sub_group_id() < first || get_sub_group_id() > last) return;
  room[item] = item;
  meet();
  out[item] = room[item ^ 1];
}
#endif

#ifdef SIDES
// As SYCL's compiler reads an id: through a cast and an offset.
extern constant ulong3 __spirv_BuiltInLocalInvocationId;
#define SIDE(n) (*(constant ulong *)((constant char *)&__spirv_BuiltInLocalInvocationId + 8 * n))
kernel void sides(global uint *out) { out[(SIDE(2) * 4 + SIDE(1)) * 6 + SIDE(0)] = get_sub_group_local_id(); }
#endif

#ifdef VOLATILE
// It names no subgroup, but counts on their size.
kernel void mirror(global int *values, volatile local int *room) {
  const uint item = get_local_id(0);
  room[item] = values[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  room[item] = room[item ^ 31];
  values[item] = room[item];
}
#endif

#ifdef CRITICAL
// As OpenMP's compiler writes a critical section: one item locks for its subgroup, whose items then take turns.
static void __kmpc_critical(volatile global int *lock) {
  while (!get_sub_group_local_id() && atomic_cmpxchg(lock, 0, 1)) {
  }
}

static void __kmpc_end_critical(volatile global int *lock) {
  if (!get_sub_group_local_id()) atomic_xchg(lock, 0);
}

kernel void in_turn(volatile global int *words) {
  __kmpc_critical(words);
  for (uint turn = 0; turn < get_sub_group_size(); ++turn) {
    if (turn == get_sub_group_local_id()) words[1] += get_sub_group_size();
  }
  __kmpc_end_critical(words);
}
#endif

#ifdef DEBUG
// The test marks its functions as not to be optimised, as a debug build does.
__attribute__((intel_reqd_sub_group_size(16))) kernel void debugged(global uint *out) {
  out[get_local_id(0)] = 100 * work_group_scan_inclusive_add(1) + get_sub_group_local_id();
}
#endif

#ifdef DOUBLES
double squared(double number) { return number * number; }
kernel void square(global double *values) { *values = squared(*values); }
#endif

#ifdef NARROW
__attribute__((intel_reqd_sub_group_size(4))) kernel void narrow(global uint *out) { *out = get_sub_group_size(); }
#endif

#ifdef POINTERS
// As a compiler passes a lambda. OpenCL C allows no pointer in it.
typedef struct {
  char tag;
  ulong unused;
  ulong ends[2];
} Captures;

__attribute__((noinline)) void put(global int *to, int value) { *to = value; }
__attribute__((noinline)) void put_last(const Captures *captures) { put((global int *)captures->ends[1], 1); }

kernel void directly(global int *given) { given[get_global_id(0)] = 1; }
kernel void in_a_call(global int *given) { put(given, 1); }
kernel void atomically(global int *given) { atomic_inc(given); }
kernel void as_a_vector(global int *given) { vstore2((int2)1, 0, given); }
kernel void captured(Captures captures) { put_last(&captures); }
kernel void only_noted(global int *given, global ulong *out) { *out = given ? (ulong)given : 0; }
kernel void either(global int *given, global int *other) { *(get_global_id(0) ? other : given) = 1; }
kernel void through_a_table(global ulong *table) { ((global int *)table[0])[get_global_id(0) << 20] = 7; }
kernel void slowly(global ulong *table) {
  for (int turn = 0; turn < 1000000; ++turn) *(volatile global int *)table[get_group_id(0)] = turn;
}
kernel void in_a_section(global int *base, long first) { base[first] = 1; }
#endif
