#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// What is true of the libcurl that was loaded.
    enum CurlLibrary {
        /// From 7.84 until 8.1, a reused easy handle writes to freed memory when a response's first header line is
        /// folded. That happens before any callback sees the line, and `curl_easy_reset` does not prevent it.
        static let canReuseHandles: Bool = isBefore(7, 84) || !isBefore(8, 1)

        /// Whether there is a callback just before a request is sent, and so a way to stop a second sending.
        static let reportsEachSend: Bool = !isBefore(7, 80)

        /// Whether an HTTP/2 connection takes a second request only once the first has its response.
        static let joinsOnlyAfterAResponse: Bool = !isBefore(8, 12) && isBefore(8, 17)

        /// Whether an HTTP/2 response that overtakes its upload can stall it, or is lost when another transfer reads
        /// it.
        static let mishandlesEarlyAnswers: Bool = isBefore(8, 1)

        /// Whether an HTTP/2 body is passed on as it is read, with no buffer between.
        static let deliversOnArrival: Bool = !isBefore(8, 8)

        /// Whether an HTTP/2 response is left unread while its upload is paused.
        static let sleepsOnPausedUploads: Bool = !isBefore(8, 0) && isBefore(8, 9)

        /// Whether a paused response is read on into memory for as long as its upload moves.
        static let readsOnWhileUploading: Bool = !isBefore(8, 7) && isBefore(8, 23)

        /// Whether a connection is closed once about 1,000 frames have come for streams that were reset. nghttp2 does
        /// so.
        static let punishesLateFrames: Bool = !version(of: "nghttp2").lexicographicallyPrecedes([1, 67])

        /// The readable file that holds the system's authorities, if libcurl names one.
        static let caBundle: String? = {
            guard let easy = martlet_curl_easy_init() else { return nil }
            defer { martlet_curl_easy_cleanup(easy) }
            var path: UnsafePointer<CChar>?
            guard martlet_get_info(easy, M_CURLINFO_CAINFO, &path) == 0, let path, access(path, R_OK) == 0 else {
                return nil
            }
            return String(cString: path)
        }()

        static func isBefore(_ major: Int, _ minor: Int) -> Bool { version.lexicographicallyPrecedes([major, minor]) }

        private static let version: [Int] = version(of: "libcurl")

        /// From a text like "libcurl/8.5.0 zlib/1.3 nghttp2/1.59.0". Empty if the part is not there.
        private static func version(of part: String) -> [Int] {
            let parts: [String] = String(cString: martlet_curl_version()).pieces(separatedBy: " ")
            let number: String? = parts.first { $0.begins(with: part + "/") }?.cut(at: "/").tail
            return number?.pieces(separatedBy: ".").compactMap { Int($0) } ?? []
        }
    }
#endif
