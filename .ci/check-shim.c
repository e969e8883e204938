// Compiles only if the shim's numbers and layouts are those of the real headers.
#define _GNU_SOURCE
#define CURL_DISABLE_DEPRECATION
#include <brotli/decode.h>
#include <curl/curl.h>
#include <nghttp2/nghttp2.h>
#include <openssl/ssl.h>
#include <sys/epoll.h>
#include <zlib.h>
#include <zstd.h>

#include "../Sources/CCurlShim/include/CCurlShim.h"

#define SAME_VALUE(name, value) _Static_assert(name == value, #name);
MARTLET_CONSTANTS(SAME_VALUE)

#define SAME_FIELD(ours, theirs, field) \
    _Static_assert(sizeof(ours) == sizeof(theirs) && offsetof(ours, field) == offsetof(theirs, field), #field);
SAME_FIELD(martlet_message, CURLMsg, easy_handle)
SAME_FIELD(martlet_message, CURLMsg, data)
SAME_FIELD(martlet_blob, struct curl_blob, flags)
SAME_FIELD(martlet_z_stream, z_stream, avail_in)
SAME_FIELD(martlet_z_stream, z_stream, next_out)
SAME_FIELD(martlet_z_stream, z_stream, avail_out)
SAME_FIELD(martlet_z_stream, z_stream, data_type)
SAME_FIELD(martlet_zstd_input, ZSTD_inBuffer, pos)
SAME_FIELD(martlet_zstd_output, ZSTD_outBuffer, pos)
SAME_FIELD(martlet_frame_header, nghttp2_frame_hd, stream_id)
SAME_FIELD(martlet_frame_header, nghttp2_frame_hd, flags)
SAME_FIELD(martlet_nv, nghttp2_nv, valuelen)
SAME_FIELD(martlet_setting, nghttp2_settings_entry, value)
SAME_FIELD(martlet_data_provider, nghttp2_data_provider, read_callback)
_Static_assert(offsetof(martlet_frame, last_stream_id) == offsetof(nghttp2_rst_stream, error_code), "a reset's code");
_Static_assert(offsetof(martlet_frame, error_code) == offsetof(nghttp2_goaway, error_code), "error_code");
_Static_assert(offsetof(martlet_socket_kind, socktype) == offsetof(struct curl_sockaddr, socktype), "socktype");
_Static_assert(offsetof(martlet_socket_kind, protocol) == offsetof(struct curl_sockaddr, protocol), "protocol");
_Static_assert(offsetof(martlet_socket_kind, addr) == offsetof(struct curl_sockaddr, addr), "addr");
_Static_assert(MARTLET_OPENSSL_INIT_NO_ATEXIT == OPENSSL_INIT_NO_ATEXIT, "OPENSSL_INIT_NO_ATEXIT");
_Static_assert(sizeof(curl_off_t) == sizeof(int64_t), "curl_off_t");
