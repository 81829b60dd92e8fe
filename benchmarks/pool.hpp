// What the benchmarks on Intel's driver create their events in.
#pragma once

#include <level_zero/ze_api.h>

#include "timing.hpp"

// A pool of one event. Level Zero is initialised.
inline ze_event_pool_handle_t make_pool() {
  uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_context_handle_t context = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  const ze_context_desc_t context_description = {ZE_STRUCTURE_TYPE_CONTEXT_DESC, nullptr, 0};
  const ze_event_pool_desc_t pool_description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                                 ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  require(!zeDriverGet(&one, &driver) && !zeContextCreate(driver, &context_description, &context) &&
              !zeEventPoolCreate(context, &pool_description, 0, nullptr, &pool),
          "the driver works");
  return pool;
}
