#if os(Linux)
    // What happens when nothing does: idle timeouts, pings, and the waits of an upload.
    extension Engine {
        /// An upload whose stream has had nothing for so long may have nothing for days.
        private static let starvedAfter = Duration.milliseconds(100)
        /// How long a large body waits for a server that may ignore our `Expect`, and how long for the caller's own.
        private static let continueWait = Duration.milliseconds(250)
        private static let callersContinueWait = Duration.seconds(1)

        /// Starts the transfer's idle timeout anew, unless it is we who keep the server waiting.
        func noteActivity(of transfer: Transfer) {
            guard transfer.attempt?.isPaused != true else { return }
            if transfer.quietSince == nil { scheduleCheck(by: now + transfer.pingInterval) }
            transfer.quietSince = now
        }

        /// Until the response begins, a pause in the request's stream is our silence and not the server's.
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

        /// What silenced one connection, such as a router that has forgotten it, may have done the same to the others.
        func retireConnections(like connection: Connection) {
            guard !connection.isSuspect else { return }
            for other in connections.values where other.origin == connection.origin { other.isSuspect = true }
            pool.retireAll(at: connection.origin)
        }

        /// `time` is one up to which all that has arrived has been read, so a thread that was held up misjudges nobody.
        func checkTimers(at time: Duration) {
            nextCheck = nil
            func isDue(_ due: Duration) -> Bool {
                if due > time { scheduleCheck(by: due) }
                return due <= time
            }
            for transfer in started.values.sorted(by: { $0.id < $1.id }) {
                if let since = transfer.attempt?.starvedSince, !transfer.isLongLived, isDue(since + Self.starvedAfter) {
                    markLongLived(transfer)
                }
                if let due = transfer.attempt?.continuesAt, isDue(due) { resumeUpload(transfer) }
                guard let since = quietSince(of: transfer) else { continue }
                if isDue(since + transfer.request.idleTimeout) {
                    timeOut(transfer)
                } else if let connection = transfer.attempt?.connection, connection.wire.speaksHTTP2 {
                    probe(connection, for: transfer, quietSince: since, isDue: isDue)
                }
            }
        }

        private func scheduleCheck(by due: Duration) { nextCheck = earlier(nextCheck, due) }

        /// Waiting behind another upload that moves is no silence.
        private func quietSince(of transfer: Transfer) -> Duration? {
            guard let since = transfer.quietSince else { return nil }
            guard let attempt = transfer.attempt, attempt.starvedSince == nil,
                attempt.connection.http.isWaitingToSend(attempt.stream)
            else { return since }
            return max(since, attempt.connection.uploadedAt)
        }

        private func timeOut(_ transfer: Transfer) {
            if let connection = transfer.attempt?.connection { retireConnections(like: connection) }
            finish(transfer, ServiceError.silence(transfer.request.idleTimeout))
        }

        /// Pings a connection that has fallen quiet under a request: once, since some servers punish more.
        private func probe(
            _ connection: Connection, for transfer: Transfer, quietSince: Duration, isDue: (Duration) -> Bool
        ) {
            if let pingedAt = connection.pingedAt, connection.lastReadAt < pingedAt {
                guard isDue(pingedAt + transfer.pingInterval) else { return }
                retireConnections(like: connection)
                // The server may only be busy, so nothing is failed, and only what merely reads is sent again.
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
                // The server is there. The request may yet hear from it, and then fall quiet again.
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
