#define _GNU_SOURCE
#include "TestResolver.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_int stalled;
static atomic_bool is_released;
static atomic_bool has_moved;

int test_resolver_stalled(void) { return stalled; }

void test_resolver_release(void) { is_released = true; }

void test_resolver_move(void) { has_moved = true; }

#ifdef __linux__
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

static bool ends_with(const char *name, const char *suffix) {
    return name && strlen(name) >= strlen(suffix) && strcasecmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **result) {
    if (ends_with(name, ".slow.test")) {
        stalled++;
        for (int step = 0; step < 3000 && !is_released; step++) usleep(20000);
        stalled--;
    }
    __typeof__(getaddrinfo) *next = dlsym(RTLD_NEXT, "getaddrinfo");
    if (has_moved && ends_with(name, "moving.test")) name = "127.0.0.2";
    return next(ends_with(name, ".test") ? "127.0.0.1" : name, service, hints, result);
}
#endif
