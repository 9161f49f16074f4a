// Takes the place of Qhull's userprintf_r.c, which is how Qhull lets a program redirect its
// messages. Nobody reads them, and the compiler can now leave out all that makes them.
#include "libqhull_r/libqhull_r.h"

void qh_fprintf(qhT* qh, FILE* stream, int code, const char* format, ...) {}
