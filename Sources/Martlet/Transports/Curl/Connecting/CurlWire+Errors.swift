#if os(Linux)
    internal import CCurlShim
    import Foundation

    extension CurlWire {
        /// A name lookup and a handshake need about this many descriptors.
        private static let descriptorsToConnect = 4
        private static let noRoute = POSIXError(.ENETUNREACH)

        /// Why the wire could not be opened, and how far it came.
        func dialError(for code: Int32) -> ServiceError {
            var error = (code == M_CURLE_SSL_CACERT_BADFILE ? trust.problem : nil) ?? setupError ?? error(for: code)
            error.metrics = timings
            return error
        }

        /// What libcurl's result means, and what to do about it.
        func error(for code: Int32) -> ServiceError {
            let proxyStatus = info(M_CURLINFO_HTTP_CONNECTCODE, 0)
            if proxyStatus >= 300 {
                return ServiceError(.connection, "The proxy refused with status \(proxyStatus)\(route)")
            }
            if isProxyHandshake, let reason = tls?.verifyFailure {
                let advice = "If its authority is your own, add that to the system's, or name it in SSL_CERT_FILE"
                return ServiceError(.tls, "The proxy's certificate is not trusted (\(reason)). \(advice)")
            }
            // Inside an https proxy's tunnel, some libcurls report an untrusted certificate as a lost connection.
            if code == M_CURLE_SSL_CONNECT_ERROR, let reason = tls?.verifyFailure { return Self.untrusted(reason) }
            let detail = errorText.isEmpty ? Self.description(of: code) : errorText
            return connectError(for: code, detail: detail) ?? Self.tlsError(for: code, detail: detail)
                ?? otherError(for: code, detail: detail)
        }

        func ranOutOfDescriptors(_ code: Int32) -> Bool {
            if Descriptors.areExhausted(by: socketError) || errorText.contains("thread failed to start") { return true }
            // A lookup, or the reading of a certificate, does not say why it failed.
            let unexplained: [Int32] = [
                M_CURLE_COULDNT_RESOLVE_HOST, M_CURLE_COULDNT_RESOLVE_PROXY, M_CURLE_OUT_OF_MEMORY,
                M_CURLE_SSL_CACERT_BADFILE, M_CURLE_SSL_CERTPROBLEM,
            ]
            return unexplained.contains(code)
                && Descriptors.lowestFree(Self.descriptorsToConnect).count < Self.descriptorsToConnect
        }

        private var route: String { proxy.map { ", while connecting through " + $0.name } ?? "" }

        private func connectError(for code: Int32, detail: String) -> ServiceError? {
            switch code {
            case M_CURLE_COULDNT_RESOLVE_HOST:
                return ServiceError(
                    .connection, "\(detail); check the host's name and the network", underlyingError: lookupCause)
            case M_CURLE_COULDNT_RESOLVE_PROXY:
                // libcurl's message may quote the proxy's URL, password included.
                return ServiceError(
                    .connection, "The proxy cannot be found\(route); check its URL, or the proxy variables",
                    underlyingError: lookupCause)
            case M_CURLE_COULDNT_CONNECT where proxy != nil && lastAddress == nil:
                return ServiceError(.connection, "The proxy's URL cannot be used; check the proxy variables")
            case M_CURLE_COULDNT_CONNECT:
                let cause = socketError == 0 ? Int32(clamping: info(M_CURLINFO_OS_ERRNO, 0)) : socketError
                let reason = cause == 0 ? "" : " (\(String(cString: strerror(cause))))"
                let peer = proxy?.name ?? lastAddress?.withPort ?? "the socket"
                if hasNoRoute(failingWith: cause) {
                    return ServiceError(
                        .connection, "Failed to connect to \(peer)\(reason); this machine has no route there",
                        underlyingError: Self.noRoute)
                }
                let advice = "check that the \(proxy == nil ? "server" : "proxy") runs at that address"
                return ServiceError(.connection, "Failed to connect to \(peer)\(reason); \(advice)")
            default: return nil
            }
        }

        /// libcurl does not say why a lookup failed.
        private var lookupCause: POSIXError? { Routing.hasNetwork ? nil : Self.noRoute }

        /// libcurl reports the error of one address, which says nothing about the host's others.
        private func hasNoRoute(failingWith cause: Int32) -> Bool {
            let tried: Set<IPAddress> = connector.addressesTried(with: self)
            if tried.count == 1, cause == ENETUNREACH { return true }
            return !tried.isEmpty && tried.allSatisfy(Routing.lacksRoute)
        }

        private static func tlsError(for code: Int32, detail: String) -> ServiceError? {
            switch code {
            case M_CURLE_PEER_FAILED_VERIFICATION where detail.contains("match"):
                return ServiceError(
                    .tls, "The certificate is for another host name; use a name that it lists (\(detail))")
            case M_CURLE_PEER_FAILED_VERIFICATION: return untrusted(detail)
            case M_CURLE_SSL_PINNEDPUBKEYNOTMATCH:
                return ServiceError(.tls, "The server's public key is none of the pinned keys")
            // Newer libcurls call a key that they cannot read a bad argument.
            case _ where code == M_CURLE_SSL_CERTPROBLEM || detail.contains("private key"):
                return ServiceError(
                    .tls, "The client certificate cannot be used; check its key and password (\(detail))")
            case M_CURLE_SSL_CONNECT_ERROR where TLSMessages.meansDisconnect(detail):
                return ServiceError(.connection, "The connection was lost during the TLS handshake (\(detail))")
            case M_CURLE_SSL_CONNECT_ERROR, M_CURLE_SSL_CIPHER, M_CURLE_SSL_CACERT_BADFILE, M_CURLE_SSL_CLIENTCERT:
                return ServiceError(.tls, "The TLS handshake failed (\(detail))")
            case _ where detail.contains(" alert "):  // TLS 1.3 refuses a client only after the handshake.
                return ServiceError(.tls, "The server refused the TLS connection (\(detail))")
            default: return nil
            }
        }

        private static func untrusted(_ reason: String) -> ServiceError {
            let advice = "If its authority is your own, pass that as CurlTransport(tls: .init(caFile:)), or as caPEM"
            return ServiceError(.tls, "The server's certificate is not trusted (\(reason)). \(advice)")
        }

        private func otherError(for code: Int32, detail: String) -> ServiceError {
            switch code {
            case M_CURLE_URL_MALFORMAT, M_CURLE_NOT_BUILT_IN:
                ServiceError.invalid("libcurl refused the request: \(Self.description(of: code))")
            case M_CURLE_OPERATION_TIMEDOUT: ServiceError(.timedOut, detail + route)
            default:
                ServiceError(
                    .connection, "The connection\(proxy.map { " through " + $0.name } ?? "") failed (\(detail))")
            }
        }

        /// libcurl's generic message for a result, which quotes nothing from the request.
        private static func description(of code: Int32) -> String { String(cString: martlet_curl_easy_strerror(code)) }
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
