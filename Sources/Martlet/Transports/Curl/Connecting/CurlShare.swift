#if os(Linux)
    internal import CCurlShim

    /// A share handle: a few connections, and the TLS sessions that later ones resume.
    ///
    /// libcurl searches its list of connections at every read and write, so no list may grow long.
    final class CurlShare {
        private static let limit = 16

        let pointer: UnsafeMutableRawPointer
        var handleCount = 0

        init() throws {
            guard let pointer = martlet_curl_share_init() else { throw ServiceError.libcurlOutOfMemory }
            self.pointer = pointer
            // A wire with its own multi handle keeps its connection in that handle. Share DNS instead, or each wire
            // would look up its host again.
            _ = martlet_share(pointer, CurlMulti.canCloseConnections ? M_CURL_LOCK_DATA_CONNECT : M_CURL_LOCK_DATA_DNS)
            _ = martlet_share(pointer, M_CURL_LOCK_DATA_SSL_SESSION)
        }

        deinit { _ = martlet_curl_share_cleanup(pointer) }

        var hasRoom: Bool { handleCount < Self.limit }
    }
#endif
