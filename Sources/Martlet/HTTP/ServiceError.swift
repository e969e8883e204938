import Foundation

/// Every failure that Martlet itself reports. Errors from your own handlers and middleware reach you unwrapped.
public struct ServiceError: Error, Sendable {
    /// The stage at which a request failed.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Kind: Sendable, Hashable {
        /// The URL, a parameter, a header or a setting cannot be used. ``ServiceError/isUnsent`` tells if nothing was sent.
        case invalidRequest
        /// The server could not be reached, the connection was cut, or the response was not HTTP.
        case connection
        /// The TLS handshake was refused, or the server's certificate was not trusted.
        case tls
        /// Connecting took too long, the connection fell silent, or the task's deadline passed.
        case timedOut
        /// The task was cancelled.
        case cancelled
        /// The status is not an accepted one. ``ServiceError/response`` holds the response.
        case status
        /// The body is not what was asked for. ``ServiceError/response`` holds the response, if it could be read.
        case decoding
        /// The server redirected more than 20 times, or a list's pages lead in a circle.
        case tooManyRedirects
        /// The response passed a size limit.
        case tooLarge
        /// The cache policy forbids the network, and the cache has no response.
        case notCached
        /// A file could not be read or written during the transfer.
        case file
        /// An authorization server refused the credentials, or the user has signed out. Only signing in again helps.
        case authentication
    }

    /// What kind of failure this is.
    public let kind: Kind
    /// The cause in a sentence, with secrets left out.
    @inline(never)
    public var message: String { Redaction.masking(secrets, in: cause) }
    /// The response, when the failure came after one.
    public internal(set) var response: Response?
    /// The error beneath this one, such as a `DecodingError`. It is not redacted.
    public let underlyingError: (any Error)?

    /// True only if no server can have seen the request, so that it is safe to send again, whatever its method.
    ///
    /// It is false after a redirect or an earlier attempt that was sent, and whenever that is not known. A transport of
    /// your own sets it for a failure to connect.
    public var isUnsent = false
    /// How often the request was tried: more than once if `.retry` has given up.
    public internal(set) var attempts = 1
    /// How far the failed exchange had come, from a transport that measures that. A `.Timeout` or a cancel
    /// does not wait for the transport, and so has none.
    public var metrics: Response.Metrics? {
        get { boxedMetrics ?? response?.metrics }
        set { boxedMetrics = newValue }
    }

    /// Boxed, since every async frame that catches an error has room for one.
    @Boxed private var boxedMetrics: Response.Metrics? = nil
    /// The message before masking. It may quote the server, which may have repeated a secret.
    private let cause: String
    /// The method and redacted URL of the request.
    private var subject: String?
    /// The request as each stage saw it, since middleware may add secrets that must be masked.
    private var requests: [Request] = []

    private var secrets: [String] { (requests + [response?.request]).flatMap { $0?.valuesToMaskInErrors ?? [] } }

    /// An error for your own transport, middleware or stub to throw.
    @inline(never)  // Inlined, it would enlarge the async frame of each stage that can throw.
    public init(_ kind: Kind, _ message: String, response: Response? = nil, underlyingError: (any Error)? = nil) {
        self.kind = kind
        cause = message
        self.response = response
        self.underlyingError = underlyingError
    }

    /// What a request fails with when it is cancelled.
    public static let cancelled = ServiceError(.cancelled, "The request was cancelled")

    static func invalid(_ message: String) -> ServiceError { ServiceError(.invalidRequest, message) }

    /// What a transport throws when nothing has moved for the request's idle timeout.
    static func silence(_ limit: Duration) -> ServiceError {
        ServiceError(.timedOut, "The connection was silent for \(limit.text); .IdleTimeout changes the limit")
    }

    static func bodyTooLarge(_ limit: Int) -> ServiceError {
        ServiceError(
            .tooLarge, "The body is larger than \(limit) bytes; raise .MaxResponseSize, or download or stream it")
    }

    static func downloadTooLarge(_ limit: Int) -> ServiceError {
        ServiceError(.tooLarge, "The download is larger than \(limit) bytes; .MaxDownloadSize changes the limit")
    }

    static func missingBody(of request: Request) -> ServiceError {
        ServiceError(
            request.downloadDestination == nil ? .invalidRequest : .file,
            "A middleware or a transport returned a response without its stream or its file. "
                + "Change the response in place, or copy its stream and fileURL; to keep one for later, use collected(); "
                + "for an empty body, say Content-Length: 0")
    }

    static let deadlinePassed = ServiceError(.timedOut, "The request did not end within its .Timeout")

    static let lostBeforeResponse = ServiceError(
        .connection, "The connection was lost before a response; the server may have acted on the request")

    static let streamCannotBeResent = ServiceError(
        .connection, "The connection ended before a response, and a body stream cannot be sent again")

    static let headCutShort = ServiceError(
        .connection, "The connection closed before the response's head was whole")

    static let headTooLarge = ServiceError(.tooLarge, "The response's head is larger than 256 KiB")

    /// The same error, which now names the request and masks its secrets. A service does this for a task's error.
    @inline(never)
    public func about(_ request: Request?) -> ServiceError {
        var error = hidingSecrets(of: request)
        error.subject = subject ?? request?.description
        return error
    }

    @inline(never)
    func hidingSecrets(of request: Request?) -> ServiceError {
        var error = self
        if let request { error.requests.append(request.keptForMasking) }
        return error
    }
}

extension Error {
    @inline(never)
    func convertingProblem() -> any Error { (self as? Problem).map(ServiceError.init) ?? self }

    /// Attaches the request to a `ServiceError` or a `Problem`. A user's error is returned unchanged.
    @inline(never)
    func annotated(with request: Request?) -> any Error {
        (convertingProblem() as? ServiceError)?.about(request) ?? self
    }

    /// Attaches the request, and to a `decoding` error that has none the response that was being decoded.
    @inline(never)
    func annotated(decoding response: Response?) -> any Error {
        guard var error = annotated(with: response?.request) as? ServiceError else { return self }
        if error.kind == .decoding, error.response == nil { error.response = response }
        return error
    }
}

extension ServiceError {
    init(_ problem: Problem) {
        let kind: Kind =
            switch problem.kind {
            case .badInput: .invalidRequest
            case .undecodable: .decoding
            case .tooLarge: .tooLarge
            case .file: .file
            }
        self.init(kind, problem.message, underlyingError: problem.underlyingError)
    }
}

/// Runs work that uses files, buffers, charsets or the JSON parser, and turns their errors into ours.
func withServiceErrors<Value>(_ work: () throws -> Value) throws -> Value {
    do { return try work() } catch { throw error.convertingProblem() }
}

extension ServiceError: CustomStringConvertible {
    /// The message, the server's own reason for a failed status, the request that it is about, and any retries.
    public var description: String {
        let failed: Response? = kind == .status ? response : nil
        let secrets = self.secrets
        var text = Redaction.masking(secrets, in: cause)
        if let reason = failed?.reason(masking: secrets) { text += ": " + reason }
        var details = subject.map { [$0] } ?? []
        if let subject, let responseURL = failed?.redactedURL, !subject.hasSuffix(" " + responseURL) {
            details.append("answered by " + responseURL)
        }
        if attempts > 1 { details.append("after \(attempts) attempts") }
        return details.isEmpty ? text : "\(text) (\(details.joined(separator: ", ")))"
    }
}
