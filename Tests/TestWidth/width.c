#include "TestWidth.h"

#include <stdlib.h>

// Swift Testing starts every test at once. On a few cores, hundreds of them keep each other waiting for longer than
// their timeouts. Only this variable limits that, and it is read before any Swift code of ours runs.
__attribute__((constructor)) static void limit_tests_at_once(void) {
    setenv("SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH", "8", 0);
}
