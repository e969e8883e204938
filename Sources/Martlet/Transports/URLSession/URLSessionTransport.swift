import Foundation

/// Sends requests through Foundation's `URLSession`. It is the default on Apple platforms.
public final class URLSessionTransport: Transport, BuiltIn {
    /// Answers a TLS challenge: the server's trust, or a request for a client certificate.
    public typealias ChallengeHandler =
        @Sendable (URLAuthenticationChallenge) async -> (URLSession.AuthChallengeDisposition, URLCredential?)

    /// The configuration's own headers, which are added beneath the cache. They may be credentials, so do not log it.
    public let cacheIdentity: String
    let backlog: Backlog
    private let driver: SessionDriver
    /// Linux resends a POST with no body when a reused connection dies, and gives no sign. This one reuses none.
    private let oneShotDriver: SessionDriver?
    private let answersChallenges: Bool
    #if os(Linux)
        private let detour: SessionDetour?
    #endif

    /// A transport with a session of its own.
    ///
    /// - Parameters:
    ///   - configuration: It is copied. Its cache, cookies, stored credentials and timeouts give way to Martlet's own.
    ///   - challengeHandler: Linux's URLSession never asks, so there an https request with one is refused.
    public init(configuration: URLSessionConfiguration = .default, challengeHandler: ChallengeHandler? = nil) {
        driver = SessionDriver(configuration: configuration, challengeHandler: challengeHandler)
        answersChallenges = challengeHandler != nil
        backlog = Backlog(
            connections: configuration.httpMaximumConnectionsPerHost, cause: ConnectionLimit.sessionSetting)
        let headers: [String] = (configuration.httpAdditionalHeaders ?? [:]).map { "\($0.key.base):\($0.value)" }
        cacheIdentity = headers.sorted().joined(separator: "\n")
        #if os(Linux)
            detour = SessionDetour(configuration)
        #endif
        #if canImport(FoundationNetworking)
            oneShotDriver = SessionDriver(configuration: configuration, challengeHandler: nil)
        #else
            oneShotDriver = nil
        #endif
    }

    deinit {
        driver.close()
        oneShotDriver?.close()
    }

    public func send(_ original: Request) async throws -> Response {
        let request: Request = try accept(original)
        guard request.method != .GET || request.body == nil else {
            throw ServiceError.invalid("URLSession cannot send a body with GET")
        }
        #if canImport(FoundationNetworking)
            if answersChallenges, request.url.scheme == "https" {
                throw ServiceError.invalid("URLSession on Linux never asks about TLS; use CurlTransport(tls:)")
            }
        #endif
        #if canImport(FoundationNetworking)
            try request.refuseHandshake("URLSession has no WebSockets on Linux; use CurlTransport")
        #else
            if let handshake = request.handshake { return try await SessionSocket.open(request, handshake, on: driver) }
        #endif
        #if os(Linux)
            if let detour { return try await detour.send(request, session: sendBySession) }
        #endif
        return try await sendBySession(request)
    }

    private func sendBySession(_ original: Request) async throws -> Response {
        var request: Request = original
        if !UploadStream.canWait, request.sendsStream { request = try await request.withWholeBody() }
        let hasNoBody: Bool = (request.body?.length ?? 0) == 0
        let oneShot: SessionDriver? = hasNoBody && !request.method.isIdempotent ? oneShotDriver : nil
        if oneShot != nil { request.headers["Connection"] = "close" }
        let driver: SessionDriver = oneShot ?? driver
        let outcome = Promise<Response>()
        let transfer = SessionTransfer(request, outcome: outcome, transport: self)
        if request.wantsStream { transfer.receiver.setFlow(resume: nil) { driver.stop(transfer) } }
        driver.start(transfer)
        return try await outcome.value { driver.stop(transfer) }
    }
}
