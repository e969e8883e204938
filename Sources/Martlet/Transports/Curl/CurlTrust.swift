#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Where the trusted authorities are kept. With neither a file nor folders, libcurl's built-in places are used.
    struct CurlTrust: Sendable {
        var file: String?
        /// Folders of hashed certificates, separated by colons. With any, libcurl parses `file` for each connection.
        var folders: String?
        /// The environment variable that named the file.
        private var variable: String?

        init(file: String) { self.file = file }

        /// The system's authorities, or those that the environment names, by the rules of the `curl` command.
        init() {
            func value(_ name: String) -> String? {
                getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
            }
            variable = ["CURL_CA_BUNDLE", "SSL_CERT_FILE"].first { value($0) != nil }
            file = variable.flatMap(value) ?? CurlLibrary.caBundle
            folders = variable == "CURL_CA_BUNDLE" ? nil : value("SSL_CERT_DIR")
        }

        /// What changes when an authority is added or removed.
        var fingerprint: [File.Status?] {
            let paths: [String] = (file.map { [$0] } ?? []) + (folders?.pieces(separatedBy: ":") ?? [])
            return paths.map(File.Status.init(path:))
        }

        /// Why TLS cannot work, if a variable names a file that is not there.
        var problem: ServiceError? {
            guard let variable, let file, access(file, R_OK) != 0 else { return nil }
            return ServiceError(File.failure("read the authorities that \(variable) names,", file, kind: .badInput))
        }
    }
#endif
