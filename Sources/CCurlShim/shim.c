#ifdef __linux__
#define _GNU_SOURCE
#include "CCurlShim.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define FORWARD(result, name, parameters, arguments) \
    static result(*found_##name) parameters; \
    result martlet_##name parameters { return found_##name arguments; }
MARTLET_CURL_FUNCTIONS(FORWARD)
MARTLET_ZLIB_FUNCTIONS(FORWARD)
MARTLET_BROTLI_FUNCTIONS(FORWARD)

static int (*found_curl_easy_setopt)(void *, int, ...);
static int (*found_curl_easy_getinfo)(void *, int, ...);
static int (*found_curl_multi_setopt)(void *, int, ...);

#define FIND(result, name, parameters, arguments) &&(found_##name = dlsym(library, #name))

bool martlet_load_curl(void) {
    // The variable lets a test see what happens where libcurl is missing.
    const char *chosen = secure_getenv("MARTLET_LIBCURL");
    void *library = dlopen(chosen && *chosen ? chosen : "libcurl.so.4", RTLD_NOW);
    return library MARTLET_CURL_FUNCTIONS(FIND) FIND(, curl_easy_setopt, , ) FIND(, curl_easy_getinfo, , )
        FIND(, curl_multi_setopt, , );
}

bool martlet_load_zlib(void) {
    void *library = dlopen("libz.so.1", RTLD_NOW);
    return library MARTLET_ZLIB_FUNCTIONS(FIND);
}

bool martlet_load_brotli(void) {
    void *library = dlopen("libbrotlidec.so.1", RTLD_NOW);
    return library MARTLET_BROTLI_FUNCTIONS(FIND);
}

#define SETTER(name, type) \
    int martlet_set_##name(void *easy, int option, type value) { return found_curl_easy_setopt(easy, option, value); }
SETTER(long, long)
SETTER(offset, int64_t)
SETTER(pointer, const void *)
SETTER(data_callback, martlet_data_callback)
SETTER(seek_callback, martlet_seek_callback)
SETTER(progress_callback, martlet_progress_callback)
SETTER(prereq_callback, martlet_prereq_callback)

int martlet_multi_set_long(void *multi, int option, long value) { return found_curl_multi_setopt(multi, option, value); }

int martlet_get_info(void *easy, int info, void *value) { return found_curl_easy_getinfo(easy, info, value); }

int martlet_make_eventfd(void) { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }
#endif
