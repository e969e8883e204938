import Foundation

/// One exchange on a `URLSession`. Its variables belong to the driver's serial queue.
final class SessionTransfer: @unchecked Sendable {
    let request: Request
    let origin: String
    let receiver: Receiver
    /// Keeps the session open for as long as the body flows.
    var transport: URLSessionTransport?
    var queueNode: KeyedLimiter<SessionTransfer>.Node?
    /// Whether it counts against its host's limit.
    var isCounted = false
    var queuedAt: ContinuousClock.Instant?
    var timeQueued = Duration.zero
    var task: URLSessionTask?
    let clock: AlarmClock
    var alarm: Alarm?
    private var lastActivity: ContinuousClock.Instant
    var isFinished = false
    /// Whether the task is suspended until a stream's reader catches up.
    var isPaused = false
    private var isWaitingForNetwork = false
    var metrics: Response.Metrics?
    /// The 401 or 407 that Foundation is about to answer by sending the request again.
    var challengeResponse: URLResponse?
    /// The current reader of the body. It has a lock because Linux asks for a body off the delegate queue.
    private let upload = Locked<BlockingUpload?>(nil)
    private let hasReadBody = Locked(false)
    private var decompressionCheck: DecompressionCheck?

    init(_ request: Request, outcome: Promise<Response>, transport: URLSessionTransport, clock: AlarmClock = .system) {
        self.request = request
        self.transport = transport
        self.clock = clock
        lastActivity = clock.now
        origin = request.origin
        receiver = Receiver(request, outcome: outcome)
    }

    /// Whether Foundation reads the body from a stream.
    var isUpload: Bool {
        guard SessionQuirks.resendsAnyRequest else { return request.body != nil && request.body?.inMemory == nil }
        // Stream the body even if it is empty: Foundation's request for a new stream is the only sign that it is
        // resending.
        return request.body != nil || !request.method.isIdempotent
    }

    func makeTask(in session: URLSession, waitsForConnectivity: Bool) -> URLSessionTask {
        var native = URLRequest(headOf: request)
        native.url = request.sessionURL
        // A session does not say when a wait for connectivity ends. Its own timer starts then, and so notices a server
        // that never answers. It would also take a slow body stream for silence, but there the first byte ends the wait.
        let needsSessionTimer = waitsForConnectivity && !request.sendsStream
        native.timeoutInterval = needsSessionTimer ? request.sessionTimeout : SessionDriver.noTimeout
        native.cachePolicy = .reloadIgnoringLocalCacheData
        native.httpShouldHandleCookies = false
        guard isUpload else {
            native.httpBody = request.body?.inMemory
            return session.dataTask(with: native)
        }
        let length = request.body == nil ? 0 : request.body?.knownLength
        native.setValue(length.map(String.init), forHTTPHeaderField: Request.Headers.contentLength)
        #if canImport(FoundationNetworking)
            // Foundation would add these headers with values of its own. A value of one space removes a header.
            for name in ["Transfer-Encoding", "Expect", Request.Headers.contentType] where request.headers[name] == nil
            {
                native.setValue(" ", forHTTPHeaderField: name)
            }
        #endif
        return session.uploadTask(withStreamedRequest: native)
    }

    /// Whether Foundation may have sent the request before it failed to connect. It silently resends one whose reused
    /// connection has died, so such a failure alone proves nothing.
    func mayHaveBeenResent(onReusedConnection mayReuse: Bool) -> Bool {
        guard SessionQuirks.resendsAnyRequest else {
            return challengeResponse != nil || mayReuse && request.method.isIdempotent
        }
        // Linux's session reads a body as it sends the head.
        return request.body?.length ?? 0 == 0 ? mayReuse : hasReadBody.current
    }

    /// Whether the transfer waits for the response's reader or the request's stream, and not for the server.
    var isWaitingForCaller: Bool { isPaused || isWaitingForBodyStream }

    private var isWaitingForBodyStream: Bool { !receiver.hasHead && upload.current?.isStarved == true }

    /// Starts the idle timeout anew.
    func noteActivity() {
        lastActivity = clock.now
        if isWaitingForNetwork { request.endWait() }
        isWaitingForNetwork = false
    }

    /// Stops the idle timeout until the next activity.
    func waitForNetwork() {
        isWaitingForNetwork = true
        request.beginWait(for: Request.networkWait)
    }

    /// When the idle timeout ends; nil if it has ended.
    func idleDeadline() -> ContinuousClock.Instant? {
        // Read once, since the process may be suspended between two readings.
        let now = clock.now
        if isWaitingForCaller || isWaitingForNetwork { lastActivity = now }
        let deadline = lastActivity + request.idleTimeout
        return deadline > now ? deadline : nil
    }

    /// Starts to read the body. Foundation asks again when it resends the request.
    func openBody() throws -> BlockingUpload {
        let fresh = BlockingUpload(request) { [hasReadBody] in hasReadBody.withLock { $0 = true } }
        let old = upload.withLock { upload in
            defer { upload = fresh }
            return upload
        }
        guard let old else { return fresh }
        old.stop()
        guard request.body?.isSpent != true else { throw ServiceError.streamCannotBeResent }
        if SessionQuirks.resendsAnyRequest, !request.method.isIdempotent { throw ServiceError.lostBeforeResponse }
        return fresh
    }

    func closeBody() { upload.current?.stop() }

    func begin(_ native: URLResponse) throws {
        guard !receiver.hasHead else { return }
        let response = try Response(native, to: request)
        guard response.statusCode >= 200 else { return }
        if !response.isSuccess, let body = request.body, task?.countOfBytesSent == 0 {
            request.context[TransferProgress.Reporter.self]?.report(.up, completed: 0, total: body.knownLength)
        }
        decompressionCheck = try DecompressionCheck(response, to: request)
        try receiver.begin(response, decoder: nil)
    }

    func append(_ data: Data) throws {
        if !data.isEmpty { try decompressionCheck.taken()?.check(start: data) }
        try data.withUnsafeBytes(receiver.append)
        guard SessionQuirks.canSuspend, receiver.pauseIfBuffered(), !isPaused else { return }
        isPaused = true
        task?.suspend()
    }

    func resume() {
        guard isPaused else { return }
        isPaused = false
        noteActivity()
        task?.resume()
    }
}

extension Request {
    /// What a `.Timeout` names after a wait for connectivity, whose end may have gone unseen.
    static let networkWait = "a network that it may use, or then for the server"

    /// The idle timeout for a session's timer, which counts whole seconds. It leaves our own timer to fire first.
    var sessionTimeout: TimeInterval { idleTimeout.timeInterval.rounded(.up) + 1 }
}
