#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// When a request is sent again. One that the server may have read is, only if its method is idempotent.
    extension CurlAttempt {
        /// Why an attempt that failed might be made again.
        enum Setback {
            /// The connection could not take the request, so nothing was sent.
            case unsent
            /// The server said that it did not act on the request (RFC 9113 §8.7).
            case refused
            /// The connection died, perhaps after the server had read the request.
            case lost
            /// The connection died in the middle of a response, none of which has been passed on.
            case cutShort
            case needsHTTP1
            case expectationFailed
            case outOfDescriptors
        }

        /// A name lookup and a handshake need about this many descriptors.
        private static let descriptorsToConnect: Int = 4

        /// Whether one of libcurl's errors may mean that the connection has died.
        static func isBreak(_ code: Int32) -> Bool {
            [M_CURLE_SEND_ERROR, M_CURLE_RECV_ERROR, M_CURLE_GOT_NOTHING, M_CURLE_PARTIAL_FILE, M_CURLE_HTTP2]
                .contains(code)
        }

        func mayHaveBroken(_ code: Int32) -> Bool { wasSent && (failure is Stop || Self.isBreak(code)) }

        /// What lies behind the error that libcurl ended the attempt with; nil if that error is final.
        func setback(_ code: Int32) -> Setback? {
            let wasStopped: Bool = failure is Stop
            guard failure == nil || wasStopped else { return nil }
            if transfer.receiver.hasHead { return mayStartOver(code) ? .cutShort : nil }
            let brokeWhenReused: Bool = (!isFirstOnConnection || connection.hasAnswered) && Self.isBreak(code)
            guard wasSent else {
                if wasStopped || brokeWhenReused { return .unsent }
                return ranOutOfDescriptors(code) ? .outOfDescriptors : nil
            }
            if let serverSaid { return serverSaid }
            if let stream, let last = connection.lastAcceptedStream, stream > last { return .refused }
            return wasStopped || brokeWhenReused && !head.isPartial ? .lost : nil
        }

        /// Prepares the transfer's next attempt, or returns why there must be none. This one has left its connection.
        func recover(from setback: Setback, pool: ConnectionPool, now: Duration) -> ServiceError? {
            if transfer.request.body?.isSpent == true {
                pool.retire(connection)
                return .lostWithItsStream
            }
            switch setback {
            case .unsent where !isFirstOnConnection:
                // An HTTP/2 connection that others are using is full, or closing. Any other is dead.
                connection.capacity = connection.users
                if connection.users == 0 { pool.retire(connection) }
                return nil
            case .unsent, .refused:
                pool.retire(connection)
                return transfer.countResend(isFailure: isFirstOnConnection) ? nil : .refusedAgainAndAgain
            case .lost, .needsHTTP1:
                pool.retire(connection)
                if setback == .needsHTTP1 { transfer.needsHTTP1 = true }
                let mayResend: Bool = transfer.request.method.isIdempotent && transfer.countResend(isFailure: true)
                return mayResend ? nil : .lostBeforeReply
            case .cutShort:
                pool.retire(connection)
                transfer.startOver()
                return nil
            case .expectationFailed:
                transfer.mayExpectContinue = false
                return nil
            case .outOfDescriptors:
                return pool.noteShortage(now: now) ? nil : .cannotConnect(EMFILE)
            }
        }

        /// Once a write to a closing HTTP/2 connection has failed, libcurl drops responses that the server sent whole.
        /// Each of them may then end with another error.
        private func mayStartOver(_ code: Int32) -> Bool {
            connection.kind == .http2 && Self.isBreak(code) && transfer.canStartOver
        }

        private func ranOutOfDescriptors(_ code: Int32) -> Bool {
            if Descriptors.areExhausted(by: socketError) { return true }
            // A lookup, or the reading of a certificate, does not say why it failed.
            let unexplained: [Int32] = [
                M_CURLE_COULDNT_RESOLVE_HOST, M_CURLE_COULDNT_RESOLVE_PROXY, M_CURLE_OUT_OF_MEMORY,
                M_CURLE_SSL_CACERT_BADFILE, M_CURLE_SSL_CERTPROBLEM,
            ]
            return unexplained.contains(code)
                && Descriptors.lowestFree(Self.descriptorsToConnect).count < Self.descriptorsToConnect
        }
    }
#endif
