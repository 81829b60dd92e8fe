/* A tracer that destroys its handles whenever it is stopped, even if the driver has gone. docs/adopting.md fixes it. */
#include <level_zero/ze_api.h>

static ze_context_handle_t context;
static ze_event_pool_handle_t pool;
static ze_event_handle_t event;

int tracer_start(void) {
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_event_pool_desc_t pool_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1};
  ze_event_desc_t event_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
  return zeDriverGet(&one, &driver) || zeContextCreate(driver, &context_desc, &context) ||
         zeEventPoolCreate(context, &pool_desc, 0, NULL, &pool) || zeEventCreate(pool, &event_desc, &event);
}

void tracer_stop(void) {
  zeEventDestroy(event);
  zeEventPoolDestroy(pool);
  zeContextDestroy(context);
}
