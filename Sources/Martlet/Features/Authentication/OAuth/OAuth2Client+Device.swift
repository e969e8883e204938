import Foundation

extension OAuth2Client {
    /// One sign-in by the device grant (RFC 8628), which the user completes in a browser on any device.
    public struct DeviceAuthorization: Sendable, CustomStringConvertible, CustomReflectable {
        private static let grantType = "urn:ietf:params:oauth:grant-type:device_code"
        /// The default wait between polls, and what each `slow_down` adds to it (§3.5).
        private static let step = Duration.seconds(5)
        private static let shortestInterval = Duration.seconds(1)

        /// The page at which the user enters ``userCode``.
        public let url: URL
        /// What the user must enter, or compare with what the page shows.
        public let userCode: String
        /// The page with the code filled in, as for a QR code, if the server offers one.
        public let completeURL: URL?
        /// When the code stops working, if the server has said.
        public let expires: Date?

        private let client: OAuth2Client
        private let deviceCode: String
        private let interval: Duration

        fileprivate init(_ answer: OAuthResponse, from endpoint: URL, client: OAuth2Client) throws {
            func page(_ name: String) -> URL? {
                answer.fields[name].string.flatMap { URL(webAddress: $0, asSecureAs: endpoint) }
            }
            deviceCode = try answer.required("device_code")
            userCode = try answer.required("user_code").printable
            // Google keeps the name from a draft.
            guard let url = page("verification_uri") ?? page("verification_url") else {
                throw answer.unusable("The authorization server's response has no https URL as its verification_uri")
            }
            self.url = url
            self.client = client
            completeURL = page("verification_uri_complete")
            expires = answer.duration("expires_in").map { answer.requested + $0.timeInterval }
            interval = max(answer.duration("interval") ?? Self.step, Self.shortestInterval)
        }

        /// Waits until the user has signed in, asking the server as often as it allows. Cancel the task to stop.
        ///
        /// After a failure that `.retry` would try again it goes on, more slowly. After another, you may call it again.
        ///
        /// - Parameters:
        ///   - account: A lasting name for the user, if you know one already.
        ///   - clock: What tells the time and waits. Tests pass one that does not sleep.
        /// - Throws: A ``ServiceError`` of kind `authentication` if the user declines, or the code expires.
        public func finish(account: String? = nil, clock: any Clock<Duration> = ContinuousClock()) async throws
            -> TokenSource.Token
        {
            let stopwatch = Stopwatch(clock)
            let life: Duration = expires.map { .seconds($0.timeIntervalSinceNow) } ?? .forever
            var interval = interval
            var backoff = Backoff(base: interval * 4)
            var failure: ServiceError?
            while true {
                let wait = max(interval, failure.map { backoff.nextWait(after: $0.response) } ?? .zero)
                guard stopwatch.now() + wait < life else { throw Self.expired(after: failure) }
                do { try await clock.sleep(for: wait) } catch is CancellationError { throw ServiceError.cancelled }
                do {
                    if var token = try await poll(slowing: &interval) {
                        token.account = account
                        return token
                    }
                    failure = nil
                    backoff.reset()
                } catch let error as ServiceError where error.isTransient {
                    failure = error
                }
            }
        }

        public var description: String { "DeviceAuthorization(\(Redaction.url(url.absoluteString)))" }
        public var customMirror: Mirror { Mirror(self, children: [:]) }

        /// Nil while the user has yet to decide.
        private func poll(slowing interval: inout Duration) async throws -> TokenSource.Token? {
            let grant = ["grant_type": Self.grantType, "device_code": deviceCode, "client_id": client.clientID]
            let answer = try await client.post(grant, to: client.tokenURL)
            switch answer.errorCode {
            case "authorization_pending": break
            case "slow_down":
                let asked = max(answer.duration("interval") ?? .zero, answer.response.requestedWait ?? .zero)
                interval = max(interval + Self.step, asked)
            default: return try answer.token()
            }
            return nil
        }

        private static func expired(after failure: ServiceError?) -> ServiceError {
            let cause = failure.map { "; the last attempt to ask the server failed: \($0.message)" } ?? ""
            return ServiceError(
                .authentication, "The code has expired before the user signed in\(cause)", underlyingError: failure)
        }
    }

    /// Begins a sign-in on another device, at the endpoint that discovery has found.
    ///
    /// - Parameter parameters: Further fields for this call.
    public func deviceAuthorization(parameters: [String: String] = [:]) async throws -> DeviceAuthorization {
        try await deviceAuthorization(
            at: discovered(\.deviceURL, orElse: "deviceAuthorization(at:)"), parameters: parameters)
    }

    /// Begins a sign-in on another device. Show the user its URL and its code, and then await its `finish`.
    ///
    /// - Parameters:
    ///   - endpoint: The server's device authorization endpoint.
    ///   - parameters: Further fields for this call, beside the client's own.
    public func deviceAuthorization(at endpoint: URL, parameters: [String: String] = [:]) async throws
        -> DeviceAuthorization
    {
        var fields = parameters
        fields["client_id"] = clientID
        fields["scope"] = scope ?? fields["scope"]
        return try await DeviceAuthorization(post(fields, to: endpoint), from: endpoint, client: self)
    }
}
