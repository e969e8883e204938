import Foundation

/// Sends requests through Foundation's `URLSession`. It is the default on Apple platforms.
public final class URLSessionTransport: Transport, BuiltIn {
    /// Answers a TLS challenge: the server's trust, or a request for a client certificate.
    public typealias ChallengeHandler =
        @Sendable (URLAuthenticationChallenge) async -> (URLSession.AuthChallengeDisposition, URLCredential?)

    let identity: String
    private let driver: SessionDriver
    /// Linux resends a POST with no body when a reused connection dies, and gives no sign. This one reuses none.
    private let oneShotDriver: SessionDriver?
    private let answersChallenges: Bool

    /// A transport with a session of its own.
    ///
    /// - Parameters:
    ///   - configuration: It is copied. Its cache, cookies, stored credentials and timeouts give way to Martlet's own.
    ///   - challengeHandler: Linux's URLSession never asks, so there an https request with one is refused.
    public init(configuration: URLSessionConfiguration = .default, challengeHandler: ChallengeHandler? = nil) {
        driver = SessionDriver(configuration: configuration, challengeHandler: challengeHandler)
        answersChallenges = challengeHandler != nil
        // The configuration's headers are added beneath the cache, and may be credentials.
        identity = (configuration.httpAdditionalHeaders ?? [:]).map { "\($0.key.base):\($0.value)" }.sorted().joined(
            separator: "\n")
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

    public func send(_ request: Request) async throws -> Response {
        var request: Request = try request.validated()
        guard request.method != .GET || request.body == nil else {
            throw ServiceError.invalid("URLSession cannot send a body with GET")
        }
        #if canImport(FoundationNetworking)
            if answersChallenges, request.url.scheme == "https" {
                throw ServiceError.invalid("URLSession on Linux never asks about TLS; use CurlTransport(tls:)")
            }
        #endif
        let oneShot: SessionDriver? =
            request.body?.length ?? 0 == 0 && !request.method.isIdempotent ? oneShotDriver : nil
        if oneShot != nil { request.headers["Connection"] = "close" }
        let driver: SessionDriver = oneShot ?? driver
        let outcome = Promise<Response>()
        let transfer = SessionTransfer(request, outcome: outcome, transport: self)
        if request.isStream { transfer.receiver.setFlow(resume: nil) { driver.stop(transfer) } }
        driver.start(transfer)
        return try await outcome.value { driver.stop(transfer) }
    }
}
