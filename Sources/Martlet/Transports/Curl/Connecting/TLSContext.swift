#if os(Linux)
    internal import CCurlShim

    /// The `SSL_CTX` that libcurl has made for one handshake, and what libcurl does not tell of it.
    ///
    /// What is seen is kept in the context itself, so OpenSSL holds no pointer to this object.
    final class TLSContext {
        /// Whether libcurl does its TLS with OpenSSL.
        static let isAvailable: Bool = CurlTransport.isAvailable && martlet_load_openssl()

        private enum Fact: Int {
            case http2 = 1
            case closeNotify = 2
        }

        /// ALPN's names, each after its length.
        private static let bothProtocols: String = "\u{2}h2\u{8}http/1.1"
        private static let http1: String = "\u{8}http/1.1"

        private let pointer: UnsafeMutableRawPointer?

        init(_ pointer: UnsafeMutableRawPointer?, offersHTTP2: Bool) {
            self.pointer = pointer
            _ = martlet_SSL_CTX_up_ref(pointer)
            let names: String = offersHTTP2 ? Self.bothProtocols : Self.http1
            _ = martlet_SSL_CTX_set_alpn_protos(pointer, names, UInt32(names.utf8.count))
            // Otherwise each record takes two reads of the socket.
            _ = martlet_SSL_CTX_ctrl(pointer, M_SSL_CTRL_SET_READ_AHEAD, 1, nil)
            martlet_SSL_CTX_set_info_callback(pointer) { ssl, event, value in
                if event == M_SSL_CB_READ_ALERT, value & 0xFF == M_SSL_AD_CLOSE_NOTIFY {
                    TLSContext.note(.closeNotify, in: ssl)
                }
                guard event == M_SSL_CB_HANDSHAKE_DONE else { return }
                var (name, size): (UnsafeRawPointer?, UInt32) = (nil, 0)
                martlet_SSL_get0_alpn_selected(ssl, &name, &size)
                if UnsafeRawBufferPointer(start: name, count: Int(size)).elementsEqual("h2".utf8) {
                    TLSContext.note(.http2, in: ssl)
                }
            }
        }

        deinit { martlet_SSL_CTX_free(pointer) }

        var speaksHTTP2: Bool { Self.facts(in: pointer) & Fact.http2.rawValue != 0 }

        /// Without it, whoever cut the connection also chose where the bytes end.
        var sawCloseNotify: Bool { Self.facts(in: pointer) & Fact.closeNotify.rawValue != 0 }

        private static func facts(in context: UnsafeMutableRawPointer?) -> Int {
            Int(bitPattern: martlet_SSL_CTX_get_ex_data(context, 0))
        }

        private static func note(_ fact: Fact, in ssl: UnsafeRawPointer?) {
            let context: UnsafeMutableRawPointer? = martlet_SSL_get_SSL_CTX(ssl)
            _ = martlet_SSL_CTX_set_ex_data(context, 0, .init(bitPattern: facts(in: context) | fact.rawValue))
        }
    }
#endif
