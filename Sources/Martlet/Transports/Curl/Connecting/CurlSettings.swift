#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A transport's settings, checked and spelled as libcurl's options.
    struct CurlSettings: Sendable {
        enum Value {
            case text(String)
            case bytes(Data)
            /// Takes away libcurl's default.
            case cleared
        }

        /// The Base64 of a SHA-256 hash.
        private static let pinLength = 44

        private(set) var options: [(option: Int32, value: Value, name: String)] = []
        let rules: Pool.Rules
        let hasPins: Bool
        let hasClientCertificate: Bool
        private let clientFiles: [URL]
        let trust: CurlTrust
        /// The authorities that verify an https proxy, whichever authorities verify the origin.
        let systemTrust: CurlTrust
        private let route: CurlTransport.Route
        private let overrides: HostOverrides

        init(tls: CurlTransport.TLS, route: CurlTransport.Route, resolve: [String: [String]], rules: Pool.Rules) throws
        {
            guard CurlTransport.isAvailable else {
                throw ServiceError.invalid("libcurl.so.4 could not be loaded; install it, or use URLSessionTransport")
            }
            self.rules = try Self.checked(rules)
            overrides = try HostOverrides(resolve)
            hasPins = !tls.pinnedKeys.isEmpty
            hasClientCertificate = tls.clientCertificate != nil
            clientFiles = tls.clientCertificate?.files ?? []
            self.route = route
            let system = CurlTrust()
            systemTrust = system
            trust =
                try tls.caPEM.map { CurlTrust(pem: try Self.pem($0, called: "caPEM")) }
                ?? tls.caFile.map { CurlTrust(file: try Self.path(of: $0, called: "CA file")) } ?? system
            add(trust, as: (M_CURLOPT_CAINFO, M_CURLOPT_CAPATH))
            add(system, as: (M_CURLOPT_PROXY_CAINFO, M_CURLOPT_PROXY_CAPATH))
            try add(tls)
            try add(route)
            for case (_, .text(let text), let name) in options where text.utf8.contains(0) {
                throw ServiceError.invalid("The \(name) holds a NUL character")
            }
        }

        /// What changes when the authorities or the client's certificate do.
        var fingerprint: [File.Status?] { trust.fingerprint + clientFiles.map { File.Status(path: $0.path) } }

        func proxy(for origin: String) -> Proxy? {
            switch route {
            case .environment: Proxy(forOrigin: origin)
            case .proxy(let url): Proxy(url: url.absoluteString)
            case .direct, .unixSocket: nil
            }
        }

        /// The `CURLOPT_RESOLVE` entry for the host that libcurl connects to, if `resolve` has one.
        func resolveEntry(for origin: String, through proxy: Proxy?) throws -> String? {
            let address = try Address(origin)
            let isDirect = if case .unixSocket = route { false } else { proxy == nil }
            guard !isDirect else {
                return overrides.entry(
                    host: address.host, port: Int(address.port ?? (address.scheme == "https" ? 443 : 80)))
            }
            guard !overrides.contains(address.host) else {
                throw ServiceError.invalid(
                    "resolve cannot give \(address.host) its address through \(proxy?.name ?? "a Unix socket"); pass route: .direct"
                )
            }
            return proxy?.endpoint.flatMap(overrides.entry)
        }

        private static func checked(_ given: Pool.Rules) throws -> Pool.Rules {
            guard given.connectionsPerHost > 0 else {
                throw ServiceError.invalid("maxConnectionsPerHost must be at least 1")
            }
            guard given.connectTimeout > .zero else {
                throw ServiceError.invalid("connectTimeout must be more than zero")
            }
            guard given.maxConnectionAge ?? .forever > .zero else {
                throw ServiceError.invalid("maxConnectionAge must be more than zero")
            }
            guard given.http != .http2PriorKnowledge || HTTP2Session.isAvailable else {
                throw ServiceError.invalid(".http2PriorKnowledge needs libnghttp2, which this libcurl does not bring")
            }
            return Pool.Rules(
                connectionsPerHost: min(given.connectionsPerHost, ConnectionLimit.greatest),
                connectTimeout: given.connectTimeout.clamped, maxConnectionAge: given.maxConnectionAge?.clamped,
                http: given.http)
        }

        private mutating func add(_ trust: CurlTrust, as option: (file: Int32, folders: Int32)) {
            if trust.isKnown, TLSContext.isAvailable {
                // Clear libcurl's CA file and folder, because `TrustStore` verifies certificates instead.
                return options += [(option.file, .cleared, "CA file"), (option.folders, .cleared, "CA folder")]
            }
            if let file = trust.file { options.append((option.file, .text(file), "CA file")) }
            // A file takes the place of libcurl's built-in folder too.
            if trust.file != nil || trust.folders != nil {
                options.append((option.folders, trust.folders.map(Value.text) ?? .cleared, "folder in SSL_CERT_DIR"))
            }
        }

        private mutating func add(_ tls: CurlTransport.TLS) throws {
            if hasPins {
                options.append(
                    (M_CURLOPT_PINNEDPUBLICKEY, .text(try tls.pinnedKeys.map(Self.pin).joined(separator: ";")), "pin"))
            }
            guard let client = tls.clientCertificate else { return }
            switch client.source {
            case .files(let file, let keyFile):
                try add(file: file, as: M_CURLOPT_SSLCERT, name: "client certificate")
                if ["p12", "pfx"].contains(file.pathExtension.lowercased()) {
                    guard keyFile == nil else { throw ServiceError.invalid("A PKCS #12 file takes no keyFile") }
                    options.append((M_CURLOPT_SSLCERTTYPE, .text("P12"), "PKCS #12 file"))
                }
                if let keyFile { try add(file: keyFile, as: M_CURLOPT_SSLKEY, name: "client key") }
            case .memory(let pem, let keyPEM):
                try add(pem: pem, as: M_CURLOPT_SSLCERT_BLOB, name: "client certificate")
                try add(pem: keyPEM ?? pem, as: M_CURLOPT_SSLKEY_BLOB, name: "client key")
            }
            // With no password at all, OpenSSL would ask for one on the terminal.
            options.append((M_CURLOPT_KEYPASSWD, .text(client.password ?? ""), "key's password"))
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
                options.append((M_CURLOPT_UNIX_SOCKET_PATH, .text(path), "Unix socket"))
            }
        }

        private mutating func add(file: URL, as option: Int32, name: String) throws {
            options.append((option, .text(try Self.path(of: file, called: name)), name))
        }

        private mutating func add(pem: Data, as option: Int32, name: String) throws {
            options.append((option, .bytes(try Self.pem(pem, called: "The " + name)), name))
        }

        private static func pem(_ data: Data, called name: String) throws -> Data {
            // With other TLS libraries, libcurl may take such a value and ignore it.
            guard TLSContext.isAvailable else {
                throw ServiceError.invalid(
                    "\(name) cannot come from memory, since this libcurl is not built on OpenSSL")
            }
            guard data.range(of: Data("-----BEGIN ".utf8)) != nil else {
                throw ServiceError.invalid("\(name) is not PEM. If it is Base64, as in a kubeconfig, decode it first")
            }
            return data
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
