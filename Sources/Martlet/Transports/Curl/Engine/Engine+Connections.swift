#if os(Linux)
    import Foundation

    // Serves the connections: reads, writes, and delivers stream events to transfers.
    extension Engine {
        /// How many reads or writes one connection gets before the others have their turn.
        private static let stepsPerTurn = 4

        func noteDialed(_ id: Int, at origin: String, result: DialResult) {
            do {
                switch result {
                case .opened(let wire):
                    let connection = try Connection(id: id, origin: origin, wire: wire, now: now)
                    connections[id] = connection
                    connection.knownCapacity = connection.http.capacity
                    pool.setCapacity(connection.knownCapacity, of: id, at: origin)
                case .closedBeforeUse: pool.retire(id, at: origin)
                case .failed(let error): throw error
                case .outOfDescriptors:
                    guard pool.noteShortage(for: id, at: origin) else { throw ServiceError.cannotConnect(EMFILE) }
                }
            } catch {
                if let opener = pool.noteFailure(toOpen: id, at: origin), let transfer = transfers[opener] {
                    finish(transfer, error)
                }
            }
        }

        func noteReady(_ id: Int, isReadable: Bool) {
            guard let connection = connections[id] else { return }
            if isReadable { connection.mayRead = true }
            schedule(connection)
        }

        func schedule(_ connection: Connection) {
            guard !connection.isScheduled else { return }
            connection.isScheduled = true
            scheduled.append(connection)
        }

        func serveScheduled() {
            var index = 0
            while index < scheduled.count {
                let connection = scheduled[index]
                index += 1
                if connections[connection.id] != nil { serve(connection) }
                connection.isScheduled = false
            }
            scheduled.removeAll(keepingCapacity: true)
        }

        func close(_ id: Int) {
            connections[id] = nil
            dialer.close(id)
        }

        func reportCapacity(of connection: Connection) {
            let capacity: Int? = connection.http.capacity
            guard capacity != connection.knownCapacity else { return }
            connection.knownCapacity = capacity
            pool.setCapacity(capacity, of: connection.id, at: connection.origin)
        }

        private func serve(_ connection: Connection) {
            readClock()
            var size = 0
            let wasReadable = connection.mayRead
            for _ in 0..<Self.stepsPerTurn where connection.mayRead && connection.wantsInput {
                size += connection.read(into: buffer) { deliverEvents(of: connection) }
            }
            if wasReadable { connection.noteRead(size, now: now) }
            for _ in 0..<Self.stepsPerTurn {
                let hasWritten = connection.write(now: now)
                // An event may end a stream, which then has a reset to write.
                guard deliverEvents(of: connection) || hasWritten else { break }
            }
            reportCapacity(of: connection)
            if connection.upgraded?.channel.isOver == true {
                socketCount -= 1
                return close(connection.id)
            }
            if connection.isPaced {
                if paced.connections.isEmpty { paced.due = now + ReadPacing.interval }
                paced.connections.insert(connection.id)
            }
            if connection.mayRead, connection.wantsInput { unfinished.append(connection) }
            connection.updateInterest()
        }

        // MARK: Streams

        /// Delivers the connection's queued stream events. Returns false if there were none.
        @discardableResult
        private func deliverEvents(of connection: Connection) -> Bool {
            var hasEvents = false
            var fed: [Transfer] = []
            while let (stream, event) = connection.http.nextEvent() {
                hasEvents = true
                guard let transfer = connection.transfers[stream] else { continue }
                do { try deliver(event, to: transfer, on: connection) } catch { finish(transfer, error) }
                if case .body = event, fed.last !== transfer, connection.http.unreadLimit(of: stream) != nil {
                    fed.append(transfer)
                }
            }
            for transfer in fed { applyBackpressure(transfer) }
            return hasEvents
        }

        private func deliver(_ event: StreamEvent, to transfer: Transfer, on connection: Connection) throws {
            switch event {
            case .uploaded(let total):
                connection.uploadedAt = now
                transfer.attempt?.starvedSince = nil
                noteActivity(of: transfer)
                // A body stream's `BodyFeed` reports its own progress.
                guard !transfer.request.sendsStream else { return }
                transfer.progress?.report(.up, completed: total, total: transfer.request.body?.knownLength)
            case .starved: noteStarved(transfer)
            case .awaitingContinue:
                transfer.progress?.report(.up, completed: 0, total: transfer.request.body?.knownLength)
                awaitContinue(for: transfer)
            case .receivedBytes:
                noteActivity(of: transfer)
                guard transfer.attempt?.hasReceivedBytes == false else { return }
                transfer.attempt?.hasReceivedBytes = true
                transfer.attempt?.metrics.firstByte = now - (transfer.startedAt ?? now)
            case .head(let head, let protocolName):
                transfer.attempt?.metrics.protocolName = protocolName
                try begin(head, of: transfer)
            case .body(let bytes):
                noteActivity(of: transfer)
                try transfer.receiver.append(bytes)
                if transfer.receiver.needsDecoding { queueDecoding(transfer) }
            case .trailers(let trailers): transfer.receiver.setTrailers(trailers)
            case .end: complete(transfer)
            case .upgraded(let head, let rest): try upgrade(connection, for: transfer, head: head, rest: rest)
            case .failed(let failure): resend(transfer, after: failure, wasOnlyRequest: connection.requestCount == 1)
            }
        }

        private func begin(_ head: consuming Response, of transfer: Transfer) throws {
            var response = head
            let request = transfer.request
            if request.wantsStream {
                response.metrics = transfer.metrics(now: now)
                publishStatistics()
            }
            let codings = request.decompresses(response) ? response.headers.contentCodings : []
            try transfer.receiver.begin(response, decoder: .decoding(codings))
            noteActivity(of: transfer)
            if transfer.receiver.isOpenStream { markLongLived(transfer) }
        }

        func markLongLived(_ transfer: Transfer) {
            transfer.isLongLived = true
            pool.markLongLived(transfer.id, at: transfer.origin)
        }

        /// Pauses the stream if the response's reader is behind, and otherwise lets the server send more.
        private func applyBackpressure(_ transfer: Transfer) {
            guard let attempt = transfer.attempt, !attempt.isPaused,
                let limit = attempt.connection.http.unreadLimit(of: attempt.stream)
            else { return }
            guard transfer.receiver.pauseIfBuffered(limit) else {
                return attempt.connection.http.resume(attempt.stream, readerKeepsUp: true)
            }
            attempt.connection.http.pause(attempt.stream)
            transfer.attempt?.isPaused = true
            transfer.quietSince = nil
        }

        /// Called when the reader has consumed everything buffered, whether or not the stream had been paused.
        func resume(_ transfer: Transfer) {
            guard let attempt = transfer.attempt else { return }
            attempt.connection.http.resume(attempt.stream, readerKeepsUp: !attempt.isPaused)
            schedule(attempt.connection)
            guard attempt.isPaused else { return }
            attempt.isPaused = false
            noteActivity(of: transfer)
        }

        func resumeUpload(_ transfer: Transfer) {
            guard let attempt = transfer.attempt else { return }
            transfer.attempt?.starvedSince = nil
            transfer.attempt?.continuesAt = nil
            attempt.connection.http.resumeUpload(attempt.stream)
            if transfer.quietSince == nil { noteActivity(of: transfer) }
            schedule(attempt.connection)
        }

        /// Hands the connection over to a WebSocket. The pool no longer manages it after this.
        private func upgrade(
            _ connection: Connection, for transfer: Transfer, head: Response, rest: UnsafeRawBufferPointer
        )
            throws
        {
            guard let channel = try transfer.request.handshake?.open(head, to: transfer.request) else { return }
            connection.upgraded = UpgradedConnection(channel)
            socketCount += 1
            channel.attach(countBacklog: connection.wire.countUnsent) { [post, id = connection.id] in
                post(.serve(connection: id))
            }
            channel.receive(rest)
            transfer.attempt?.metrics.protocolName = "HTTP/1.1"
            try transfer.receiver.begin(head, decoder: nil)
            complete(transfer)
        }
    }
#endif
