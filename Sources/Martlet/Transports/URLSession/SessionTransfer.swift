import Foundation

/// One exchange on a `URLSession`. Its variables belong to the driver's serial queue.
final class SessionTransfer: @unchecked Sendable {
    let request: Request
    let origin: String
    let receiver: Receiver
    /// Keeps the session open for as long as the body flows.
    var transport: URLSessionTransport?
    var place: HostGate<SessionTransfer>.Place?
    /// Whether it counts against its host's limit.
    var isCounted: Bool = false
    var task: URLSessionTask?
    var alarm: Alarm?
    var lastActivity: ContinuousClock.Instant = .now
    var isFinished: Bool = false
    private var unpackingCheck: UnpackingCheck?

    init(_ request: Request, outcome: Promise<Response>, transport: URLSessionTransport) {
        self.request = request
        self.transport = transport
        origin = request.origin
        receiver = Receiver(request, outcome: outcome)
    }

    /// Only a streamed body, even an empty one, shows when Foundation sends a request for a second time.
    var isUpload: Bool { request.body != nil || !request.method.isIdempotent }

    func makeTask(in session: URLSession) -> URLSessionTask {
        var native = URLRequest(request)
        native.timeoutInterval = SessionDriver.never
        native.cachePolicy = .reloadIgnoringLocalCacheData
        native.httpShouldHandleCookies = false
        guard isUpload else { return session.dataTask(with: native) }
        native.setValue(String(request.body?.length ?? 0), forHTTPHeaderField: Request.Headers.contentLength)
        #if canImport(FoundationNetworking)
            // One space removes a header. Else the body is also chunked, awaits a 100, or is called a form.
            for name in ["Transfer-Encoding", "Expect", Request.Headers.contentType] where request.headers[name] == nil
            {
                native.setValue(" ", forHTTPHeaderField: name)
            }
        #endif
        return session.uploadTask(withStreamedRequest: native)
    }

    func begin(_ native: URLResponse) throws {
        guard !receiver.hasHead else { return }
        let response = try Response(native, to: request)
        guard response.statusCode >= 200 else { return }
        unpackingCheck = try UnpackingCheck(response, to: request)
        try receiver.begin(response, decoder: nil)
    }

    func append(_ data: Data) throws {
        if !data.isEmpty { try unpackingCheck.taken()?.check(start: data) }
        try data.withUnsafeBytes(receiver.append)
    }
}
