// The parts of libcurl, zlib, Brotli, Zstandard and libpsl that Martlet uses, found at run time so that users need no
// headers.
// .ci/check-shim.c holds every number and layout here against the real headers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MARTLET_CONSTANTS(X) \
    X(CURLOPT_URL, 10002) \
    X(CURLOPT_HTTPGET, 80) \
    X(CURLOPT_NOBODY, 44) \
    X(CURLOPT_POST, 47) \
    X(CURLOPT_POSTFIELDS, 10015) \
    X(CURLOPT_COPYPOSTFIELDS, 10165) \
    X(CURLOPT_POSTFIELDSIZE_LARGE, 30120) \
    X(CURLOPT_CUSTOMREQUEST, 10036) \
    X(CURLOPT_HTTPHEADER, 10023) \
    X(CURLOPT_USERAGENT, 10018) \
    X(CURLOPT_WRITEFUNCTION, 20011) \
    X(CURLOPT_WRITEDATA, 10001) \
    X(CURLOPT_HEADERFUNCTION, 20079) \
    X(CURLOPT_HEADERDATA, 10029) \
    X(CURLOPT_READFUNCTION, 20012) \
    X(CURLOPT_READDATA, 10009) \
    X(CURLOPT_SEEKFUNCTION, 20167) \
    X(CURLOPT_SEEKDATA, 10168) \
    X(CURLOPT_XFERINFOFUNCTION, 20219) \
    X(CURLOPT_XFERINFODATA, 10057) \
    X(CURLOPT_NOPROGRESS, 43) \
    X(CURLOPT_PREREQFUNCTION, 20312) \
    X(CURLOPT_PREREQDATA, 10313) \
    X(CURLOPT_OPENSOCKETFUNCTION, 20163) \
    X(CURLOPT_OPENSOCKETDATA, 10164) \
    X(CURLOPT_CLOSESOCKETFUNCTION, 20208) \
    X(CURLOPT_CLOSESOCKETDATA, 10209) \
    X(CURLOPT_RESOLVER_START_FUNCTION, 20272) \
    X(CURLOPT_RESOLVER_START_DATA, 10273) \
    X(CURLOPT_DEBUGFUNCTION, 20094) \
    X(CURLOPT_DEBUGDATA, 10095) \
    X(CURLOPT_VERBOSE, 41) \
    X(CURLOPT_SHARE, 10100) \
    X(CURLOPT_EXPECT_100_TIMEOUT_MS, 227) \
    X(CURLOPT_ERRORBUFFER, 10010) \
    X(CURLOPT_NOSIGNAL, 99) \
    X(CURLOPT_QUICK_EXIT, 322) \
    X(CURLOPT_PROTOCOLS, 181) \
    X(CURLOPT_PATH_AS_IS, 234) \
    X(CURLOPT_HTTP_VERSION, 84) \
    X(CURLOPT_PIPEWAIT, 237) \
    X(CURLOPT_FRESH_CONNECT, 74) \
    X(CURLOPT_HTTP_CONTENT_DECODING, 158) \
    X(CURLOPT_SUPPRESS_CONNECT_HEADERS, 265) \
    X(CURLOPT_BUFFERSIZE, 98) \
    X(CURLOPT_UPLOAD_BUFFERSIZE, 280) \
    X(CURLOPT_CONNECTTIMEOUT, 78) \
    X(CURLOPT_TCP_KEEPALIVE, 213) \
    X(CURLOPT_SSLVERSION, 32) \
    X(CURLOPT_CAINFO, 10065) \
    X(CURLOPT_CAPATH, 10097) \
    X(CURLOPT_PROXY_CAINFO, 10246) \
    X(CURLOPT_PROXY_CAPATH, 10247) \
    X(CURLOPT_PINNEDPUBLICKEY, 10230) \
    X(CURLOPT_SSLCERT, 10025) \
    X(CURLOPT_SSLCERTTYPE, 10086) \
    X(CURLOPT_SSLKEY, 10087) \
    X(CURLOPT_KEYPASSWD, 10026) \
    X(CURLOPT_PROXY, 10004) \
    X(CURLOPT_PROXY_SSLVERSION, 250) \
    X(CURLOPT_NOPROXY, 10177) \
    X(CURLOPT_UNIX_SOCKET_PATH, 10231) \
    X(CURLOPT_CONNECT_ONLY, 141) \
    X(CURLOPT_HTTPPROXYTUNNEL, 61) \
    X(CURLMOPT_MAX_HOST_CONNECTIONS, 7) \
    X(CURLMOPT_MAXCONNECTS, 6) \
    X(CURLMOPT_SOCKETFUNCTION, 20001) \
    X(CURLMOPT_SOCKETDATA, 10002) \
    X(CURLSHOPT_SHARE, 1) \
    X(CURL_LOCK_DATA_CONNECT, 5) \
    X(CURL_POLL_IN, 1) \
    X(CURL_POLL_OUT, 2) \
    X(CURL_CSELECT_IN, 1) \
    X(CURL_SOCKET_TIMEOUT, -1) \
    X(CURL_SOCKET_BAD, -1) \
    X(CURLINFO_TEXT, 0) \
    X(CURLINFO_HEADER_OUT, 2) \
    X(EPOLLIN, 1) \
    X(EPOLLOUT, 4) \
    X(EPOLLERR, 8) \
    X(EPOLLHUP, 0x10) \
    X(EPOLLRDHUP, 0x2000) \
    X(CURLINFO_NAMELOOKUP_TIME_T, 6291507) \
    X(CURLINFO_CONNECT_TIME_T, 6291508) \
    X(CURLINFO_APPCONNECT_TIME_T, 6291512) \
    X(CURLINFO_STARTTRANSFER_TIME_T, 6291510) \
    X(CURLINFO_TOTAL_TIME_T, 6291506) \
    X(CURLINFO_NUM_CONNECTS, 2097178) \
    X(POLLRDHUP, 0x2000) \
    X(CURLINFO_ACTIVESOCKET, 0x50002C) \
    X(CURLINFO_OS_ERRNO, 2097177) \
    X(CURLINFO_HTTP_CONNECTCODE, 2097174) \
    X(CURLINFO_CAINFO, 1048637) \
    X(CURLE_UNSUPPORTED_PROTOCOL, 1) \
    X(CURLE_URL_MALFORMAT, 3) \
    X(CURLE_NOT_BUILT_IN, 4) \
    X(CURLE_COULDNT_RESOLVE_PROXY, 5) \
    X(CURLE_COULDNT_RESOLVE_HOST, 6) \
    X(CURLE_COULDNT_CONNECT, 7) \
    X(CURLE_OUT_OF_MEMORY, 27) \
    X(CURLE_OPERATION_TIMEDOUT, 28) \
    X(CURLE_SSL_CONNECT_ERROR, 35) \
    X(CURLE_GOT_NOTHING, 52) \
    X(CURLE_AGAIN, 81) \
    X(CURLE_HTTP2, 16) \
    X(CURLE_SEND_ERROR, 55) \
    X(CURLE_RECV_ERROR, 56) \
    X(CURLE_HTTP2_STREAM, 92) \
    X(CURLE_SSL_CERTPROBLEM, 58) \
    X(CURLE_SSL_CIPHER, 59) \
    X(CURLE_PEER_FAILED_VERIFICATION, 60) \
    X(CURLE_SSL_CACERT_BADFILE, 77) \
    X(CURLE_SSL_PINNEDPUBKEYNOTMATCH, 90) \
    X(CURLE_SSL_CLIENTCERT, 98) \
    X(CURLE_PARTIAL_FILE, 18) \
    X(CURLE_FILESIZE_EXCEEDED, 63) \
    X(CURLPROTO_HTTP, 1) \
    X(CURLPROTO_HTTPS, 2) \
    X(CURL_HTTP_VERSION_1_1, 2) \
    X(CURL_HTTP_VERSION_2TLS, 4) \
    X(CURL_SSLVERSION_TLSv1_2, 6) \
    X(CURL_WRITEFUNC_PAUSE, 268435457) \
    X(CURL_READFUNC_ABORT, 268435456) \
    X(CURLE_BAD_FUNCTION_ARGUMENT, 43) \
    X(CURLPAUSE_CONT, 0) \
    X(CURLPAUSE_RECV, 1) \
    X(CURL_READFUNC_PAUSE, 268435457) \
    X(CURLMSG_DONE, 1) \
    X(CURL_WAIT_POLLIN, 1) \
    X(CURL_GLOBAL_DEFAULT, 3) \
    X(CURL_ERROR_SIZE, 256) \
    X(Z_OK, 0) \
    X(Z_STREAM_END, 1) \
    X(Z_BUF_ERROR, -5) \
    X(BROTLI_DECODER_RESULT_ERROR, 0) \
    X(BROTLI_DECODER_RESULT_SUCCESS, 1)

#define MARTLET_DEFINE(name, value) static const int M_##name = value;
MARTLET_CONSTANTS(MARTLET_DEFINE)

enum { MARTLET_OPENSSL_INIT_NO_ATEXIT = 0x80000 };

typedef struct {
    int msg;
    void *easy_handle;
    union {
        void *whatever;
        int result;
    } data;
} martlet_message;

typedef struct {
    int fd;
    short events;
    short revents;
} martlet_waitfd;

// The start of a curl_sockaddr.
typedef struct {
    int family, socktype, protocol;
} martlet_socket_kind;

typedef struct martlet_slist {
    char *data;
    struct martlet_slist *next;
} martlet_slist;

typedef struct {
    const void *next_in;
    unsigned avail_in;
    unsigned long total_in;
    void *next_out;
    unsigned avail_out;
    unsigned long total_out;
    const char *msg;
    void *state, *zalloc, *zfree, *opaque;
    int data_type;
    unsigned long adler, reserved;
} martlet_z_stream;

typedef struct {
    const void *src;
    size_t size, pos;
} martlet_zstd_input;

typedef struct {
    void *dst;
    size_t size, pos;
} martlet_zstd_output;

// Each loads one library and says whether all its functions were found. Call it once, before any of them.
bool martlet_load_curl(void);
bool martlet_load_zlib(void);
bool martlet_load_brotli(void);
bool martlet_load_zstd(void);
bool martlet_load_psl(void);

// Rows are (result, name, parameters, arguments). Each becomes a function named martlet_<name>.
#define MARTLET_CURL_FUNCTIONS(X) \
    X(int, curl_global_init, (long flags), (flags)) \
    X(const char *, curl_version, (void), ()) \
    X(void *, curl_easy_init, (void), ()) \
    X(void, curl_easy_cleanup, (void *easy), (easy)) \
    X(int, curl_easy_pause, (void *easy, int mask), (easy, mask)) \
    X(int, curl_easy_send, (void *easy, const void *bytes, size_t count, size_t *sent), (easy, bytes, count, sent)) \
    X(int, curl_easy_recv, (void *easy, void *bytes, size_t count, size_t *read), (easy, bytes, count, read)) \
    X(const char *, curl_easy_strerror, (int code), (code)) \
    X(martlet_slist *, curl_slist_append, (martlet_slist *list, const char *line), (list, line)) \
    X(void, curl_slist_free_all, (martlet_slist *list), (list)) \
    X(void *, curl_share_init, (void), ()) \
    X(int, curl_share_cleanup, (void *share), (share)) \
    X(int, curl_multi_socket_action, (void *multi, int socket, int events, int *running), \
      (multi, socket, events, running)) \
    X(int, curl_multi_timeout, (void *multi, long *milliseconds), (multi, milliseconds)) \
    X(void *, curl_multi_init, (void), ()) \
    X(int, curl_multi_cleanup, (void *multi), (multi)) \
    X(int, curl_multi_add_handle, (void *multi, void *easy), (multi, easy)) \
    X(int, curl_multi_remove_handle, (void *multi, void *easy), (multi, easy)) \
    X(int, curl_multi_perform, (void *multi, int *running), (multi, running)) \
    X(martlet_message *, curl_multi_info_read, (void *multi, int *left), (multi, left)) \
    X(int, curl_multi_wait, (void *multi, martlet_waitfd *extra, unsigned count, int timeout, int *ready), \
      (multi, extra, count, timeout, ready))

#define MARTLET_ZLIB_FUNCTIONS(X) \
    X(int, inflateInit2_, (martlet_z_stream *stream, int bits, const char *version, int size), \
      (stream, bits, version, size)) \
    X(int, inflate, (martlet_z_stream *stream, int flush), (stream, flush)) \
    X(int, deflateInit2_, \
      (martlet_z_stream *stream, int level, int method, int bits, int memory, int strategy, const char *version, \
       int size), \
      (stream, level, method, bits, memory, strategy, version, size)) \
    X(int, deflate, (martlet_z_stream *stream, int flush), (stream, flush)) \
    X(int, deflateEnd, (martlet_z_stream *stream), (stream)) \
    X(int, inflateReset, (martlet_z_stream *stream), (stream)) \
    X(int, inflateResetKeep, (martlet_z_stream *stream), (stream)) \
    X(int, inflateEnd, (martlet_z_stream *stream), (stream))

#define MARTLET_BROTLI_FUNCTIONS(X) \
    X(void *, BrotliDecoderCreateInstance, (void *alloc, void *release, void *opaque), (alloc, release, opaque)) \
    X(void, BrotliDecoderDestroyInstance, (void *state), (state)) \
    X(int, BrotliDecoderDecompressStream, \
      (void *state, size_t *in_left, const void **in, size_t *out_left, void **out, size_t *total), \
      (state, in_left, in, out_left, out, total))

#define MARTLET_ZSTD_FUNCTIONS(X) \
    X(void *, ZSTD_createDStream, (void), ()) \
    X(size_t, ZSTD_freeDStream, (void *state), (state)) \
    X(unsigned, ZSTD_isError, (size_t result), (result)) \
    X(size_t, ZSTD_decompressStream, (void *state, martlet_zstd_output *out, martlet_zstd_input *in), (state, out, in))

#define MARTLET_PSL_FUNCTIONS(X) \
    X(void *, psl_latest, (const char *file), (file)) \
    X(int, psl_is_public_suffix, (const void *list, const char *domain), (list, domain))

#define MARTLET_DECLARE(result, name, parameters, arguments) result martlet_##name parameters;
MARTLET_CURL_FUNCTIONS(MARTLET_DECLARE)
MARTLET_ZLIB_FUNCTIONS(MARTLET_DECLARE)
MARTLET_BROTLI_FUNCTIONS(MARTLET_DECLARE)
MARTLET_ZSTD_FUNCTIONS(MARTLET_DECLARE)
MARTLET_PSL_FUNCTIONS(MARTLET_DECLARE)

// Swift cannot make variadic calls, so each type of argument has a function.
typedef size_t (*martlet_data_callback)(char *bytes, size_t size, size_t count, void *context);
typedef int (*martlet_seek_callback)(void *context, int64_t offset, int origin);
typedef int (*martlet_progress_callback)(void *context, int64_t down_total, int64_t down, int64_t up_total, int64_t up);
typedef int (*martlet_prereq_callback)(void *context, char *remote, char *local, int remote_port, int local_port);
typedef int (*martlet_open_callback)(void *context, int purpose, martlet_socket_kind *kind);
typedef int (*martlet_close_callback)(void *context, int socket);
typedef int (*martlet_lookup_callback)(void *resolver, void *reserved, void *context);
typedef int (*martlet_debug_callback)(void *easy, int type, char *bytes, size_t count, void *context);
typedef int (*martlet_socket_callback)(void *easy, int socket, int what, void *context, void *socket_context);

int martlet_set_long(void *easy, int option, long value);
int martlet_set_offset(void *easy, int option, int64_t value);
int martlet_set_pointer(void *easy, int option, const void *value);
int martlet_set_data_callback(void *easy, int option, martlet_data_callback value);
int martlet_set_seek_callback(void *easy, int option, martlet_seek_callback value);
int martlet_set_progress_callback(void *easy, int option, martlet_progress_callback value);
int martlet_set_prereq_callback(void *easy, int option, martlet_prereq_callback value);
int martlet_set_open_callback(void *easy, int option, martlet_open_callback value);
int martlet_set_close_callback(void *easy, int option, martlet_close_callback value);
int martlet_set_lookup_callback(void *easy, int option, martlet_lookup_callback value);
int martlet_set_debug_callback(void *easy, int option, martlet_debug_callback value);
int martlet_multi_set_socket_callback(void *multi, martlet_socket_callback callback, void *context);
int martlet_share_connections(void *share);
int martlet_multi_set_long(void *multi, int option, long value);
int martlet_get_info(void *easy, int info, void *value);

// The size of the calling thread's stack, or 0 if that is not known.
size_t martlet_stack_size(void);

// Glibc's Swift module leaves out eventfd and epoll. Every descriptor made here closes on exec.
typedef struct {
    int descriptor;
    int events;
} martlet_event;

int martlet_make_eventfd(void);
int martlet_make_socket(const martlet_socket_kind *kind);
// How many bytes the peer has yet to take from a socket, or 0 if that is not known.
int martlet_count_unsent(int socket);
// The epoll reports each write to the eventfd `bell` once, so that nobody needs to read it.
int martlet_make_epoll(int bell);
// Changes what a descriptor is watched for. No events means that it is not watched.
int martlet_epoll_change(int epoll, int descriptor, int old_events, int new_events);

enum { MARTLET_MAX_EVENTS = 512 };
int martlet_epoll_wait(int epoll, martlet_event events[], int milliseconds);
