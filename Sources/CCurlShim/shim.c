#ifdef __linux__
#define _GNU_SOURCE
#include "CCurlShim.h"

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define FORWARD(result, name, parameters, arguments) \
    static result(*found_##name) parameters; \
    result martlet_##name parameters { return found_##name arguments; }
MARTLET_CURL_FUNCTIONS(FORWARD)
MARTLET_OPENSSL_FUNCTIONS(FORWARD)
MARTLET_NGHTTP2_FUNCTIONS(FORWARD)
MARTLET_ZLIB_FUNCTIONS(FORWARD)
MARTLET_BROTLI_FUNCTIONS(FORWARD)
MARTLET_ZSTD_FUNCTIONS(FORWARD)
MARTLET_PSL_FUNCTIONS(FORWARD)

static int (*found_curl_easy_setopt)(void *, int, ...);
static int (*found_curl_easy_getinfo)(void *, int, ...);
static int (*found_curl_multi_setopt)(void *, int, ...);
static int (*found_curl_share_setopt)(void *, int, ...);

// By default OpenSSL frees its locks at exit, under any thread that is still using them. Only its first initialisation
// can say otherwise.
static void keep_openssl_at_exit(void *library) {
    int (*initialise)(uint64_t, const void *) = dlsym(library, "OPENSSL_init_crypto");
    if (initialise) initialise(MARTLET_OPENSSL_INIT_NO_ATEXIT, NULL);
}

// Foundation links the same OpenSSL, and a URLSession may well come before the first use of Martlet.
__attribute__((constructor)) static void before_main(void) { keep_openssl_at_exit(RTLD_DEFAULT); }

#define FIND(result, name, parameters, arguments) &&(found_##name = dlsym(library, #name))

static void *libcurl;

bool martlet_load_curl(void) {
    // The variable lets a test see what happens where libcurl is missing.
    const char *chosen = secure_getenv("MARTLET_LIBCURL");
    void *library = libcurl = dlopen(chosen && *chosen ? chosen : "libcurl.so.4", RTLD_NOW);
    if (library) keep_openssl_at_exit(library);
    return library MARTLET_CURL_FUNCTIONS(FIND) FIND(, curl_easy_setopt, , ) FIND(, curl_easy_getinfo, , )
        FIND(, curl_multi_setopt, , ) FIND(, curl_share_setopt, , );
}

// A search from libcurl's handle covers the libraries that it needs.
bool martlet_load_openssl(void) {
    void *library = libcurl;
    // A libcurl on another TLS library may still bring OpenSSL along, for SSH. One that has both puts the idle one in
    // parentheses.
    return library && strstr(found_curl_version(), " OpenSSL/") MARTLET_OPENSSL_FUNCTIONS(FIND);
}

bool martlet_load_nghttp2(void) {
    void *library = libcurl;
    return library MARTLET_NGHTTP2_FUNCTIONS(FIND);
}

void martlet_nghttp2_lift_limits(void *option, size_t continuations) {
    void (*set_continuations)(void *, size_t) = dlsym(libcurl, "nghttp2_option_set_max_continuations");
    void (*set_glitches)(void *, uint64_t, uint64_t) = dlsym(libcurl, "nghttp2_option_set_glitch_rate_limit");
    if (set_continuations) set_continuations(option, continuations);
    if (set_glitches) set_glitches(option, UINT32_MAX, UINT32_MAX);
}

static bool has_zlib;

static void load_zlib(void) {
    void *library = dlopen("libz.so.1", RTLD_NOW);
    has_zlib = library MARTLET_ZLIB_FUNCTIONS(FIND);
}

// Compression and decompression each ask, on any thread.
bool martlet_load_zlib(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_zlib);
    return has_zlib;
}

bool martlet_load_brotli(void) {
    void *library = dlopen("libbrotlidec.so.1", RTLD_NOW);
    return library MARTLET_BROTLI_FUNCTIONS(FIND);
}

bool martlet_load_zstd(void) {
    void *library = dlopen("libzstd.so.1", RTLD_NOW);
    return library MARTLET_ZSTD_FUNCTIONS(FIND);
}

bool martlet_load_psl(void) {
    void *library = dlopen("libpsl.so.5", RTLD_NOW);
    return library MARTLET_PSL_FUNCTIONS(FIND);
}

#define SETTER(name, type) \
    int martlet_set_##name(void *easy, int option, type value) { return found_curl_easy_setopt(easy, option, value); }
SETTER(long, long)
SETTER(pointer, const void *)
SETTER(open_callback, martlet_open_callback)
SETTER(tls_callback, martlet_tls_callback)

int martlet_multi_set_socket_callback(void *multi, martlet_socket_callback callback, void *context) {
    return found_curl_multi_setopt(multi, M_CURLMOPT_SOCKETFUNCTION, callback) ||
           found_curl_multi_setopt(multi, M_CURLMOPT_SOCKETDATA, context);
}

int martlet_share(void *share, int kind) { return found_curl_share_setopt(share, M_CURLSHOPT_SHARE, kind); }

int martlet_multi_set_long(void *multi, int option, long value) { return found_curl_multi_setopt(multi, option, value); }

int martlet_get_info(void *easy, int info, void *value) { return found_curl_easy_getinfo(easy, info, value); }

size_t martlet_stack_size(void) {
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (size || pthread_getattr_np(pthread_self(), &attributes) != 0) return size;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

int martlet_make_eventfd(void) { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }

int martlet_make_socket(const martlet_socket_kind *kind) {
    return socket(kind->family, kind->socktype | SOCK_CLOEXEC, kind->protocol);
}

int martlet_socket_address(const martlet_socket_kind *kind, char *text, size_t size) {
    char port[NI_MAXSERV];
    if (kind->family != AF_INET && kind->family != AF_INET6) return -1;
    int status = getnameinfo((const struct sockaddr *)kind->addr, kind->addrlen, text, (socklen_t)size, port, sizeof port,
                             NI_NUMERICHOST | NI_NUMERICSERV);
    return status == 0 ? atoi(port) : -1;
}

bool martlet_is_connected(int socket) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    return getpeername(socket, (struct sockaddr *)&peer, &size) == 0;
}

int martlet_count_unsent(int socket) {
    int count = 0;
    return ioctl(socket, TIOCOUTQ, &count) == 0 ? count : 0;
}

int martlet_make_epoll(int bell) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0 || martlet_epoll_watch(epoll, bell, EPOLLIN | EPOLLET) == 0) return epoll;
    close(epoll);
    return -1;
}

int martlet_epoll_watch(int epoll, int descriptor, int events) {
    struct epoll_event event = {.events = (uint32_t)events, .data.fd = descriptor};
    if (!events) return epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, &event);
    if (epoll_ctl(epoll, EPOLL_CTL_MOD, descriptor, &event) == 0) return 0;
    return errno == ENOENT ? epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) : -1;
}

int martlet_epoll_wait(int epoll, martlet_event events[], int milliseconds) {
    struct epoll_event ready[MARTLET_MAX_EVENTS];
    int count = epoll_wait(epoll, ready, MARTLET_MAX_EVENTS, milliseconds);
    for (int i = 0; i < count; i++) events[i] = (martlet_event){ready[i].data.fd, (int)ready[i].events};
    return count;
}
#endif
