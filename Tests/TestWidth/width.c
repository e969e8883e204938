#include "TestWidth.h"

#include <stdlib.h>
#include <sys/resource.h>

// Swift Testing starts every test at once. On a few cores, hundreds of them keep each other waiting for longer than
// their timeouts. Only this variable limits that, from Swift 6.3, and it is read before any Swift code of ours runs.
__attribute__((constructor)) static void limit_tests_at_once(void) {
    setenv("SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH", "8", 0);
}

// A Mac starts a process with 256 descriptors, and the tests hold both ends of each connection. It grants this many.
__attribute__((constructor)) static void allow_more_descriptors(void) {
    const rlim_t wanted = 10240;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}
