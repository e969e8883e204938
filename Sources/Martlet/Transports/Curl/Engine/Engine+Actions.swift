#if os(Linux)
    // Does what the pool says: connects, queues, sends and closes.
    extension Engine {
        private static let hostWait = ConnectionLimit.wait(setting: "CurlTransport's maxConnectionsPerHost")
        private static let descriptorWait = "a connection or a file; ulimit -n changes how many the process may open"

        /// Performs the pool's pending actions. Returns false if there were none.
        func performActions() -> Bool {
            var hasActions = false
            while true {
                pool.takeActions(into: &actions)
                guard !actions.isEmpty else { return hasActions }
                hasActions = true
                for action in actions { perform(action) }
                actions.removeAll(keepingCapacity: true)
            }
        }

        private func perform(_ action: Pool.Action) {
            switch action {
            case .connect(let id, let target):
                pool.descriptorShare = dialer.descriptorShare
                dialer.connect(id, to: target)
            case .wait(let request, let wait): if let transfer = transfers[request] { note(wait, for: transfer) }
            case .send(let request, let id):
                let connection: Connection? = connections[id]
                if let transfer = transfers[request] { send(transfer, on: connection) }
                // libcurl may prune a connection that has carried nothing.
                if let connection, connection.requestCount == 0 { pool.retire(id, at: connection.origin) }
            case .close(let id): if connections[id]?.upgraded == nil { close(id) }
            }
        }

        /// Connecting counts toward the connect and idle timeouts, and queueing does not.
        private func note(_ wait: Pool.Wait, for transfer: Transfer) {
            guard wait == .handshake else {
                transfer.request.beginWait(for: wait == .descriptor ? Self.descriptorWait : Self.hostWait)
                (transfer.quietSince, transfer.startedAt) = (nil, nil)
                started[transfer.id] = nil
                if transfer.queuedAt == nil { queuedCount += 1 }
                transfer.queuedAt = transfer.queuedAt ?? now
                return
            }
            guard leaveQueue(transfer) else { return }
            transfer.request.beginWait(for: "its connection to open")
            transfer.startedAt = transfer.startedAt ?? now
            started[transfer.id] = transfer
            if transfer.quietSince == nil { noteConnecting(transfer) }
        }

        func stopQueueClock(of transfer: Transfer) {
            guard let since = transfer.queuedAt.taken() else { return }
            queuedCount -= 1
            transfer.timeQueued = (transfer.timeQueued ?? .zero) + now - since
        }

        /// Returns false, and ends the transfer, if its credential is no longer good.
        private func leaveQueue(_ transfer: Transfer) -> Bool {
            transfer.request.endWait()
            stopQueueClock(of: transfer)
            // A stale request comes back as a new transfer, which would not know that it had been sent.
            let mayRenew = transfer.timeQueued != nil && !transfer.wasSent
            do { try transfer.request.checkCredential(afterWaiting: mayRenew) } catch {
                finish(transfer, error)
                return false
            }
            return true
        }

        private func send(_ transfer: Transfer, on connection: Connection?) {
            guard leaveQueue(transfer) else { return }
            let request = transfer.request
            let outgoing = OutgoingRequest(request, mayExpectContinue: transfer.resends.mayExpectContinue) { body in
                if let segments = body.segments { return BodyReader(segments) }
                return BodyFeed(body, progress: transfer.progress) { [post, id = transfer.id] in
                    post(.feed(transfer: id))
                }
            }
            guard let connection, let stream = connection.http.start(outgoing) else {
                if let connection { pool.retire(connection.id, at: connection.origin) }
                return resend(transfer, after: .unsent, wasOnlyRequest: false)
            }
            transfer.attempt = Transfer.Attempt(on: connection, stream: stream, body: outgoing.body)
            connection.requestCount += 1
            connection.unansweredSince = connection.unansweredSince ?? now
            connection.transfers[stream] = transfer
            transfer.startedAt = transfer.startedAt ?? now
            started[transfer.id] = transfer
            noteActivity(of: transfer)
            schedule(connection)
        }
    }
#endif
