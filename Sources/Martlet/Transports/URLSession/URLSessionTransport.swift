import Foundation

/// Sends requests through Foundation's `URLSession`. It is the default on Apple platforms.
public final class URLSessionTransport: Transport {
    /// Answers a TLS challenge: the server's trust, or a request for a client certificate.
    public typealias ChallengeHandler =
        @Sendable (URLAuthenticationChallenge) async -> (URLSession.AuthChallengeDisposition, URLCredential?)

    /// What sets this transport's responses apart in a cache: the configuration's headers, and its challenge handler.
    ///
    /// The headers may be credentials, so do not log it.
    public let cacheIdentity: String
    public let canStartInline = true
    private let driver: SessionDriver
    /// A driver that never reuses a connection. Linux silently resends a POST with no body when a reused connection
    /// dies.
    private let oneShotDriver: SessionDriver?
    /// The configuration's additional headers. We add them ourselves, since a session would send them after a redirect
    /// to another origin too.
    private let headers: Request.Headers
    private let answersChallenges: Bool
    private let isBackground: Bool
    #if os(Linux)
        private let fallback: CurlFallback?
    #endif

    /// Foundation's default allows only a few connections to a host.
    @usableFromInline static var standardConfiguration: URLSessionConfiguration {
        let configuration: URLSessionConfiguration = .default
        configuration.httpMaximumConnectionsPerHost = ConnectionLimit.standard
        return configuration
    }

    /// A transport with a session of its own.
    ///
    /// - Parameters:
    ///   - given: It is copied. Its cache, cookies, stored credentials and timeouts give way to Martlet's own.
    ///     By default it allows 64 connections to a host.
    ///   - name: Names the client certificate that the handler presents, and is empty if it presents none. With a
    ///     handler and no name, what this transport fetches is cached for it alone.
    ///   - challengeHandler: Linux's URLSession never asks, so there an https request with one is refused.
    public init(
        configuration given: URLSessionConfiguration = standardConfiguration, cacheIdentity name: String? = nil,
        challengeHandler: ChallengeHandler? = nil
    ) {
        let identity = name ?? (challengeHandler == nil ? "" : UUID().uuidString)
        isBackground = given.identifier != nil
        // Merely making a background session would take over the app's transfers.
        let configuration: URLSessionConfiguration = isBackground ? .ephemeral : given
        driver = SessionDriver(configuration: configuration, challengeHandler: challengeHandler)
        answersChallenges = challengeHandler != nil
        headers = configuration.additionalHeaders
        let lines = (configuration.httpAdditionalHeaders ?? [:]).map { "\($0.key.base):\($0.value)" }
        cacheIdentity = (lines.sorted() + [identity]).filter { !$0.isEmpty }.joined(separator: "\n")
        #if os(Linux)
            fallback = CurlFallback(configuration)
        #endif
        oneShotDriver =
            SessionQuirks.resendsAnyRequest ? SessionDriver(configuration: configuration, challengeHandler: nil) : nil
    }

    deinit {
        driver.close()
        oneShotDriver?.close()
    }

    public func send(_ original: Request) async throws -> Response {
        var request = original
        for (name, value) in headers where original.headers[name] == nil && original.mayCarry(header: name) {
            request.headers[name] = value
        }
        request = try request.validated()
        guard !isBackground else { throw ServiceError.backgroundSession }
        guard request.method != .GET || request.body == nil else {
            throw ServiceError.invalid("URLSession cannot send a body with GET")
        }
        #if canImport(FoundationNetworking)
            if answersChallenges, request.url.scheme == "https" {
                throw ServiceError.invalid("URLSession on Linux never asks about TLS; use CurlTransport(tls:)")
            }
            try request.refuseHandshake("URLSession has no WebSockets on Linux; use CurlTransport")
        #endif
        if request.handshake != nil {
            return try await SessionSocket(FoundationSocketTask(request, on: driver), for: request).open()
        }
        #if os(Linux)
            if let fallback { return try await fallback.send(request, session: sendBySession) }
        #endif
        return try await sendBySession(request)
    }

    private func sendBySession(_ original: Request) async throws -> Response {
        var request = original
        if !SessionQuirks.canWaitForBody, request.sendsStream { request = try await request.withWholeBody() }
        let hasNoBody = (request.body?.length ?? 0) == 0
        let oneShot: SessionDriver? = hasNoBody && !request.method.isIdempotent ? oneShotDriver : nil
        if oneShot != nil { request.headers["Connection"] = "close" }
        let driver = oneShot ?? driver
        let outcome = Promise<Response>()
        let transfer = SessionTransfer(request, outcome: outcome, transport: self)
        if request.wantsStream {
            let resume: @Sendable () -> Void = { driver.resume(transfer) }
            transfer.receiver.setFlow(resume: SessionQuirks.canSuspend ? resume : nil) { driver.stop(transfer) }
        }
        driver.start(transfer)
        return try await outcome.value { driver.stop(transfer) }
    }
}

extension URLSessionConfiguration {
    var additionalHeaders: Request.Headers {
        var headers = Request.Headers()
        for (name, value) in httpAdditionalHeaders ?? [:] { headers["\(name.base)"] = "\(value)" }
        return headers
    }
}

extension ServiceError {
    static let challengeRefused = ServiceError(.tls, "The TLS challenge was refused")
    static let backgroundSession = ServiceError.invalid(
        "A background session follows redirects unasked, and runs no data tasks while the app is suspended; "
            + "use a default or an ephemeral configuration")
}
