/* Typed drop-ins: zeEventDestroy(event) becomes l0guard_zeEventDestroy(guard, event), and so on for
 * each function in kinds.h. They return the driver's result, or ZE_RESULT_SUCCESS for a skip. A skipped
 * tracer destroy returns ZE_RESULT_ERROR_UNINITIALIZED, since that tracer's callbacks may still come. */
#ifndef L0GUARD_ZE_H
#define L0GUARD_ZE_H

#include <level_zero/ze_api.h>

#include "l0guard.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* The typedef declares handle types that are newer than the installed headers. */
#define L0GUARD_DROP_IN_HANDLE_(kind, name, type) \
  typedef type name##_handle_; \
  static inline ze_result_t name(l0guard_t *guard, type handle) { \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, NULL).result; \
  }
#define L0GUARD_DROP_IN_CONTEXT_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, ze_context_handle_t context, type handle) { \
    const l0guard_arguments_t arguments = {context, NULL, 0}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_DESCRIPTOR_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, ze_context_handle_t context, \
                                 const ze_memory_free_ext_desc_t *descriptor, type handle) { \
    const l0guard_arguments_t arguments = {context, descriptor, 0}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_RANGE_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, ze_context_handle_t context, type handle, size_t size) { \
    const l0guard_arguments_t arguments = {context, NULL, size}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_IPC_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, ze_context_handle_t context, type handle) { \
    const l0guard_arguments_t arguments = {context, NULL, 0}; \
    return (ze_result_t)l0guard_destroy(guard, kind, &handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_SWITCH_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, type handle, ze_bool_t enable) { \
    const l0guard_arguments_t arguments = {NULL, NULL, enable}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_FLAG_(kind, name, type) L0GUARD_DROP_IN_SWITCH_(kind, name, type)
#define L0GUARD_DROP_IN_MEMBER_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, struct _zet_metric_group_handle_t *group, type handle) { \
    const l0guard_arguments_t arguments = {group, NULL, 0}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_LIST_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard, ze_context_handle_t context, type handle, uint32_t count, \
                                 struct _zet_metric_group_handle_t **groups) { \
    const l0guard_arguments_t arguments = {context, (const void *)groups, count}; \
    return (ze_result_t)l0guard_destroy(guard, kind, handle, &arguments).result; \
  }
#define L0GUARD_DROP_IN_NONE_(kind, name, type) \
  static inline ze_result_t name(l0guard_t *guard) { \
    return (ze_result_t)l0guard_destroy(guard, kind, NULL, NULL).result; \
  }
#define L0GUARD_DROP_IN_(constant, name, function, shape, role, type) \
  L0GUARD_DROP_IN_##shape##_(L0GUARD_KIND_##constant, l0guard_##function, type)

L0GUARD_KINDS(L0GUARD_DROP_IN_)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
