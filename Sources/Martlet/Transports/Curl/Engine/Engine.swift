#if os(Linux)
    import Foundation

    /// Runs each transfer from start to end: it performs the pool's actions, and reports events to the pool.
    ///
    /// It runs on one thread, in short turns. It gets all I/O from the dialer, and the time from the clock.
    final class Engine {
        enum Command: Sendable {
            case start(Transfer)
            case cancel(Transfer)
            /// A stream's reader has caught up, or has gone.
            case resume(transfer: Int)
            case abandon(transfer: Int)
            /// A request's body stream has more bytes.
            case feed(transfer: Int)
            /// A WebSocket has more to write, can read again, or is over.
            case serve(connection: Int)
        }

        static let readSize = 256 << 10
        /// How long one turn decodes compressed bodies before it looks at the sockets again.
        private static let decodingSlice = Duration.milliseconds(5)

        let dialer: any Dialer
        let connectTimeout: Duration
        /// Queues a command for the event thread. It may be called on any thread.
        let post: @Sendable (Command) -> Void
        let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: readSize, alignment: 1)
        private let clock: () -> Duration
        private let statistics: Locked<CurlTransport.Statistics>

        private(set) var now: Duration
        @exclusivity(unchecked) var pool: Pool
        @exclusivity(unchecked) private(set) var transfers: [Int: Transfer] = [:]
        /// The transfers that have left the pool's queue. Only these have timers, so a timer check skips the queued
        /// ones, of which there may be a million.
        @exclusivity(unchecked) var started: [Int: Transfer] = [:]
        var connections: [Int: Connection] = [:]
        /// The connections to serve in this turn, and those whose last turn ended before their work did.
        @exclusivity(unchecked) var scheduled: [Connection] = []
        var unfinished: [Connection] = []
        /// The WebSockets that are read on a timer, and when that is.
        var paced: (connections: Set<Int>, due: Duration) = ([], .zero)
        var socketCount = 0
        /// No transfer has a timer that is due before this.
        var nextCheck: Duration?

        private let decoding = LinkedQueue<Transfer>()
        var actions: [Pool.Action] = []
        private var lastTransfer = 0
        var queuedCount = 0
        private var published = CurlTransport.Statistics()

        init(
            rules: Pool.Rules, dialer: any Dialer, statistics: Locked<CurlTransport.Statistics>,
            clock: @escaping () -> Duration, post: @escaping @Sendable (Command) -> Void
        ) {
            connectTimeout = rules.connectTimeout
            self.statistics = statistics
            self.dialer = dialer
            self.clock = clock
            self.post = post
            now = clock()
            pool = Pool(rules: rules, descriptorShare: dialer.descriptorShare)
        }

        deinit { buffer.deallocate() }

        /// Whether no transfer and no WebSocket is left.
        var isIdle: Bool { transfers.isEmpty && socketCount == 0 }

        /// When the next turn is due, if nothing happens before.
        var nextDue: Duration? {
            guard unfinished.isEmpty, decoding.isEmpty else { return now }
            let timers: Duration? = earlier(transfers.isEmpty ? nil : nextCheck, pool.nextDue)
            return earlier(timers, paced.connections.isEmpty ? nil : paced.due)
        }

        // MARK: Turns

        func beginTurn() {
            readClock()
            pool.advance(to: now)
            for connection in unfinished { schedule(connection) }
            unfinished.removeAll()
            guard !paced.connections.isEmpty, paced.due <= now else { return }
            for id in paced.connections { noteReady(id, isReadable: true) }
            paced.connections = []
        }

        /// `polledAt` is a time up to which every ready wire has been reported; nil if some may have been missed.
        func endTurn(polledAt: Duration?) {
            // Handle input first: it may free a connection, or show that a connection has closed.
            serveScheduled()
            decode()
            if let polledAt, let nextCheck, nextCheck <= polledAt { checkTimers(at: polledAt) }
            repeat { serveScheduled() } while performActions()
            publishStatistics()
        }

        /// Cancels every transfer, and closes every WebSocket. It is the last turn.
        func stop() {
            // The latest go first, so that no queued transfer takes the place of one that has ended.
            for transfer in transfers.values.ordered(by: { $0.id > $1.id }) { finish(transfer, ServiceError.shutDown) }
            let sockets = connections.values.filter { $0.upgraded != nil }
            for socket in sockets {
                socket.upgraded?.channel.close(.goingAway)
                schedule(socket)
            }
            serveScheduled()
            for socket in sockets { socket.upgraded?.channel.disconnect(.shutDown) }
        }

        /// It is also called before each outcome is delivered, so that a caller sees what its own request has left.
        func publishStatistics() {
            let (open, idle) = pool.connectionCounts
            let counts = CurlTransport.Statistics(open: open + socketCount, idle: idle, queued: queuedCount)
            guard counts != published else { return }
            published = counts
            statistics.withLock { $0 = counts }
        }

        func readClock() { now = clock() }

        func perform(_ command: Command) {
            switch command {
            case .start(let transfer): start(transfer)
            case .cancel(let transfer): cancel(transfer)
            case .abandon(let id): if let transfer = transfers[id] { cancel(transfer) }
            case .resume(let id): if let transfer = transfers[id] { resume(transfer) }
            case .feed(let id): if let transfer = transfers[id] { resumeUpload(transfer) }
            case .serve(let id): noteReady(id, isReadable: false)
            }
        }

        // MARK: Transfers

        private func start(_ transfer: Transfer) {
            lastTransfer += 1
            transfer.id = lastTransfer
            transfers[transfer.id] = transfer
            if transfer.request.wantsStream {
                transfer.receiver.setFlow(
                    resume: { [post, id = transfer.id] in post(.resume(transfer: id)) },
                    stop: { [post, id = transfer.id] in post(.abandon(transfer: id)) })
            }
            pool.submit(transfer.id, to: transfer.origin, needs: transfer.needs)
        }

        private func cancel(_ transfer: Transfer) {
            // If every request were cancelled before its idle timeout, a dead connection would never be retired. So a
            // cancel checks for one too.
            if let connection = transfer.attempt?.connection, let since = connection.unansweredSince {
                let hasTimedOut = transfer.request.deadline.map { $0 <= .now } ?? false
                if hasTimedOut || now - since >= transfer.request.idleTimeout { retireConnections(like: connection) }
            }
            finish(transfer, ServiceError.cancelled)
        }

        func resend(_ transfer: Transfer, after failure: StreamFailure, wasOnlyRequest: Bool) {
            if case .unsent = failure { transfer.attempt?.isUnsent = true }
            do {
                try transfer.resends.allow(
                    transfer.request, after: failure, wasOnlyRequest: wasOnlyRequest,
                    canStartOver: transfer.receiver.canStartOver)
            } catch {
                return finish(transfer, error)
            }
            let connection: Connection? = detach(transfer)
            if let connection { pool.retire(connection.id, at: connection.origin) }
            transfer.receiver.startOver()
            (transfer.startedAt, transfer.isLongLived) = (nil, false)
            pool.submit(transfer.id, to: transfer.origin, needs: transfer.needs)
        }

        /// Finishes a transfer whose whole response has arrived, at once or after the rest of its body is decoded.
        func complete(_ transfer: Transfer) {
            transfer.finalMetrics = transfer.metrics(now: now)
            guard transfer.receiver.needsDecoding else { return finish(transfer, nil) }
            release(transfer)
            queueDecoding(transfer)
        }

        /// Ends a transfer in any state. It does nothing if the transfer has already ended.
        func finish(_ transfer: Transfer, _ error: (any Error)?) {
            guard transfers.removeValue(forKey: transfer.id) != nil else { return }
            transfer.decodingNode.taken()?.remove()
            stopQueueClock(of: transfer)
            let metrics =
                transfer.finalMetrics
                ?? transfer.metrics(
                    now: now, connecting: (error as? ServiceError)?.metrics ?? dialProgress(of: transfer)?.metrics)
            release(transfer)
            publishStatistics()
            transfer.receiver.finish(error, metrics: metrics, isUnsent: !transfer.wasSent)
        }

        /// Nil unless the transfer waits for a connection that is being opened.
        func dialProgress(of transfer: Transfer) -> DialProgress? {
            pool.connection(of: transfer.id, at: transfer.origin).flatMap(dialer.progress)
        }

        private func release(_ transfer: Transfer) {
            let connection: Connection? = detach(transfer)
            pool.finish(transfer.id, at: transfer.origin, keepAlive: connection?.http.keepAlive)
        }

        /// Takes a transfer off its connection, if it has one. The connection's capacity is reported here, so that the
        /// pool knows whether it is reusable before assigning it again.
        private func detach(_ transfer: Transfer) -> Connection? {
            transfer.quietSince = nil
            started[transfer.id] = nil
            guard let attempt = transfer.attempt.taken() else { return nil }
            if !attempt.isUnsent { transfer.wasSent = true }
            let connection = attempt.connection
            connection.transfers[attempt.stream] = nil
            connection.http.cancel(attempt.stream)
            if transfer.request.sendsStream { (attempt.body as? BodyFeed)?.stop() }
            reportCapacity(of: connection)
            schedule(connection)
            return connection
        }

        // MARK: Decoding

        func queueDecoding(_ transfer: Transfer) {
            transfer.decodingNode?.remove()
            transfer.decodingNode = decoding.append(transfer)
        }

        /// Gives each compressed body a step in turn, until none is left or the slice is over.
        private func decode() {
            guard !decoding.isEmpty else { return }
            let end = clock() + Self.decodingSlice
            while clock() < end, let transfer = decoding.popFirst() {
                do {
                    try transfer.receiver.decodeSome()
                } catch {
                    finish(transfer, error)
                    continue
                }
                if transfer.receiver.needsDecoding {
                    queueDecoding(transfer)
                } else if transfer.finalMetrics != nil {
                    finish(transfer, nil)
                } else {
                    resume(transfer)
                }
            }
        }
    }

    extension ServiceError {
        static let shutDown = ServiceError(.cancelled, "The transport was shut down before the request had ended")
    }
#endif
