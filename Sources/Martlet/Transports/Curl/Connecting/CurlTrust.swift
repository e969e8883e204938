#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Where the trusted authorities are kept. If nothing is set here, libcurl's built-in places are used.
    struct CurlTrust: Hashable, Sendable {
        var file: String?
        var pem: Data?
        /// Folders of hashed certificates, separated by colons.
        var folders: String?
        /// The environment variable that named the file.
        private var variable: String?

        private(set) var isSystem = false

        init(file: String) { self.file = file }

        init(pem: Data) { self.pem = pem }

        /// The system's authorities, or those that the environment names, by the rules of the `curl` command.
        init() {
            isSystem = true
            variable = ["CURL_CA_BUNDLE", "SSL_CERT_FILE"].first { environmentValue([$0]) != nil }
            file = variable.flatMap { environmentValue([$0]) } ?? Self.systemFile
            folders = variable == "CURL_CA_BUNDLE" ? nil : environmentValue(["SSL_CERT_DIR"])
        }

        /// The readable file that holds the system's authorities, if libcurl names one.
        private static let systemFile: String? = {
            guard let easy = martlet_curl_easy_init() else { return nil }
            defer { martlet_curl_easy_cleanup(easy) }
            var path: UnsafePointer<CChar>?
            guard martlet_get_info(easy, M_CURLINFO_CAINFO, &path) == 0, let path, access(path, R_OK) == 0 else {
                return nil
            }
            return String(cString: path)
        }()

        /// Whether there is a list of authorities that a `TrustStore` can read.
        var isKnown: Bool { file != nil || pem != nil }

        /// What changes when an authority is added or removed.
        var fingerprint: [File.Status?] {
            let paths: [String] = (file.map { [$0] } ?? []) + (folders?.pieces(separatedBy: ":") ?? [])
            return paths.map(File.Status.init(path:))
        }

        /// Why the authorities could not be read, if the cause is that their file is not there.
        var problem: ServiceError? {
            guard isKnown else { return .noAuthorities }
            guard let variable, let file, access(file, R_OK) != 0 else { return nil }
            return ServiceError(File.failure("read the authorities that \(variable) names,", file, kind: .badInput))
        }
    }

    extension ServiceError {
        static let noAuthorities = ServiceError(
            .tls,
            "The system has no certificate authorities, so no server can be trusted. Install ca-certificates, or set SSL_CERT_FILE to a PEM file that has some"
        )
    }
#endif
