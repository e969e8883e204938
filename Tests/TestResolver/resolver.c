#define _GNU_SOURCE
#include "TestResolver.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_int stalled;
static atomic_bool is_released;
static atomic_bool has_moved;
static atomic_bool is_unplugged;

int test_resolver_stalled(void) { return stalled; }

void test_resolver_release(void) { is_released = true; }

void test_resolver_move(void) { has_moved = true; }

void test_resolver_unplug(void) { is_unplugged = true; }

#ifdef __linux__
#include <dlfcn.h>
#include <errno.h>
#include <ifaddrs.h>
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
    if (ends_with(name, is_unplugged ? ".test" : "missing.test")) return EAI_NONAME;
    __typeof__(getaddrinfo) *next = dlsym(RTLD_NEXT, "getaddrinfo");
    if (has_moved && ends_with(name, "moving.test")) name = "127.0.0.2";
    return next(ends_with(name, ".test") ? "127.0.0.1" : name, service, hints, result);
}

int getifaddrs(struct ifaddrs **list) {
    __typeof__(getifaddrs) *next = dlsym(RTLD_NEXT, "getifaddrs");
    *list = NULL;
    return is_unplugged ? 0 : next(list);
}

int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
    const struct sockaddr_in *peer = address.__sockaddr_in__;
    if (peer->sin_family == AF_INET && ntohl(peer->sin_addr.s_addr) >> 8 == 0x7F0009) {
        errno = ENETUNREACH;
        return -1;
    }
    __typeof__(connect) *next = dlsym(RTLD_NEXT, "connect");
    return next(socket, address, size);
}
#endif
