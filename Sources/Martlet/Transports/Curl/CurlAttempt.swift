#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// One sending of a request on one connection: what libcurl's callbacks do, and what they have seen.
    ///
    /// libcurl would send a request again by itself when a connection dies, even one that the server may have acted on.
    /// It is always stopped, and `setback` says what is known.
    final class CurlAttempt {
        /// Why an attempt that got no response might be made again.
        enum Setback {
            /// The connection could not take the request, so nothing was sent.
            case unsent
            /// The server said that it did not act on the request (RFC 9113 §8.7).
            case refused
            /// The connection died, perhaps after the server had read the request.
            case lost
            case needsHTTP1
            case expectationFailed
            case outOfDescriptors
        }

        /// Thrown in a callback to stop libcurl.
        struct Stop: Error {}

        /// A larger body waits for the server's `100 Continue`. A server that refuses a body and hangs up while it is
        /// still being sent makes libcurl fail before it has read the refusal.
        private static let largeBody: Int64 = 2 << 20
        private static let stuckAfter: Duration = .milliseconds(100)
        /// A name lookup and a handshake need about this many descriptors.
        private static let descriptorsToConnect: Int = 4

        let transfer: CurlTransfer
        let connection: CurlConnection
        let isFirstOnConnection: Bool
        private let clock: AttentiveClock

        /// Nil when libcurl has its own copy of a small body.
        private(set) var reader: BodyReader?
        private(set) var head = HeadParser()
        /// Whether the body waits for its reader or its decoder.
        var isPaused: Bool = false {
            didSet { if isPaused != oldValue { connection.pausedUsers += isPaused ? 1 : -1 } }
        }
        /// Whether the engine must look at the transfer or its connection, which it cannot do inside a callback.
        var needsReview: Bool = false
        /// Why a callback stopped libcurl.
        var failure: (any Error)?

        /// Taken to be true where libcurl does not say.
        private var wasSent: Bool = !CurlLibrary.reportsEachSend
        private var stream: Int?
        private var serverSaid: Setback?
        private var socketError: Int32 = 0
        private(set) var upload: UploadWatch?

        init(_ transfer: CurlTransfer, on connection: CurlConnection, clock: AttentiveClock) {
            self.transfer = transfer
            self.connection = connection
            self.clock = clock
            isFirstOnConnection = !connection.isEstablished
        }

        var expectsContinue: Bool {
            (transfer.length ?? 0) > Self.largeBody && transfer.mayExpectContinue
                && transfer.request.headers["Expect"] == nil
        }

        // MARK: Callbacks

        /// Starts to read the body, or starts again.
        func rewind() {
            let body: Request.Body = transfer.request.body ?? Request.Body(Data())
            reader = BodyReader(body)
            upload = upload ?? UploadWatch(length: body.length)
        }

        func willConnect() throws {
            if connection.isEstablished { throw Stop() }
        }

        func failedToOpenSocket(_ code: Int32) { socketError = code }

        func willSend() throws {
            guard !wasSent, connection.lastAcceptedStream == nil else { throw Stop() }
            // libcurl 8.23 reuses a recently used connection unchecked.
            if !isFirstOnConnection, !transfer.request.method.isIdempotent, connection.hasHungUp { throw Stop() }
            wasSent = true
            transfer.lastActivity = clock.now
            connection.noteRequest(now: transfer.lastActivity)
        }

        func sent(head: UnsafeRawBufferPointer) {
            guard connection.kind == .unknown, let isHTTP2 = CurlTrace.isHTTP2(request: head) else { return }
            noteKind(isHTTP2: isHTTP2)
        }

        func sent(bodyBytes count: Int64) {
            guard let known = upload?.sent, count != known else { return }
            upload?.sent = count
            transfer.lastActivity = clock.now
            transfer.request.fields.progress?.report(.up, completed: count, total: transfer.length)
        }

        func traced(_ line: UnsafeRawBufferPointer) {
            switch CurlTrace(line) {
            case .opened(let stream): self.stream = stream
            case .refused: serverSaid = .refused
            case .needsHTTP1: serverSaid = .needsHTTP1
            case .goAway(let lastStream):
                connection.noteGoAway(lastStream: lastStream)
                needsReview = true
            case nil: break
            }
        }

        func received(line: UnsafeRawBufferPointer, metrics: @autoclosure () -> Response.Metrics) throws {
            noteBytes()
            guard var response = try head.take(line, url: transfer.request.url) else { return }
            if connection.kind == .unknown { noteKind(isHTTP2: head.protocolName == "HTTP/2") }
            needsReview = needsReview || !connection.hasAnswered || transfer.request.isStream
            connection.noteAnswer()
            if response.statusCode == 417, expectsContinue {
                serverSaid = .expectationFailed
                throw Stop()
            }
            upload?.noteHead(response)
            if mayBeStuck { needsReview = true }
            if transfer.request.isStream { response.metrics = metrics() }
            try transfer.receiver.begin(response, decoder: .decoding(response.headers.contentCodings))
        }

        /// Returns false, and takes nothing, when libcurl must pause.
        func received(body: UnsafeRawBufferPointer) throws -> Bool {
            noteBytes()
            isPaused = transfer.receiver.pauseIfFull()
            if !isPaused {
                try transfer.receiver.append(body)
                upload?.noteBody(count: body.count)
            }
            needsReview = needsReview || isPaused || transfer.receiver.needsDecoding || mayBeStuck
            return !isPaused
        }

        // MARK: Outcome

        /// Why the attempt that libcurl ended with this error might be made again; nil if it may not.
        func setback(_ code: Int32) -> Setback? {
            let wasStopped: Bool = failure is Stop
            guard !transfer.receiver.hasHead, failure == nil || wasStopped else { return nil }
            guard wasSent else {
                if wasStopped || !isFirstOnConnection && Self.isBreak(code) { return .unsent }
                return ranOutOfDescriptors(code) ? .outOfDescriptors : nil
            }
            if let serverSaid { return serverSaid }
            if let stream, let last = connection.lastAcceptedStream, stream > last { return .refused }
            // After a `100 Continue`, libcurl no longer takes a dead connection for a stale one.
            let wasStale: Bool = !isFirstOnConnection && Self.isBreak(code) && !head.isPartial
            return wasStopped || wasStale ? .lost : nil
        }

        /// Once the response is whole, libcurl before 8.1 reads no more, not even the server's leave to send on.
        var mayBeStuck: Bool {
            upload?.isOvertaken == true && CurlLibrary.mishandlesEarlyAnswers && connection.kind == .http2
        }

        func isStuck(now: Duration) -> Bool { now - transfer.lastActivity >= Self.stuckAfter }

        /// Whether an error may mean that the connection has died.
        func mayHaveBroken(_ code: Int32) -> Bool { wasSent && (failure is Stop || Self.isBreak(code)) }

        static func isBreak(_ code: Int32) -> Bool {
            [M_CURLE_SEND_ERROR, M_CURLE_RECV_ERROR, M_CURLE_GOT_NOTHING, M_CURLE_PARTIAL_FILE, M_CURLE_HTTP2]
                .contains(code)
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

        private func noteBytes() {
            transfer.lastActivity = clock.now
            connection.noteBytes()
        }

        private func noteKind(isHTTP2: Bool) {
            connection.noteKind(isHTTP2: isHTTP2, now: clock.now)
            needsReview = true
        }
    }
#endif
