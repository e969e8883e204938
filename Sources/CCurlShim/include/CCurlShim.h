// The parts of libcurl, OpenSSL, nghttp2, zlib, Brotli, Zstandard and libpsl that Martlet uses, found at run time so
// that users need no headers.
// .ci/check-shim.c holds every number and layout here against the real headers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MARTLET_CONSTANTS(X) \
    X(CURLOPT_URL, 10002) \
    X(CURLOPT_USERAGENT, 10018) \
    X(CURLOPT_OPENSOCKETFUNCTION, 20163) \
    X(CURLOPT_OPENSOCKETDATA, 10164) \
    X(CURLOPT_SHARE, 10100) \
    X(CURLOPT_ERRORBUFFER, 10010) \
    X(CURLOPT_NOSIGNAL, 99) \
    X(CURLOPT_QUICK_EXIT, 322) \
    X(CURLOPT_HTTP_VERSION, 84) \
    X(CURLOPT_BUFFERSIZE, 98) \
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
    X(CURLOPT_SSLCERT_BLOB, 40291) \
    X(CURLOPT_SSLKEY_BLOB, 40292) \
    X(CURL_BLOB_COPY, 1) \
    X(CURLOPT_RESOLVE, 10203) \
    X(CURLOPT_DNS_CACHE_TIMEOUT, 92) \
    X(CURLOPT_KEYPASSWD, 10026) \
    X(CURLOPT_PROXY, 10004) \
    X(CURLOPT_PROXY_SSLVERSION, 250) \
    X(CURLOPT_NOPROXY, 10177) \
    X(CURLOPT_UNIX_SOCKET_PATH, 10231) \
    X(CURLOPT_CONNECT_ONLY, 141) \
    X(CURLOPT_HTTPPROXYTUNNEL, 61) \
    X(CURLMOPT_SOCKETFUNCTION, 20001) \
    X(CURLMOPT_SOCKETDATA, 10002) \
    X(CURLSHOPT_SHARE, 1) \
    X(CURL_LOCK_DATA_DNS, 3) \
    X(CURL_LOCK_DATA_CONNECT, 5) \
    X(CURL_POLL_IN, 1) \
    X(CURL_POLL_OUT, 2) \
    X(CURL_SOCKET_TIMEOUT, -1) \
    X(CURL_SOCKET_BAD, -1) \
    X(EPOLLIN, 1) \
    X(EPOLLOUT, 4) \
    X(CURLINFO_NAMELOOKUP_TIME_T, 6291507) \
    X(CURLINFO_CONNECT_TIME_T, 6291508) \
    X(CURLINFO_APPCONNECT_TIME_T, 6291512) \
    X(CURLINFO_ACTIVESOCKET, 0x50002C) \
    X(CURLINFO_OS_ERRNO, 2097177) \
    X(CURLINFO_HTTP_CONNECTCODE, 2097174) \
    X(CURLINFO_CAINFO, 1048637) \
    X(CURLE_URL_MALFORMAT, 3) \
    X(CURLE_NOT_BUILT_IN, 4) \
    X(CURLE_COULDNT_RESOLVE_PROXY, 5) \
    X(CURLE_COULDNT_RESOLVE_HOST, 6) \
    X(CURLE_COULDNT_CONNECT, 7) \
    X(CURLE_OUT_OF_MEMORY, 27) \
    X(CURLE_OPERATION_TIMEDOUT, 28) \
    X(CURLE_SSL_CONNECT_ERROR, 35) \
    X(CURLE_AGAIN, 81) \
    X(CURLE_SSL_CERTPROBLEM, 58) \
    X(CURLE_SSL_CIPHER, 59) \
    X(CURLE_PEER_FAILED_VERIFICATION, 60) \
    X(CURLE_SSL_CACERT_BADFILE, 77) \
    X(CURLE_SSL_PINNEDPUBKEYNOTMATCH, 90) \
    X(CURLE_SSL_CLIENTCERT, 98) \
    X(CURL_HTTP_VERSION_1_1, 2) \
    X(CURL_SSLVERSION_TLSv1_2, 6) \
    X(CURLMSG_DONE, 1) \
    X(CURL_GLOBAL_DEFAULT, 3) \
    X(CURL_ERROR_SIZE, 256) \
    X(CURLOPT_SSL_CTX_FUNCTION, 20108) \
    X(CURLOPT_SSL_CTX_DATA, 10109) \
    X(CURLOPT_SSL_ENABLE_ALPN, 226) \
    X(CURL_LOCK_DATA_SSL_SESSION, 4) \
    X(SSL_CB_HANDSHAKE_DONE, 0x20) \
    X(SSL_CB_CONNECT_EXIT, 0x1002) \
    X(SSL_CB_READ_ALERT, 0x4004) \
    X(SSL_OP_NO_TICKET, 0x4000) \
    X(SSL_AD_CLOSE_NOTIFY, 0) \
    X(SSL_CTRL_SET_READ_AHEAD, 41) \
    X(SSL_CTRL_SET_VERIFY_CERT_STORE, 106) \
    X(SSL_CTRL_SET_CHAIN_CERT_STORE, 107) \
    X(X509_V_FLAG_PARTIAL_CHAIN, 0x80000) \
    X(BIO_CTRL_EOF, 2) \
    X(NGHTTP2_DATA, 0) \
    X(NGHTTP2_HEADERS, 1) \
    X(NGHTTP2_RST_STREAM, 3) \
    X(NGHTTP2_SETTINGS, 4) \
    X(NGHTTP2_PING, 6) \
    X(NGHTTP2_GOAWAY, 7) \
    X(NGHTTP2_FLAG_ACK, 1) \
    X(NGHTTP2_FLAG_END_STREAM, 1) \
    X(NGHTTP2_DATA_FLAG_EOF, 1) \
    X(NGHTTP2_SETTINGS_ENABLE_PUSH, 2) \
    X(NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 3) \
    X(NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 4) \
    X(NGHTTP2_NO_ERROR, 0) \
    X(NGHTTP2_REFUSED_STREAM, 7) \
    X(NGHTTP2_CANCEL, 8) \
    X(NGHTTP2_COMPRESSION_ERROR, 9) \
    X(NGHTTP2_HTTP_1_1_REQUIRED, 13) \
    X(NGHTTP2_ERR_DEFERRED, -508) \
    X(NGHTTP2_ERR_FRAME_SIZE_ERROR, -522) \
    X(Z_OK, 0) \
    X(Z_STREAM_END, 1) \
    X(Z_BUF_ERROR, -5) \
    X(BROTLI_DECODER_RESULT_ERROR, 0) \
    X(BROTLI_DECODER_RESULT_SUCCESS, 1)

#define MARTLET_DEFINE(name, value) static const int M_##name = value;
MARTLET_CONSTANTS(MARTLET_DEFINE)

enum { MARTLET_OPENSSL_INIT_NO_ATEXIT = 0x80000 };
// Newer than the headers that are checked. An older libcurl refuses them.
static const int M_CURLMOPT_RESOLVE_THREADS_MAX = 20, M_CURLMOPT_QUICK_EXIT = 21;

typedef struct {
    int msg;
    void *easy_handle;
    union {
        void *whatever;
        int result;
    } data;
} martlet_message;

// The start of a curl_sockaddr.
typedef struct {
    int family, socktype, protocol;
    unsigned addrlen;
    char addr[];
} martlet_socket_kind;

typedef struct {
    const void *data;
    size_t len;
    unsigned flags;
} martlet_blob;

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

typedef struct {
    size_t length;
    int32_t stream_id;
    uint8_t type, flags, reserved;
} martlet_frame_header;

// The start of an nghttp2_frame. The last two members are a GOAWAY's.
typedef struct {
    martlet_frame_header hd;
    int32_t last_stream_id;
    uint32_t error_code;
} martlet_frame;

typedef struct {
    const void *name, *value;
    size_t namelen, valuelen;
    uint8_t flags;
} martlet_nv;

typedef struct {
    int32_t settings_id;
    uint32_t value;
} martlet_setting;

typedef struct {
    void *source;
    ptrdiff_t (*read_callback)(void *session, int32_t stream, void *bytes, size_t count, uint32_t *flags, void *source,
                               void *context);
} martlet_data_provider;

typedef int (*martlet_frame_callback)(void *session, const martlet_frame *frame, void *context);
typedef int (*martlet_unsent_callback)(void *session, const martlet_frame *frame, int error, void *context);
typedef int (*martlet_field_callback)(void *session, const martlet_frame *frame, const void *name, size_t name_size,
                                      const void *value, size_t value_size, uint8_t flags, void *context);
typedef int (*martlet_chunk_callback)(void *session, uint8_t flags, int32_t stream, const void *bytes, size_t count,
                                      void *context);
typedef int (*martlet_closed_callback)(void *session, int32_t stream, uint32_t error, void *context);
typedef void (*martlet_tls_info_callback)(const void *ssl, int event, int value);
typedef int (*martlet_verify_callback)(void *verification, void *context);

// Each loads one library and says whether all its functions were found. Call it once, before any of them.
bool martlet_load_curl(void);
// These two take the copy that the loaded libcurl uses.
bool martlet_load_openssl(void);
bool martlet_load_nghttp2(void);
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
    X(int, curl_easy_send, (void *easy, const void *bytes, size_t count, size_t *sent), (easy, bytes, count, sent)) \
    X(int, curl_easy_recv, (void *easy, void *bytes, size_t count, size_t *read), (easy, bytes, count, read)) \
    X(const char *, curl_easy_strerror, (int code), (code)) \
    X(void *, curl_slist_append, (void *list, const char *text), (list, text)) \
    X(void, curl_slist_free_all, (void *list), (list)) \
    X(void *, curl_share_init, (void), ()) \
    X(int, curl_share_cleanup, (void *share), (share)) \
    X(int, curl_multi_socket_action, (void *multi, int socket, int events, int *running), \
      (multi, socket, events, running)) \
    X(int, curl_multi_socket_all, (void *multi, int *running), (multi, running)) \
    X(int, curl_multi_timeout, (void *multi, long *milliseconds), (multi, milliseconds)) \
    X(void *, curl_multi_init, (void), ()) \
    X(int, curl_multi_cleanup, (void *multi), (multi)) \
    X(int, curl_multi_add_handle, (void *multi, void *easy), (multi, easy)) \
    X(int, curl_multi_remove_handle, (void *multi, void *easy), (multi, easy)) \
    X(martlet_message *, curl_multi_info_read, (void *multi, int *left), (multi, left))

#define MARTLET_OPENSSL_FUNCTIONS(X) \
    X(int, SSL_CTX_up_ref, (void *tls), (tls)) \
    X(void, SSL_CTX_free, (void *tls), (tls)) \
    X(long, SSL_CTX_ctrl, (void *tls, int command, long number, void *pointer), (tls, command, number, pointer)) \
    X(uint64_t, SSL_CTX_clear_options, (void *tls, uint64_t options), (tls, options)) \
    X(int, SSL_CTX_set_ex_data, (void *tls, int index, void *data), (tls, index, data)) \
    X(void *, SSL_CTX_get_ex_data, (const void *tls, int index), (tls, index)) \
    X(int, SSL_CTX_set_alpn_protos, (void *tls, const void *names, unsigned size), (tls, names, size)) \
    X(void, SSL_CTX_set_info_callback, (void *tls, martlet_tls_info_callback call), (tls, call)) \
    X(void, SSL_CTX_set_cert_verify_callback, (void *tls, martlet_verify_callback call, void *context), \
      (tls, call, context)) \
    X(void *, SSL_get_SSL_CTX, (const void *ssl), (ssl)) \
    X(void, SSL_get0_alpn_selected, (const void *ssl, const void **name, unsigned *size), (ssl, name, size)) \
    X(long, SSL_get_verify_result, (const void *ssl), (ssl)) \
    X(const char *, X509_verify_cert_error_string, (long code), (code)) \
    X(void *, BIO_new_file, (const char *path, const char *mode), (path, mode)) \
    X(void *, BIO_new_mem_buf, (const void *bytes, int count), (bytes, count)) \
    X(long, BIO_ctrl, (void *bio, int command, long number, void *pointer), (bio, command, number, pointer)) \
    X(int, BIO_free, (void *bio), (bio)) \
    X(int, PEM_bytes_read_bio, \
      (void **bytes, long *size, char **found, const char *name, void *bio, void *ask, void *context), \
      (bytes, size, found, name, bio, ask, context)) \
    X(void, CRYPTO_free, (void *pointer, const char *file, int line), (pointer, file, line)) \
    X(void, ERR_clear_error, (void), ()) \
    X(void *, OPENSSL_sk_value, (const void *stack, int index), (stack, index)) \
    X(void *, d2i_X509_AUX, (void **certificate, const void **bytes, long size), (certificate, bytes, size)) \
    X(void, X509_free, (void *certificate), (certificate)) \
    X(void *, X509_get_issuer_name, (const void *certificate), (certificate)) \
    X(int, X509_NAME_get0_der, (void *name, const void **bytes, size_t *size), (name, bytes, size)) \
    X(void *, X509_STORE_new, (void), ()) \
    X(void, X509_STORE_free, (void *store), (store)) \
    X(int, X509_STORE_set_flags, (void *store, unsigned long flags), (store, flags)) \
    X(int, X509_STORE_add_cert, (void *store, void *certificate), (store, certificate)) \
    X(int, X509_STORE_load_locations, (void *store, const char *file, const char *folders), (store, file, folders)) \
    X(void *, X509_STORE_CTX_get0_untrusted, (void *verification), (verification)) \
    X(int, X509_verify_cert, (void *verification), (verification))

#define MARTLET_NGHTTP2_FUNCTIONS(X) \
    X(int, nghttp2_session_callbacks_new, (void **callbacks), (callbacks)) \
    X(void, nghttp2_session_callbacks_del, (void *callbacks), (callbacks)) \
    X(void, nghttp2_session_callbacks_set_on_begin_headers_callback, (void *callbacks, martlet_frame_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_header_callback, (void *callbacks, martlet_field_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_data_chunk_recv_callback, (void *callbacks, martlet_chunk_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_frame_recv_callback, (void *callbacks, martlet_frame_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_frame_send_callback, (void *callbacks, martlet_frame_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_frame_not_send_callback, (void *callbacks, martlet_unsent_callback call), \
      (callbacks, call)) \
    X(void, nghttp2_session_callbacks_set_on_stream_close_callback, (void *callbacks, martlet_closed_callback call), \
      (callbacks, call)) \
    X(int, nghttp2_option_new, (void **option), (option)) \
    X(void, nghttp2_option_del, (void *option), (option)) \
    X(void, nghttp2_option_set_no_auto_window_update, (void *option, int value), (option, value)) \
    X(void, nghttp2_option_set_no_http_messaging, (void *option, int value), (option, value)) \
    X(void, nghttp2_option_set_max_send_header_block_length, (void *option, size_t size), (option, size)) \
    X(int, nghttp2_session_client_new2, (void **session, const void *callbacks, void *context, const void *option), \
      (session, callbacks, context, option)) \
    X(void, nghttp2_session_del, (void *session), (session)) \
    X(ptrdiff_t, nghttp2_session_mem_recv, (void *session, const void *bytes, size_t count), (session, bytes, count)) \
    X(ptrdiff_t, nghttp2_session_mem_send, (void *session, const void **bytes), (session, bytes)) \
    X(int, nghttp2_session_resume_data, (void *session, int32_t stream), (session, stream)) \
    X(uint32_t, nghttp2_session_get_remote_settings, (void *session, int setting), (session, setting)) \
    X(int32_t, nghttp2_session_get_local_window_size, (void *session), (session)) \
    X(int32_t, nghttp2_session_get_stream_local_window_size, (void *session, int32_t stream), (session, stream)) \
    X(int32_t, nghttp2_session_get_stream_remote_window_size, (void *session, int32_t stream), (session, stream)) \
    X(int, nghttp2_submit_settings, (void *session, uint8_t flags, const martlet_setting *settings, size_t count), \
      (session, flags, settings, count)) \
    X(int32_t, nghttp2_submit_request, \
      (void *session, const void *priority, const martlet_nv *fields, size_t count, \
       const martlet_data_provider *body, void *context), \
      (session, priority, fields, count, body, context)) \
    X(int, nghttp2_submit_rst_stream, (void *session, uint8_t flags, int32_t stream, uint32_t error), \
      (session, flags, stream, error)) \
    X(int, nghttp2_submit_window_update, (void *session, uint8_t flags, int32_t stream, int32_t size), \
      (session, flags, stream, size)) \
    X(int, nghttp2_submit_ping, (void *session, uint8_t flags, const void *bytes), (session, flags, bytes)) \
    X(const char *, nghttp2_strerror, (int error), (error)) \
    X(const char *, nghttp2_http2_strerror, (uint32_t error), (error))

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
MARTLET_OPENSSL_FUNCTIONS(MARTLET_DECLARE)
MARTLET_NGHTTP2_FUNCTIONS(MARTLET_DECLARE)
MARTLET_ZLIB_FUNCTIONS(MARTLET_DECLARE)
MARTLET_BROTLI_FUNCTIONS(MARTLET_DECLARE)
MARTLET_ZSTD_FUNCTIONS(MARTLET_DECLARE)
MARTLET_PSL_FUNCTIONS(MARTLET_DECLARE)

// Lifts the limits on the frames of one head, and on frames for streams that were reset, where nghttp2 has them.
void martlet_nghttp2_lift_limits(void *option, size_t continuations);

// Swift cannot make variadic calls, so each type of argument has a function.
typedef int (*martlet_open_callback)(void *context, int purpose, martlet_socket_kind *kind);
typedef int (*martlet_tls_callback)(void *easy, void *tls, void *context);
typedef int (*martlet_socket_callback)(void *easy, int socket, int what, void *context, void *socket_context);

int martlet_set_long(void *easy, int option, long value);
int martlet_set_pointer(void *easy, int option, const void *value);
int martlet_set_open_callback(void *easy, int option, martlet_open_callback value);
int martlet_set_tls_callback(void *easy, int option, martlet_tls_callback value);
int martlet_multi_set_socket_callback(void *multi, martlet_socket_callback callback, void *context);
int martlet_share(void *share, int kind);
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
// Writes the IP address as text, and returns the port. It returns -1 for a Unix socket.
int martlet_socket_address(const martlet_socket_kind *kind, char *text, size_t size);
bool martlet_is_connected(int socket);
// How many bytes the peer has yet to take from a socket, or 0 if that is not known.
int martlet_count_unsent(int socket);
// The epoll reports each write to the eventfd `bell` once, so that nobody needs to read it.
int martlet_make_epoll(int bell);
// Sets what a descriptor is watched for, whether or not it was watched. No events means that it is not.
int martlet_epoll_watch(int epoll, int descriptor, int events);

enum { MARTLET_MAX_EVENTS = 512 };
int martlet_epoll_wait(int epoll, martlet_event events[], int milliseconds);
