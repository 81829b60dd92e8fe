#include <l0guard/l0guard.h>
#include <stdio.h>

int main(void) {
  l0guard_t *guard = NULL;
  return puts(l0guard_status_name(l0guard_attach(NULL, &guard))) < 0;
}
