#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A transport's settings, checked and spelled as libcurl's options.
    struct CurlSettings: Sendable {
        /// The Base64 of a SHA-256 hash.
        private static let pinLength = 44

        private(set) var options: [(option: Int32, value: String?, name: String)] = []
        let connections: Int
        let hasPins: Bool
        private let clientFiles: [URL]
        let trust: CurlTrust
        /// The authorities that verify an https proxy, whichever authorities verify the origin.
        let systemTrust: CurlTrust
        private let route: CurlTransport.Route

        init(tls: CurlTransport.TLS, route: CurlTransport.Route, connections: Int) throws {
            guard CurlTransport.isAvailable else {
                throw ServiceError.invalid("libcurl.so.4 could not be loaded; install it, or use URLSessionTransport")
            }
            guard connections > 0 else { throw ServiceError.invalid("maxConnectionsPerHost must be at least 1") }
            self.connections = min(connections, ConnectionLimit.greatest)
            hasPins = !tls.pinnedKeys.isEmpty
            clientFiles = [tls.clientCertificate?.file, tls.clientCertificate?.keyFile].compactMap { $0 }
            self.route = route
            let system = CurlTrust()
            systemTrust = system
            trust = try tls.caFile.map { CurlTrust(file: try Self.path(of: $0, called: "CA file")) } ?? system
            add(trust, as: (M_CURLOPT_CAINFO, M_CURLOPT_CAPATH))
            add(system, as: (M_CURLOPT_PROXY_CAINFO, M_CURLOPT_PROXY_CAPATH))
            try add(tls)
            try add(route)
            if let bad = options.first(where: { $0.value?.utf8.contains(0) == true }) {
                throw ServiceError.invalid("The \(bad.name) holds a NUL character")
            }
        }

        var hasClientCertificate: Bool { !clientFiles.isEmpty }

        /// What changes when the authorities or the client's certificate do.
        var fingerprint: [File.Status?] { trust.fingerprint + clientFiles.map { File.Status(path: $0.path) } }

        func proxy(for origin: String) -> Proxy? {
            switch route {
            case .environment: Proxy(forOrigin: origin)
            case .proxy(let url): Proxy(url: url.absoluteString)
            case .direct, .unixSocket: nil
            }
        }

        private mutating func add(_ trust: CurlTrust, as option: (file: Int32, folders: Int32)) {
            if trust.file != nil, TLSContext.isAvailable {
                // Clear libcurl's CA file and folder, because `TrustStore` verifies certificates instead.
                return options += [(option.file, nil, "CA file"), (option.folders, nil, "CA folder")]
            }
            if let file = trust.file { options.append((option.file, file, "CA file")) }
            // A file takes the place of libcurl's built-in folder too.
            if trust.file != nil || trust.folders != nil {
                options.append((option.folders, trust.folders, "folder in SSL_CERT_DIR"))
            }
        }

        private mutating func add(_ tls: CurlTransport.TLS) throws {
            if hasPins {
                options.append(
                    (M_CURLOPT_PINNEDPUBLICKEY, try tls.pinnedKeys.map(Self.pin).joined(separator: ";"), "pin"))
            }
            guard let client = tls.clientCertificate else { return }
            try add(file: client.file, as: M_CURLOPT_SSLCERT, name: "client certificate")
            if ["p12", "pfx"].contains(client.file.pathExtension.lowercased()) {
                guard client.keyFile == nil else { throw ServiceError.invalid("A PKCS #12 file takes no keyFile") }
                options.append((M_CURLOPT_SSLCERTTYPE, "P12", "PKCS #12 file"))
            }
            if let key = client.keyFile { try add(file: key, as: M_CURLOPT_SSLKEY, name: "client key") }
            // With no password at all, OpenSSL would ask for one on the terminal.
            options.append((M_CURLOPT_KEYPASSWD, client.password ?? "", "key's password"))
        }

        private mutating func add(_ route: CurlTransport.Route) throws {
            switch route {
            case .environment, .direct: break
            case .proxy(let url):
                guard ["http", "https", "socks5", "socks5h"].contains(url.scheme?.lowercased()),
                    url.host?.isEmpty == false
                else { throw ServiceError.invalid("The proxy's URL needs a host, and http, https, socks5 or socks5h") }
            case .unixSocket(let path):
                guard (1...107).contains(path.utf8.count) else {
                    throw ServiceError.invalid("A Unix socket's path must be 1 to 107 bytes long")
                }
                options.append((M_CURLOPT_UNIX_SOCKET_PATH, path, "Unix socket"))
            }
        }

        private mutating func add(file: URL, as option: Int32, name: String) throws {
            options.append((option, try Self.path(of: file, called: name), name))
        }

        private static func path(of file: URL, called name: String) throws -> String {
            guard file.isFileURL, FileManager.default.isReadableFile(atPath: file.path) else {
                throw ServiceError.invalid("The \(name) \(file.lastPathComponent) is not a readable file")
            }
            return file.path
        }

        private static func pin(_ text: String) throws -> String {
            // Base64 may itself start with a slash, so the hash is taken from the end.
            let hash: Substring = text.trimmed.suffix(pinLength)
            let prefix: Substring = text.trimmed.dropLast(pinLength)
            guard prefix == "sha256/" || prefix == "sha256//", Data(base64Encoded: String(hash))?.count == 32 else {
                throw ServiceError.invalid("A pinned key must be \"sha256/\" and the Base64 of a 32-byte hash")
            }
            return "sha256//" + hash
        }
    }
#endif
