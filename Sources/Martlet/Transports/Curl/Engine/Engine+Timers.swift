#if os(Linux)
    // The engine's timers: connect and idle timeouts, pings, and the waits of an upload.
    extension Engine {
        /// An upload whose body stream yields nothing for this long is treated as long-lived.
        private static let starvedAfter = Duration.milliseconds(100)
        /// How long a body waits for `100 Continue`, which a server may never send: after an `Expect` that we added,
        /// and after the caller's own.
        private static let continueWait = Duration.milliseconds(250)
        private static let callersContinueWait = Duration.seconds(1)

        /// Restarts the transfer's idle timeout, unless we have paused its response.
        func noteActivity(of transfer: Transfer) {
            guard transfer.attempt?.isPaused != true else { return }
            if transfer.quietSince == nil { scheduleCheck(by: now + transfer.pingInterval) }
            transfer.quietSince = now
        }

        /// Starts the connect timeout. Each transfer has its own, since it may wait for one connection after another.
        func noteConnecting(_ transfer: Transfer) {
            noteActivity(of: transfer)
            scheduleCheck(by: now + connectTimeout)
        }

        /// Called when the body stream has nothing to send. Before the response begins, this suspends the idle timeout,
        /// since the server is waiting for us.
        func noteStarved(_ transfer: Transfer) {
            if !transfer.receiver.hasHead { transfer.quietSince = nil }
            guard transfer.attempt?.starvedSince == nil else { return }
            transfer.attempt?.starvedSince = now
            if !transfer.isLongLived { scheduleCheck(by: now + Self.starvedAfter) }
        }

        func awaitContinue(for transfer: Transfer) {
            let wait =
                transfer.request.headers["Expect"] == nil ? Self.continueWait : Self.callersContinueWait
            let due = now + min(wait, transfer.request.idleTimeout / 2)
            transfer.attempt?.continuesAt = due
            scheduleCheck(by: due)
        }

        /// Retires every open connection to the same origin. Whatever silenced this connection, such as a router that
        /// dropped its state, may have silenced the others too.
        func retireConnections(like connection: Connection) {
            guard !connection.isSuspect else { return }
            for other in connections.values where other.origin == connection.origin { other.isSuspect = true }
            pool.retireAll(at: connection.origin)
        }

        /// Fires the timers that are due at `time`. All input up to `time` must have been read, so that a delayed event
        /// thread causes no false timeouts.
        func checkTimers(at time: Duration) {
            nextCheck = nil
            func isDue(_ due: Duration) -> Bool {
                if due > time { scheduleCheck(by: due) }
                return due <= time
            }
            for transfer in started.values.ordered(by: { $0.id < $1.id }) {
                if let since = transfer.attempt?.starvedSince, !transfer.isLongLived, isDue(since + Self.starvedAfter) {
                    markLongLived(transfer)
                }
                if let due = transfer.attempt?.continuesAt, isDue(due) { resumeUpload(transfer) }
                guard let since = quietSince(of: transfer) else { continue }
                if transfer.attempt == nil {
                    if isDue(since + min(connectTimeout, transfer.request.idleTimeout)) { timeOutConnecting(transfer) }
                } else if isDue(since + transfer.request.idleTimeout) {
                    timeOut(transfer)
                } else if let connection = transfer.attempt?.connection, connection.wire.speaksHTTP2 {
                    probe(connection, for: transfer, quietSince: since, isDue: isDue)
                }
            }
        }

        private func scheduleCheck(by due: Duration) { nextCheck = earlier(nextCheck, due) }

        /// When the idle timeout began. While a transfer waits to send, the progress of other uploads on its connection
        /// counts as activity.
        private func quietSince(of transfer: Transfer) -> Duration? {
            guard let since = transfer.quietSince else { return nil }
            guard let attempt = transfer.attempt, attempt.starvedSince == nil,
                attempt.connection.http.isWaitingToSend(attempt.stream)
            else { return since }
            return max(since, attempt.connection.uploadedAt)
        }

        private func timeOutConnecting(_ transfer: Transfer) {
            let isOpen = pool.connection(of: transfer.id, at: transfer.origin).flatMap { connections[$0] } != nil
            let stage = isOpen ? "the server has not sent its HTTP/2 settings" : DialProgress.unknownStage
            let progress = dialProgress(of: transfer) ?? DialProgress(stage: stage)
            let idleTimeout = transfer.request.idleTimeout
            let error =
                idleTimeout < connectTimeout
                ? progress.timeoutError(after: idleTimeout, setting: ".IdleTimeout")
                : progress.timeoutError(after: connectTimeout)
            finish(transfer, error)
        }

        private func timeOut(_ transfer: Transfer) {
            if let connection = transfer.attempt?.connection { retireConnections(like: connection) }
            finish(transfer, ServiceError.silence(transfer.request.idleTimeout))
        }

        /// Pings a connection on which a request has gone quiet, and retires it if no answer comes. There is only one
        /// ping for each silence, since some servers penalize more.
        private func probe(
            _ connection: Connection, for transfer: Transfer, quietSince: Duration, isDue: (Duration) -> Bool
        ) {
            if let pingedAt = connection.pingedAt, connection.lastReadAt < pingedAt {
                guard isDue(pingedAt + transfer.pingInterval) else { return }
                retireConnections(like: connection)
                // The server may only be busy, so no request fails here, and only requests with safe methods are
                // resent.
                guard transfer.request.method.isSafe, transfer.request.isRepeatable, connection.requestCount > 1,
                    !transfer.receiver.hasHead
                else { return }
                let error = ServiceError(.connection, "One connection after another stopped answering")
                resend(transfer, after: .lost(error), wasOnlyRequest: false)
            } else if connection.pingedAt.map({ $0 <= quietSince }) ?? true {
                guard isDue(max(quietSince, connection.lastReadAt) + transfer.pingInterval) else { return }
                (connection.http as? HTTP2Connection)?.ping()
                connection.pingedAt = now
                scheduleCheck(by: now + transfer.pingInterval)
                schedule(connection)
            } else {
                // The ping was answered. Check again later, since the transfer may receive bytes and then go quiet
                // again.
                scheduleCheck(by: now + transfer.pingInterval)
            }
        }
    }

    extension Transfer {
        /// How long its connection may be quiet before a ping, and how long the ping's answer may take.
        fileprivate var pingInterval: Duration {
            request.idleTimeout >= .seconds(40) ? .seconds(10) : request.idleTimeout / 4
        }
    }
#endif
