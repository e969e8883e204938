#if os(Linux)
    import Foundation

    extension CurlTransport {
        /// Whom to trust, and who to be, over TLS.
        public struct TLS: Sendable {
            private(set) var caFile: URL?
            private(set) var caPEM: Data?
            let pinnedKeys: [String]
            let clientCertificate: ClientCertificate?

            /// TLS settings for every host that the transport reaches.
            ///
            /// - Parameters:
            ///   - caFile: A PEM file of authorities that are trusted in place of the system's.
            ///   - pinnedKeys: `sha256/BASE64` hashes of public keys. The server's own key must be one of them.
            ///   - clientCertificate: Shown to a server that asks for one.
            public init(caFile: URL? = nil, pinnedKeys: [String] = [], clientCertificate: ClientCertificate? = nil) {
                self.caFile = caFile
                self.pinnedKeys = pinnedKeys
                self.clientCertificate = clientCertificate
            }

            /// The same settings, with the authorities as PEM in memory. With nil, the system's are trusted.
            public init(caPEM: Data?, pinnedKeys: [String] = [], clientCertificate: ClientCertificate? = nil) {
                self.init(pinnedKeys: pinnedKeys, clientCertificate: clientCertificate)
                self.caPEM = caPEM
            }
        }

        /// A client's certificate and private key.
        public struct ClientCertificate: Sendable, CustomStringConvertible {
            enum Source {
                case files(certificate: URL, key: URL?)
                case memory(certificate: Data, key: Data?)
            }

            let source: Source
            let password: String?

            /// A certificate in a PEM file, or in a PKCS #12 file named `.p12` or `.pfx`.
            ///
            /// - Parameters:
            ///   - file: The certificate, and its key unless `keyFile` is given.
            ///   - keyFile: The private key as PEM.
            ///   - password: Unlocks an encrypted key.
            public init(file: URL, keyFile: URL? = nil, password: String? = nil) {
                source = .files(certificate: file, key: keyFile)
                self.password = password
            }

            /// A certificate in memory. Neither it nor its key is ever written to a file.
            ///
            /// - Parameters:
            ///   - pem: The certificate and any intermediate ones, and its key unless `keyPEM` is given.
            ///   - keyPEM: The private key.
            ///   - password: Unlocks an encrypted key.
            public init(pem: Data, keyPEM: Data? = nil, password: String? = nil) {
                source = .memory(certificate: pem, key: keyPEM)
                self.password = password
            }

            public var description: String { "ClientCertificate(\(files.first?.lastPathComponent ?? "in memory"))" }

            var files: [URL] {
                guard case .files(let certificate, let key) = source else { return [] }
                return [certificate, key].compactMap { $0 }
            }

            /// A hash of the certificate as it is now. A path would not do, since another's file may take its place.
            var digest: String {
                switch source {
                case .files(let file, _): SHA256.hex(of: (try? Request.Body(file: file).data()) ?? Data(file.path.utf8))
                case .memory(let pem, _): SHA256.hex(of: pem)
                }
            }
        }

        /// How connections reach the server.
        #if hasAttribute(nonexhaustive)
            @nonexhaustive
        #endif
        public enum Route: Sendable {
            /// Through the proxy that `http_proxy`, `https_proxy` or `all_proxy` names, but for the hosts in
            /// `no_proxy`.
            case environment
            /// With no proxy, whatever the environment says.
            case direct
            /// Through an `http`, `https`, `socks5` or `socks5h` proxy. The URL may hold `user:password@`.
            case proxy(URL)
            /// To the Unix socket at this path, whatever host the URL names.
            case unixSocket(String)
        }

        /// Which protocol is spoken. A WebSocket always opens with HTTP/1.1.
        #if hasAttribute(nonexhaustive)
            @nonexhaustive
        #endif
        public enum HTTPVersion: Sendable {
            /// HTTP/2 over TLS if the server offers it, and otherwise HTTP/1.1.
            case automatic
            /// HTTP/1.1 with every server.
            case http1
            /// HTTP/2 with every server, without TLS too, as gRPC needs. A request to a server that lacks it fails,
            /// unless that server asks for HTTP/1.1.
            case http2PriorKnowledge

            func allowsHTTP2(at origin: String) -> Bool {
                self == .automatic ? origin.begins(with: "https:") : self == .http2PriorKnowledge
            }
        }
    }
#endif
