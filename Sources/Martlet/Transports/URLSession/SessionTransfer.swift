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
    /// What reads the body now. It has a lock because Linux asks for a body off the delegate queue.
    private let upload = Locked<BlockingUpload?>(nil)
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
        let length: Int64? = request.body == nil ? 0 : request.body?.knownLength
        native.setValue(length.map(String.init), forHTTPHeaderField: Request.Headers.contentLength)
        #if canImport(FoundationNetworking)
            // One space removes a header. Else the body is also chunked, awaits a 100, or is called a form.
            for name in ["Transfer-Encoding", "Expect", Request.Headers.contentType] where request.headers[name] == nil
            {
                native.setValue(" ", forHTTPHeaderField: name)
            }
        #endif
        return session.uploadTask(withStreamedRequest: native)
    }

    /// Whether the request's own stream is why nothing moves.
    var waitsForItsStream: Bool { !receiver.hasHead && upload.current?.isStarved == true }

    /// Starts to read the body. After a dead connection Foundation asks again, to resend what the server may have acted
    /// on.
    func openBody() throws -> BlockingUpload {
        let fresh = BlockingUpload(request)
        let old: BlockingUpload? = upload.withLock { upload in
            defer { upload = fresh }
            return upload
        }
        guard let old else { return fresh }
        old.stop()
        guard request.body?.isSpent != true else { throw ServiceError.lostWithItsStream }
        guard request.method.isIdempotent else { throw ServiceError.lostBeforeReply }
        return fresh
    }

    func closeBody() { upload.current?.stop() }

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
