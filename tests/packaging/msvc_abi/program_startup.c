/* A program's real entry point. */
#include <stdlib.h>

int main(int count, char **words);
int _configure_narrow_argv(int mode);

void mainCRTStartup(void) {
  _configure_narrow_argv(1);
  exit(main(__argc, __argv));
}
