#if os(Linux)
    internal import CCurlShim
    import Foundation

    // Sets the options of a wire's easy handle.
    extension CurlWire {
        /// libcurl refuses a longer connect timeout.
        private static let maxConnectSeconds: Int64 = 2_000_000
        /// How long libcurl keeps a name's addresses by default.
        private static let dnsLifetime = Duration.seconds(60)

        func configure() throws {
            try configureConnection()
            try configureLookup()
            try configureTLS()
        }

        private func configureConnection() throws {
            let context = Unmanaged.passUnretained(self).toOpaque()
            set(M_CURLOPT_URL, pointer: target.origin)
            set(M_CURLOPT_CONNECT_ONLY, 1)
            set(M_CURLOPT_HTTP_VERSION, Int(M_CURL_HTTP_VERSION_1_1))
            set(M_CURLOPT_SSL_ENABLE_ALPN, 0)
            set(M_CURLOPT_SHARE, pointer: share.pointer)
            set(M_CURLOPT_PROXY, pointer: proxy?.url ?? "")
            set(M_CURLOPT_NOPROXY, pointer: "")
            set(M_CURLOPT_HTTPPROXYTUNNEL, target.isUpgrade || requiresHTTP2 ? 1 : 0)
            // The connector keeps the time. libcurl gives an address half of its own limit, which must not come first.
            let seconds: Int64 = connector.settings.rules.connectTimeout.components.seconds
            set(M_CURLOPT_CONNECTTIMEOUT, Int(min(2 * (seconds + 3), Self.maxConnectSeconds)))
            set(M_CURLOPT_BUFFERSIZE, Engine.readSize)  // Some libcurls read no more than this at once.
            set(M_CURLOPT_NOSIGNAL, 1)
            set(M_CURLOPT_TCP_KEEPALIVE, 1)
            set(M_CURLOPT_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_PROXY_SSLVERSION, Int(M_CURL_SSLVERSION_TLSv1_2))
            set(M_CURLOPT_QUICK_EXIT, 1)  // Else a cancel blocks this thread until its DNS lookup ends.
            set(M_CURLOPT_USERAGENT, pointer: "Martlet")
            set(M_CURLOPT_ERRORBUFFER, pointer: errorBuffer)
            set(M_CURLOPT_OPENSOCKETDATA, pointer: context)
            _ = martlet_set_open_callback(easy, M_CURLOPT_OPENSOCKETFUNCTION) { context, _, kind in
                context?.unretained(CurlWire.self).openSocket(kind) ?? M_CURL_SOCKET_BAD
            }
            for (option, value, name) in connector.settings.options where !set(option, value) {
                throw ServiceError.invalid("This libcurl cannot use the \(name)")
            }
        }

        private func configureLookup() throws {
            let age: Duration = connector.settings.rules.maxConnectionAge ?? Self.dnsLifetime
            set(M_CURLOPT_DNS_CACHE_TIMEOUT, Int(min(age, Self.dnsLifetime).components.seconds))
            guard let entry = try connector.settings.resolveEntry(for: target.origin, through: proxy) else { return }
            resolveList = martlet_curl_slist_append(nil, entry)
            guard resolveList != nil else { throw ServiceError.libcurlOutOfMemory }
            set(M_CURLOPT_RESOLVE, pointer: resolveList)
        }

        private func configureTLS() throws {
            guard TLSContext.isAvailable else { return }
            set(M_CURLOPT_SSL_CTX_DATA, pointer: Unmanaged.passUnretained(self).toOpaque())
            let status: Int32 = martlet_set_tls_callback(easy, M_CURLOPT_SSL_CTX_FUNCTION) { _, tls, context in
                context?.unretained(CurlWire.self).prepareHandshake(tls) == true ? 0 : M_CURLE_SSL_CACERT_BADFILE
            }
            guard status == 0 else {
                throw ServiceError.invalid("This libcurl cannot be given the trusted authorities")
            }
        }

        /// Returns false if libcurl cannot use the value.
        private func set(_ option: Int32, _ value: CurlSettings.Value) -> Bool {
            switch value {
            case .text(let text): return martlet_set_pointer(easy, option, text) == 0
            case .bytes(let data):
                return data.withUnsafeBytes { bytes in
                    var blob = martlet_blob(data: bytes.baseAddress, len: bytes.count, flags: UInt32(M_CURL_BLOB_COPY))
                    return martlet_set_pointer(easy, option, &blob) == 0
                }
            case .cleared:
                set(option, pointer: nil)
                return true
            }
        }

        private func set(_ option: Int32, pointer: UnsafeRawPointer?) { _ = martlet_set_pointer(easy, option, pointer) }

        private func set(_ option: Int32, _ value: Int) { _ = martlet_set_long(easy, option, value) }
    }
#endif
