#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// The trusted certificate authorities, as one OpenSSL `X509_STORE` that all connections share.
    ///
    /// Parsing a system's bundle takes longer than the rest of a program's start, so a certificate is parsed only once
    /// a server's chain names it. The system's hashed folder is lazy too, but may not hold the same certificates as the
    /// bundle.
    final class TrustStore {
        private let store: UnsafeMutableRawPointer
        private var certificates: [(der: Data, isParsed: Bool)]

        init(_ trust: CurlTrust) throws {
            certificates = try Self.read(trust).map { ($0, false) }
            guard let store = martlet_X509_STORE_new() else { throw ServiceError.libcurlOutOfMemory }
            self.store = store
            // As with libcurl's own store, an intermediate certificate may be what is trusted.
            _ = martlet_X509_STORE_set_flags(store, UInt(M_X509_V_FLAG_PARTIAL_CHAIN))
            if let folders = trust.folders { _ = martlet_X509_STORE_load_locations(store, nil, folders) }
        }

        deinit { martlet_X509_STORE_free(store) }

        /// Makes an `SSL_CTX` verify against this store, which must outlive the handshake.
        ///
        /// libcurl may fill or replace the context's own store afterwards, but leaves this one alone.
        func install(in tls: UnsafeMutableRawPointer?, completingClientChain: Bool) -> Bool {
            martlet_SSL_CTX_set_cert_verify_callback(
                tls,
                { verification, context in
                    context?.unretained(TrustStore.self).parseIssuers(
                        of: martlet_X509_STORE_CTX_get0_untrusted(verification))
                    return martlet_X509_verify_cert(verification)
                }, Unmanaged.passUnretained(self).toOpaque())
            if completingClientChain {
                parse(certificates.indices)
                _ = martlet_SSL_CTX_ctrl(tls, M_SSL_CTRL_SET_CHAIN_CERT_STORE, 1, store)
            }
            return martlet_SSL_CTX_ctrl(tls, M_SSL_CTRL_SET_VERIFY_CERT_STORE, 1, store) == 1
        }

        private func parseIssuers(of chain: UnsafeMutableRawPointer?) {
            var names: [Data] = []
            while let certificate = martlet_OPENSSL_sk_value(chain, Int32(names.count)) {
                var (bytes, size): (UnsafeRawPointer?, Int) = (nil, 0)
                _ = martlet_X509_NAME_get0_der(martlet_X509_get_issuer_name(certificate), &bytes, &size)
                names.append(Data(UnsafeRawBufferPointer(start: bytes, count: size)))
            }
            let named: [Int] = certificates.indices.filter { index in
                names.contains { certificates[index].der.range(of: $0) != nil }
            }
            // If no issuer matches byte for byte, parse them all, because OpenSSL also matches a name that is encoded
            // differently.
            parse(named.isEmpty ? Array(certificates.indices) : named)
        }

        private func parse(_ indices: some Sequence<Int>) {
            for index in indices where !certificates[index].isParsed {
                certificates[index].isParsed = true
                certificates[index].der.withUnsafeBytes { der in
                    var start: UnsafeRawPointer? = der.baseAddress
                    guard let certificate = martlet_d2i_X509_AUX(nil, &start, der.count) else { return }
                    _ = martlet_X509_STORE_add_cert(store, certificate)
                    martlet_X509_free(certificate)
                }
            }
            martlet_ERR_clear_error()
        }

        private static func read(_ trust: CurlTrust) throws -> [Data] {
            defer { martlet_ERR_clear_error() }
            guard let path = trust.file else {
                let found: [Data]? = trust.pem?.withUnsafeBytes { bytes in
                    martlet_BIO_new_mem_buf(bytes.baseAddress, Int32(clamping: bytes.count)).flatMap(certificates)
                }
                guard let found, !found.isEmpty else {
                    throw ServiceError(.tls, "caPEM is not a list of PEM certificates")
                }
                return found
            }
            guard let file = martlet_BIO_new_file(path, "r") else {
                throw ServiceError(.tls, File.failure("read the authorities in", path).message)
            }
            let found: [Data]? = certificates(in: file)
            if trust.isSystem, found?.isEmpty == true {
                guard trust.folders != nil else { throw ServiceError.noAuthorities }
                return []
            }
            guard let found, !found.isEmpty else {
                throw ServiceError(.tls, "The CA file \(path.printable) is not a list of PEM certificates")
            }
            return found
        }

        /// Reads a `BIO`, and frees it. Nil if a certificate is damaged.
        private static func certificates(in file: UnsafeMutableRawPointer) -> [Data]? {
            defer { _ = martlet_BIO_free(file) }
            var found: [Data] = []
            var (bytes, size): (UnsafeMutableRawPointer?, Int) = (nil, 0)
            // With this label, OpenSSL also reads plain "CERTIFICATE" blocks.
            while martlet_PEM_bytes_read_bio(&bytes, &size, nil, "TRUSTED CERTIFICATE", file, nil, nil) == 1 {
                found.append(Data(UnsafeRawBufferPointer(start: bytes, count: size)))
                martlet_CRYPTO_free(bytes, "", 0)
            }
            return martlet_BIO_ctrl(file, M_BIO_CTRL_EOF, 0, nil) == 1 ? found : nil
        }
    }
#endif
