#if os(Linux)
    /// Looks at uploads that have stopped moving, since libcurl waits on some of them for ever.
    ///
    /// Times are an `AttentiveClock`'s.
    struct UploadWatch {
        enum Finding {
            /// The response is whole, and the rest of the upload will not be sent.
            case answered
            /// The upload is whole, and libcurl must read to learn whether the response is.
            case perhapsAnswered
            /// The connection has closed before the response was whole.
            case lost
            /// The request's stream has nothing to send, and may not have for days.
            case waitingForItsStream
        }

        private static let stuckAfter: Duration = .milliseconds(100)
        /// A server may read on after a successful response, so its stream gets this long to bring each further piece.
        private static let patienceAfterSuccess: Duration = .seconds(1)

        private var watched: [ObjectIdentifier: CurlAttempt] = [:]

        var isEmpty: Bool { watched.isEmpty }

        mutating func watch(_ attempt: CurlAttempt) { watched[ObjectIdentifier(attempt)] = attempt }

        /// Attempts about which there is no more to learn are dropped, until something happens on their connection.
        mutating func findings(now: Duration, sockets: SocketWatcher) -> [(CurlTransfer, Finding)] {
            var findings: [(CurlTransfer, Finding)] = []
            watched = watched.filter { _, attempt in
                guard attempt.transfer.handle?.attempt === attempt else { return false }
                let quiet: Duration = now - attempt.transfer.lastActivity
                if let finding = Self.finding(about: attempt, quiet: quiet, sockets: sockets) {
                    findings.append((attempt.transfer, finding))
                }
                if attempt.mayHaveEndedUnnoticed { return quiet < Self.stuckAfter }
                return attempt.mayBeStuck || attempt.isStarved && quiet < Self.patienceAfterSuccess
            }
            return findings
        }

        private static func finding(about attempt: CurlAttempt, quiet: Duration, sockets: SocketWatcher) -> Finding? {
            guard quiet >= stuckAfter else { return nil }
            if attempt.mayBeStuck { return .answered }
            guard !attempt.isPaused else { return nil }
            if attempt.mayHaveEndedUnnoticed { return .perhapsAnswered }
            guard attempt.isStarved else { return nil }
            // Over HTTP/1.1, libcurl stops listening at the end of the response or of the connection, and tells of
            // neither.
            let hasStoppedListening: Bool = attempt.connection.kind == .http1 && sockets.isIgnored(attempt.connection)
            if hasStoppedListening, attempt.connection.hasHungUp {
                return attempt.bodies.isOvertaken ? .answered : .lost
            }
            let isAnswered: Bool =
                attempt.bodies.isOvertaken || hasStoppedListening && attempt.transfer.receiver.hasHead
            return isAnswered && quiet >= patienceAfterSuccess ? .answered : .waitingForItsStream
        }
    }
#endif
