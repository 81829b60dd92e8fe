/* A program that destroys its context too late: its exit handler is older than the driver, and so runs after it. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

static ze_context_handle_t context;

static void clean_up(void) {
  if (zeContextDestroy(context) != ZE_RESULT_SUCCESS) abort();
}

int main(void) {
  const ze_context_desc_t description = {ZE_STRUCTURE_TYPE_CONTEXT_DESC, NULL, 0};
  ze_driver_handle_t driver = NULL;
  uint32_t one = 1;
  atexit(clean_up);
  if (zeInit(0) || zeDriverGet(&one, &driver) || zeContextCreate(driver, &description, &context)) return 1;
  puts("work done");
  return 0;
}
