#if os(Linux)
    internal import CCurlShim

    /// Wraps the `SSL_CTX` that libcurl has made for one handshake, to learn what libcurl does not report: the ALPN
    /// result, close_notify and the verification error.
    ///
    /// The results are stored in the context's ex_data, so OpenSSL holds no pointer to this object.
    final class TLSContext {
        /// Whether libcurl does its TLS with OpenSSL.
        static let isAvailable = CurlTransport.isAvailable && martlet_load_openssl()

        /// The flags in the ex_data. OpenSSL's verification result is stored in the bits above them.
        private static let http2 = 1
        private static let closeNotify = 2
        private static let verifyShift = 2

        /// ALPN protocol lists, in which each name follows its length.
        private static let bothProtocols = "\u{2}h2\u{8}http/1.1"
        private static let http1 = "\u{8}http/1.1"

        private let pointer: UnsafeMutableRawPointer?

        init(_ pointer: UnsafeMutableRawPointer?, offersHTTP2: Bool) {
            self.pointer = pointer
            _ = martlet_SSL_CTX_up_ref(pointer)
            let names: String = offersHTTP2 ? Self.bothProtocols : Self.http1
            _ = martlet_SSL_CTX_set_alpn_protos(pointer, names, UInt32(names.utf8.count))
            // libcurl turns off TLS 1.2's session tickets, but many servers can resume a session in no other way.
            _ = martlet_SSL_CTX_clear_options(pointer, UInt64(M_SSL_OP_NO_TICKET))
            // Otherwise each record takes two reads of the socket.
            _ = martlet_SSL_CTX_ctrl(pointer, M_SSL_CTRL_SET_READ_AHEAD, 1, nil)
            martlet_SSL_CTX_set_info_callback(pointer) { ssl, event, value in
                if event == M_SSL_CB_READ_ALERT, value & 0xFF == M_SSL_AD_CLOSE_NOTIFY {
                    TLSContext.setFlag(TLSContext.closeNotify, in: ssl)
                }
                if event == M_SSL_CB_CONNECT_EXIT {
                    TLSContext.setFlag(martlet_SSL_get_verify_result(ssl) << TLSContext.verifyShift, in: ssl)
                }
                guard event == M_SSL_CB_HANDSHAKE_DONE else { return }
                var (name, size): (UnsafeRawPointer?, UInt32) = (nil, 0)
                martlet_SSL_get0_alpn_selected(ssl, &name, &size)
                if UnsafeRawBufferPointer(start: name, count: Int(size)).elementsEqual("h2".utf8) {
                    TLSContext.setFlag(TLSContext.http2, in: ssl)
                }
            }
        }

        deinit { martlet_SSL_CTX_free(pointer) }

        var speaksHTTP2: Bool { Self.flags(in: pointer) & Self.http2 != 0 }

        /// Without close_notify, an attacker who cut the connection could have truncated the data.
        var sawCloseNotify: Bool { Self.flags(in: pointer) & Self.closeNotify != 0 }

        /// Why the peer's certificate was refused, if it was.
        var verifyFailure: String? {
            let code = Self.flags(in: pointer) >> Self.verifyShift
            return code == 0 ? nil : String(cString: martlet_X509_verify_cert_error_string(code))
        }

        private static func flags(in context: UnsafeMutableRawPointer?) -> Int {
            Int(bitPattern: martlet_SSL_CTX_get_ex_data(context, 0))
        }

        private static func setFlag(_ flag: Int, in ssl: UnsafeRawPointer?) {
            let context: UnsafeMutableRawPointer? = martlet_SSL_get_SSL_CTX(ssl)
            _ = martlet_SSL_CTX_set_ex_data(context, 0, .init(bitPattern: flags(in: context) | flag))
        }
    }
#endif
