import Foundation

/// Owns a session and is its delegate.
///
/// Each transfer starts and ends on the serial delegate queue, once, from our own state: on Linux a cancel that races a
/// completion or a redirect traps. That queue guards every variable here.
final class SessionDriver: NSObject, URLSessionDataDelegate, @unchecked Sendable {
    /// Turns Foundation's timeouts off, since they are rounded to whole seconds and count time spent queued. Linux sets
    /// no timer for this value.
    #if canImport(FoundationNetworking)
        static let noTimeout: TimeInterval = 1e10
    #else
        static let noTimeout = Duration.forever.timeInterval
    #endif

    private static let maxRememberedOrigins = 1024
    private static let hostWait = ConnectionLimit.wait(
        setting: "httpMaximumConnectionsPerHost in a URLSessionTransport's configuration")

    private let queue = DispatchQueue(label: "martlet.session")
    /// Cancels run here, since one can block on Foundation's own queue. On the delegate queue, that would let bodies
    /// pile up unread.
    private let cancelQueue = DispatchQueue(label: "martlet.session.cancel")
    private let challengeHandler: URLSessionTransport.ChallengeHandler?
    private let waitsForConnectivity: Bool
    private(set) var session: URLSession?
    private let workCount = Locked(0)
    private var pendingCancels = 0
    /// Admitted transfers that start once no cancel is under way.
    private let deferredTransfers = LinkedQueue<SessionTransfer>()
    private var limiter: KeyedLimiter<SessionTransfer>
    /// The origins that speak HTTP/2 or later. The limiter cannot remember them, since it drops an idle origin.
    private var multiplexedOrigins: Set<String> = []
    /// Whether the session may hold a connection. Through a proxy, one can serve any origin.
    private var hasConnected = false
    private var transfers: [Int: SessionTransfer] = [:]
    /// Transfers whose body may be sent. It has a lock because Linux asks for a body off the delegate queue.
    private let uploads = Locked<[Int: SessionTransfer]>([:])

    init(configuration original: URLSessionConfiguration, challengeHandler: URLSessionTransport.ChallengeHandler?) {
        let configuration = original.copy() as? URLSessionConfiguration ?? original
        configuration.urlCache = nil
        configuration.httpAdditionalHeaders = nil
        configuration.urlCredentialStorage = nil
        configuration.httpCookieStorage = nil
        configuration.httpCookieAcceptPolicy = .never
        configuration.httpShouldSetCookies = false
        configuration.timeoutIntervalForRequest = Self.noTimeout
        configuration.timeoutIntervalForResource = Self.noTimeout
        limiter = KeyedLimiter(limit: max(configuration.httpMaximumConnectionsPerHost, 1))
        // Our limiter enforces the limit, since Foundation would count open streams against it.
        configuration.httpMaximumConnectionsPerHost = Int(Int16.max)
        self.challengeHandler = challengeHandler
        #if canImport(FoundationNetworking)
            waitsForConnectivity = false
        #else
            waitsForConnectivity = configuration.waitsForConnectivity
        #endif
        super.init()
        session = URLSession(configuration: configuration, delegate: self, delegateQueue: DelegateQueue(on: queue))
    }

    func start(_ transfer: SessionTransfer) {
        let begin: @Sendable () -> Void = { [self] in
            if multiplexedOrigins.contains(transfer.origin) {
                limiter.raiseLimit(transfer.origin, to: ConnectionLimit.streams)
            }
            transfer.queueNode = limiter.enter(transfer, for: transfer.origin)
            if transfer.queueNode == nil { return startTask(transfer) }
            transfer.queuedAt = transfer.clock.now
            transfer.request.beginWait(for: Self.hostWait)
        }
        // With nothing else under way the queue is free, and taking it here saves waking a thread.
        if addWork(1) == 1 { queue.sync(execute: begin) } else { queue.async(execute: begin) }
    }

    func stop(_ transfer: SessionTransfer) {
        queue.async { [self] in abort(transfer, ServiceError.cancelled) }
    }

    func resume(_ transfer: SessionTransfer) { queue.async { transfer.resume() } }

    /// The session lives on until the task has ended. Nil once the driver is closed.
    func makeWebSocketTask(_ request: URLRequest) -> URLSessionWebSocketTask? {
        queue.sync { session?.webSocketTask(with: request) }
    }

    func close() {
        queue.async { [self] in session.taken()?.finishTasksAndInvalidate() }
    }

    /// Counts the transfers and cancels that are under way.
    @discardableResult
    private func addWork(_ change: Int) -> Int {
        workCount.withLock { count in
            count += change
            return count
        }
    }

    private func didCancel() {
        defer { addWork(-1) }
        pendingCancels -= 1
        while pendingCancels == 0, let transfer = deferredTransfers.popFirst() { startTask(transfer) }
    }

    private func stopCounting(_ transfer: SessionTransfer) {
        guard transfer.isCounted else { return }
        transfer.isCounted = false
        limiter.release(transfer.origin)
        while let next = limiter.admit(to: transfer.origin) { startTask(next) }
    }

    private func startTask(_ transfer: SessionTransfer) {
        transfer.isCounted = true
        transfer.request.endWait()
        transfer.timeQueued = transfer.queuedAt.map { transfer.clock.now - $0 } ?? .zero
        // Defer the start while a cancel is under way, since making a task would block on the same Foundation queue.
        guard pendingCancels == 0 else {
            transfer.queueNode = deferredTransfers.append(transfer)
            return
        }
        guard let session else { return finish(transfer, ServiceError.cancelled) }
        do { try transfer.request.checkCredential(afterWaiting: transfer.queuedAt != nil) } catch {
            // Finish asynchronously. Finishing here would start the next queued transfer recursively, and could
            // overflow the stack.
            return queue.async { self.finish(transfer, error) }
        }
        let task = transfer.makeTask(in: session, waitsForConnectivity: waitsForConnectivity)
        transfer.task = task
        transfer.noteActivity()
        transfers[task.taskIdentifier] = transfer
        if transfer.isUpload { uploads.withLock { $0[task.taskIdentifier] = transfer } }
        watchForSilence(transfer)
        task.resume()
    }

    private func watchForSilence(_ transfer: SessionTransfer) {
        guard !transfer.isFinished else { return }
        guard let due = transfer.idleDeadline() else {
            return abort(transfer, ServiceError.silence(transfer.request.idleTimeout))
        }
        transfer.alarm = Alarm(at: due, on: transfer.clock) { [self] in queue.async { self.watchForSilence(transfer) } }
    }

    private func abort(_ transfer: SessionTransfer, _ error: (any Error)?) {
        if let task = transfer.task, !transfer.isFinished {
            pendingCancels += 1
            addWork(1)
            cancelQueue.async { [self] in
                task.cancel()
                // On Linux the first call only queues the stop, and the body keeps arriving. A second call blocks until
                // the stop has run.
                task.cancel()
                queue.async { self.didCancel() }
            }
        }
        finish(transfer, error)
    }

    private func finish(_ transfer: SessionTransfer, _ error: (any Error)?) {
        guard !transfer.isFinished else { return }
        transfer.isFinished = true
        defer { addWork(-1) }
        transfer.alarm?.cancel()
        defer { transfer.closeBody() }
        transfer.receiver.finish(error, metrics: transfer.metrics, isUnsent: noteEnd(of: transfer, error))
        transfer.transport = nil
        transfer.queueNode.taken()?.remove()
        defer { stopCounting(transfer) }
        guard let task = transfer.task.taken() else { return }
        transfers[task.taskIdentifier] = nil
        if transfer.isUpload { uploads.withLock { $0[task.taskIdentifier] = nil } }
    }

    /// Records what the end of a transfer says about the session's connections. Returns true if it was never sent.
    private func noteEnd(of transfer: SessionTransfer, _ error: (any Error)?) -> Bool {
        guard transfer.task != nil else { return true }
        guard (error as? ServiceError)?.isSessionConnectFailure == true, !transfer.receiver.hasHead else {
            hasConnected = true
            return false
        }
        return !transfer.mayHaveBeenResent(onReusedConnection: hasConnected)
    }

    /// Handles a failure to read the body. If a body stream cannot be resent after a challenge, the 401 becomes the
    /// response, so that middleware sees it.
    private func giveUpBody(of transfer: SessionTransfer, after error: any Error) throws {
        guard let challengeResponse = transfer.challengeResponse, transfer.request.body?.isSpent == true else {
            throw error
        }
        try transfer.begin(challengeResponse)
        abort(transfer, nil)
    }

    /// Runs a step of a transfer that has not ended, and ends it if the step throws.
    private func advance(_ task: URLSessionTask, _ step: (SessionTransfer) throws -> Void) {
        guard let transfer = transfers[task.taskIdentifier] else { return }
        transfer.noteActivity()
        do { try step(transfer) } catch { abort(transfer, error) }
        if transfer.receiver.isOpenStream { stopCounting(transfer) }
    }

    func urlSession(
        _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        completionHandler(.allow)
        hasConnected = true
        advance(dataTask) { try $0.begin(response) }
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        advance(dataTask) { transfer in
            if let response = dataTask.response { try transfer.begin(response) }
            try transfer.append(data)
        }
    }

    func urlSession(_ session: URLSession, taskIsWaitingForConnectivity task: URLSessionTask) {
        transfers[task.taskIdentifier]?.waitForNetwork()
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didFinishCollecting native: URLSessionTaskMetrics) {
        guard let transfer = transfers[task.taskIdentifier], let last = native.transactionMetrics.last else { return }
        var metrics = Response.Metrics(last)
        metrics.queued = transfer.timeQueued
        transfer.metrics = metrics
        guard metrics.isMultiplexed else { return }
        if multiplexedOrigins.count >= Self.maxRememberedOrigins { multiplexedOrigins.removeAll() }
        multiplexedOrigins.insert(transfer.origin)
        limiter.raiseLimit(transfer.origin, to: ConnectionLimit.streams)
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        // Wait for pending cancels: Foundation forgets the task once this returns, and a cancel still under way would
        // then trap.
        guard let transfer = transfers[task.taskIdentifier] else { return cancelQueue.sync {} }
        let failure: (any Error)? = error.map(ServiceError.translating)
        // Ignore a decoding error in a redirect or a failure. Servers mislabel the encoding of such bodies, and the
        // status matters more.
        let status = (task.response as? HTTPURLResponse)?.statusCode ?? 0
        if let failure, (failure as? ServiceError)?.kind != .decoding || status < 300 {
            return finish(transfer, failure)
        }
        do {
            if let response = task.response { try transfer.begin(response) }
            finish(transfer, nil)
        } catch {
            finish(transfer, error)
        }
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        #if canImport(FoundationNetworking)
            guard transfers[task.taskIdentifier] != nil else { return }  // An answer after a cancel traps.
        #endif
        completionHandler(nil)
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask,
        needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
    ) {
        let fail: @Sendable (any Error) -> Void = { [self] error in
            queue.async { self.advance(task) { try self.giveUpBody(of: $0, after: error) } }
        }
        var upload: BlockingUpload?
        do { upload = try uploads.withLock { $0[task.taskIdentifier] }?.openBody() } catch { fail(error) }
        // If the transfer ended while this upload was being opened, `finish` may have missed it, so stop it here.
        if uploads.withLock({ $0[task.taskIdentifier] == nil }) { upload.taken()?.stop() }
        completionHandler(UploadStream.make(upload, onError: fail))
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
        totalBytesExpectedToSend: Int64
    ) {
        advance(task) { transfer in
            guard !transfer.request.sendsStream, let length = transfer.request.body?.length else { return }
            transfer.request.context[TransferProgress.Reporter.self]?.report(
                .up, completed: min(totalBytesSent, length), total: length)
        }
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        #if canImport(FoundationNetworking)
            // On Linux only a 401 causes a challenge, after its whole body has arrived. Any answer to the challenge
            // hangs, so end the transfer with the 401.
            advance(task) { transfer in
                if let response = challenge.failureResponse { try transfer.begin(response) }
                abort(transfer, nil)
            }
        #else
            transfers[task.taskIdentifier]?.challengeResponse = challenge.failureResponse
            let methods: [String] = [NSURLAuthenticationMethodServerTrust, NSURLAuthenticationMethodClientCertificate]
            guard let challengeHandler, methods.contains(challenge.protectionSpace.authenticationMethod) else {
                return completionHandler(.performDefaultHandling, nil)
            }
            Task {
                let answer: (URLSession.AuthChallengeDisposition, URLCredential?) = await challengeHandler(challenge)
                if answer.0 == .cancelAuthenticationChallenge {
                    // Foundation would report this as a cancellation, which callers tend to ignore.
                    queue.async {
                        self.advance(task) { _ in throw ServiceError.challengeRefused }
                    }
                }
                completionHandler(answer.0, answer.1)
            }
        #endif
    }
}
