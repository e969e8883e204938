#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension CurlHandle {
        /// What libcurl's result means, and what to do about it; nil for success.
        func error(for code: Int32) -> (any Error)? {
            if let failure = attempt?.failure {
                return failure is CurlAttempt.Stop ? ServiceError.lostBeforeReply : failure
            }
            guard code != 0 else { return nil }
            let proxyStatus = info(M_CURLINFO_HTTP_CONNECTCODE, 0)
            if proxyStatus >= 300 { return ServiceError(.connection, "The proxy refused with status \(proxyStatus)") }
            let detail: String = errorText.isEmpty ? Self.meaning(of: code) : errorText
            return connectError(for: code, detail: detail) ?? Self.tlsError(for: code, detail: detail)
                ?? transferError(for: code, detail: detail)
        }

        private func connectError(for code: Int32, detail: String) -> ServiceError? {
            switch code {
            case M_CURLE_COULDNT_RESOLVE_HOST:
                return ServiceError(.connection, "\(detail); check the host's name and the network")
            case M_CURLE_COULDNT_RESOLVE_PROXY:
                // libcurl's own words may quote the proxy's URL, password included.
                return ServiceError(.connection, "The proxy cannot be found; check its URL, or the proxy variables")
            case M_CURLE_COULDNT_CONNECT where detail.contains("@"):  // The detail would show the proxy's password.
                return ServiceError(.connection, "The proxy's URL cannot be used; check the proxy variables")
            case M_CURLE_COULDNT_CONNECT:
                let cause = Int32(clamping: info(M_CURLINFO_OS_ERRNO, 0))
                let reason: String = cause == 0 ? "" : " (\(String(cString: strerror(cause))))"
                return ServiceError(.connection, "\(detail)\(reason); check that the server runs at that address")
            default: return nil
            }
        }

        private static func tlsError(for code: Int32, detail: String) -> ServiceError? {
            switch code {
            case M_CURLE_PEER_FAILED_VERIFICATION where detail.contains("match"):
                return ServiceError(
                    .tls, "The certificate is for another host name; use a name that it lists (\(detail))")
            case M_CURLE_PEER_FAILED_VERIFICATION:
                let advice: String = "If its authority is your own, pass that as CurlTransport(tls: .init(caFile:))"
                return ServiceError(.tls, "The server's certificate is not trusted (\(detail)). \(advice)")
            case M_CURLE_SSL_PINNEDPUBKEYNOTMATCH:
                return ServiceError(.tls, "The server's public key is none of the pinned keys")
            // Newer libcurls call a key that they cannot read a bad argument.
            case _ where code == M_CURLE_SSL_CERTPROBLEM || detail.contains("private key"):
                return ServiceError(
                    .tls, "The client certificate cannot be used; check its key and password (\(detail))")
            case M_CURLE_SSL_CONNECT_ERROR where detail.contains("SSL_ERROR_SYSCALL") || detail.contains("reset by"):
                return ServiceError(.connection, "The connection was lost during the TLS handshake (\(detail))")
            case M_CURLE_SSL_CONNECT_ERROR, M_CURLE_SSL_CIPHER, M_CURLE_SSL_CACERT_BADFILE, M_CURLE_SSL_CLIENTCERT:
                return ServiceError(.tls, "The TLS handshake failed (\(detail))")
            case _ where detail.contains(" alert "):  // TLS 1.3 refuses a client only after the handshake.
                return ServiceError(.tls, "The server refused the TLS connection (\(detail))")
            default: return nil
            }
        }

        private func transferError(for code: Int32, detail: String) -> ServiceError {
            let isUpload: Bool = attempt?.reader != nil
            switch code {
            case M_CURLE_URL_MALFORMAT, M_CURLE_NOT_BUILT_IN:
                return ServiceError.invalid("libcurl refused the request: \(Self.meaning(of: code))")
            case M_CURLE_OUT_OF_MEMORY, Self.tooLarge:
                return ServiceError(
                    .tooLarge, "A header passes libcurl's limit: 100 KiB in a reply, 1 MiB in a request")
            case M_CURLE_FILESIZE_EXCEEDED:
                return ServiceError(.tooLarge, "The reply's Content-Length is too large to count")
            case M_CURLE_OPERATION_TIMEDOUT: return ServiceError(.timedOut, detail)
            case M_CURLE_UNSUPPORTED_PROTOCOL: return ServiceError(.connection, "The reply is not HTTP (\(detail))")
            case M_CURLE_GOT_NOTHING: return ServiceError.lostBeforeReply
            case M_CURLE_SEND_ERROR where isUpload, M_CURLE_HTTP2_STREAM where isUpload && errorText.isEmpty:
                return ServiceError(
                    .connection, "The server ended the upload early, and may have refused it (\(detail))")
            default:
                let hasBegun: Bool = code == M_CURLE_PARTIAL_FILE || attempt?.transfer.receiver.hasHead == true
                let summary: String = hasBegun ? "The reply was cut short" : "The connection failed"
                return ServiceError(.connection, "\(summary) (\(detail))")
            }
        }

        /// libcurl's general words for a result, which quote nothing from the request.
        private static func meaning(of code: Int32) -> String { String(cString: martlet_curl_easy_strerror(code)) }

        /// `CURLE_TOO_LARGE`, which libcurl 8.6 added.
        private static let tooLarge: Int32 = 100
    }

    extension ServiceError {
        static let libcurlOutOfMemory = ServiceError(.connection, "libcurl is out of memory")

        static func cannotStart(_ code: Int32) -> ServiceError {
            ServiceError(.connection, "The transport cannot start. \(Descriptors.explain(code))")
        }

        static func cannotConnect(_ code: Int32) -> ServiceError {
            ServiceError(.connection, "No connection can be opened. \(Descriptors.explain(code))")
        }
    }
#endif
