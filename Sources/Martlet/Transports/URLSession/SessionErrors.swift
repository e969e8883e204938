import Foundation

extension ServiceError {
    /// Prefixes of the system's error domains. CFNetwork and the Network framework each have several domains.
    private static let systemDomains: [String] = [
        NSURLErrorDomain, NSPOSIXErrorDomain, NSOSStatusErrorDomain, "kCF", "kNW", "Network.NWError",
    ]
    /// Apple's code for a handshake that failed for any reason. Linux's constants for TLS are all one lower.
    private static let handshakeFailed = -1200
    private static let tlsCodes = NSURLErrorClientCertificateRequired...handshakeFailed
    /// Secure Transport's codes, and those of them that say only that the connection closed.
    private static let tlsStatuses = (-9899)...(-9800)
    private static let closedStatuses: Set<Int> = [-9805, -9806, -9816]

    /// Whether a session could not find its host, or could not connect to it.
    var isSessionConnectFailure: Bool {
        guard let native = underlyingError as NSError?, native.domain == NSURLErrorDomain else { return false }
        #if canImport(FoundationNetworking)
            // Linux gives any failure that code once one of the host's addresses has refused.
            guard ["Failed to connect", "Could not resolve"].contains(where: native.localizedDescription.begins) else {
                return false
            }
        #endif
        return [NSURLErrorCannotFindHost, NSURLErrorDNSLookupFailed, NSURLErrorCannotConnectToHost].contains(
            native.code)
    }

    /// The system's network errors by kind. Any other error is the user's own, and stays as it is.
    static func translating(_ error: any Error) -> any Error {
        let native = error as NSError
        guard systemDomains.contains(where: { native.domain.begins(with: $0) }) else { return error }
        let message = native.localizedDescription.printable
        if wasCut(native) {
            return ServiceError(.connection, "The TLS connection was cut (\(message))", underlyingError: error)
        }
        var kind = kind(ofCode: native.code)
        #if canImport(FoundationNetworking)
            // Linux passes on libcurl's messages with few codes of its own, and reports a response that is not HTTP as
            // a bad URL.
            if message.begins(with: "Too large response headers") { return headTooLarge }
            if [NSURLErrorBadURL, NSURLErrorUnsupportedURL].contains(native.code) { kind = .connection }
            // The last message is how libcurl reports a body that is not valid Brotli.
            let decompressionMessages = [
                "content unencoding", "content encoding", "Content or Transfer-Encoding", "Failed writing received",
            ]
            if decompressionMessages.contains(where: { message.contains($0) }) { kind = .decoding }
            let isAboutTLS = ["SSL", "TLS", "certificate"].contains(where: { message.contains($0) })
            if isAboutTLS, !TLSMessages.meansDisconnect(message) { kind = .tls }
        #endif
        return ServiceError(kind, message, underlyingError: error)
    }

    /// CFNetwork's domain shares `URLError`'s codes, and the other domains have none of them.
    private static func kind(ofCode code: Int) -> Kind {
        switch code {
        case NSURLErrorCancelled: .cancelled
        case NSURLErrorResourceUnavailable: .notCached
        case NSURLErrorTimedOut: .timedOut
        case NSURLErrorBadURL, NSURLErrorUnsupportedURL, NSURLErrorAppTransportSecurityRequiresSecureConnection:
            .invalidRequest
        case tlsCodes, tlsStatuses: .tls
        case NSURLErrorDataLengthExceedsMaximum: .tooLarge
        case NSURLErrorCannotDecodeRawData, NSURLErrorCannotDecodeContentData: .decoding
        case NSURLErrorHTTPTooManyRedirects: .tooManyRedirects
        default: .connection
        }
    }

    /// Whether TLS failed only because the connection closed. Apple's session gives the reason as a stream's error code.
    private static func wasCut(_ error: NSError) -> Bool {
        guard error.code == handshakeFailed else { return closedStatuses.contains(error.code) }
        return [error, error.userInfo[NSUnderlyingErrorKey] as? NSError].contains {
            ($0?.userInfo["_kCFStreamErrorCodeKey"] as? Int).map(closedStatuses.contains) == true
        }
    }
}
