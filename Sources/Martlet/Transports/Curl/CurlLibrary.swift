#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// What is true of the libcurl that was loaded.
    enum CurlLibrary {
        /// From 7.84 until 8.1, a reused easy handle writes to freed memory when a reply's first header line is folded.
        /// That happens before any callback sees the line, and `curl_easy_reset` does not prevent it.
        static let canReuseHandles: Bool = {
            let name: String = String(cString: martlet_curl_version()).cut(at: " ").head
            let version: [Int] = name.cut(at: "/").tail?.pieces(separatedBy: ".").compactMap { Int($0) } ?? []
            return version.count >= 2
                && (version.lexicographicallyPrecedes([7, 84]) || !version.lexicographicallyPrecedes([8, 1]))
        }()

        /// Whether the system's authorities are in one readable file.
        static let hasCABundle: Bool = {
            guard let easy = martlet_curl_easy_init() else { return false }
            defer { martlet_curl_easy_cleanup(easy) }
            var path: UnsafePointer<CChar>?
            return martlet_get_info(easy, M_CURLINFO_CAINFO, &path) == 0 && path.map { access($0, R_OK) == 0 } == true
        }()
    }
#endif
