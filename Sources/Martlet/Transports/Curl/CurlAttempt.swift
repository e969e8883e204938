#if os(Linux)
    import Foundation

    /// One sending of a request on one connection: what libcurl's callbacks do, and what they have seen.
    ///
    /// libcurl would send a request again by itself when a connection dies, even one that the server may have acted on.
    /// It is always stopped, and `setback` says what is known.
    final class CurlAttempt {
        /// Thrown in a callback to stop libcurl.
        struct Stop: Error {}

        /// A larger body waits for the server's `100 Continue`. A server that refuses a body and hangs up while it is
        /// still being sent makes libcurl fail before it has read the refusal.
        private static let largeBody: Int64 = 2 << 20

        let transfer: CurlTransfer
        let connection: CurlConnection
        let isFirstOnConnection: Bool
        private let clock: AttentiveClock

        /// Nil when libcurl has its own copy of a small body.
        private(set) var reader: (any UploadReader)?
        /// Whether the upload is paused: until its stream has more, or along with the response.
        var isStarved: Bool = false
        private(set) var head = HeadParser()
        private var hasTakenRefusal: Bool = false
        /// Whether the body waits for its reader or its decoder.
        var isPaused: Bool = false {
            didSet { if isPaused != oldValue { connection.pausedUsers += isPaused ? 1 : -1 } }
        }
        /// Whether the engine must look at the transfer or its connection, which it cannot do inside a callback.
        var needsReview: Bool = false
        /// Why a callback stopped libcurl.
        var failure: (any Error)?
        /// Why the response is not wanted, such as its size. The engine decides how to stop it.
        var rejection: (any Error)?

        /// Taken to be true where libcurl does not say.
        private(set) var wasSent: Bool = !CurlLibrary.reportsEachSend
        private(set) var stream: Int?
        private(set) var serverSaid: Setback?
        private(set) var socketError: Int32 = 0
        private(set) var bodies = ExchangeWatch()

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

        /// Once the response is whole, libcurl before 8.1 reads no more, not even the server's leave to send on.
        /// Nor does it end a transfer that the server has refused while the upload is paused.
        var mayBeStuck: Bool {
            guard bodies.isOvertaken else { return false }
            if transfer.sendsStream, bodies.isRefused { return true }
            return CurlLibrary.mishandlesEarlyAnswers && connection.kind == .http2
        }

        /// If the response has ended before the upload does, libcurl before 8.1 notices only when it next reads.
        var mayHaveEndedUnnoticed: Bool {
            guard CurlLibrary.mishandlesEarlyAnswers, connection.kind == .http2 else { return false }
            return transfer.request.body != nil && bodies.lacksLength && !bodies.isUploading
        }

        /// True once. libcurl stops an upload that the server refuses, but ends its transfer only if it is not paused.
        func takeRefusalOfPausedUpload() -> Bool {
            guard isStarved, bodies.isRefused, !hasTakenRefusal else { return false }
            hasTakenRefusal = true
            return true
        }

        // MARK: Callbacks

        /// Starts to read the body, or starts again.
        func rewind() {
            let body: Request.Body = transfer.request.body ?? Request.Body(Data())
            stopUpload()
            let progress: TransferProgress.Reporter? = transfer.request.context[TransferProgress.Reporter.self]
            reader =
                body.segments.map(BodyReader.init) ?? BodyFeed(body, progress: progress, onReady: transfer.onBodyReady)
            bodies.uploadLength = body.knownLength ?? .max
        }

        func stopUpload() { (reader as? BodyFeed)?.stop() }

        /// Returns nil when libcurl must pause the upload.
        func send(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
            guard let reader else { return 0 }
            let mustWait: Bool = isPaused && CurlLibrary.readsOnWhileUploading
            let count: Int? = mustWait ? nil : try reader.readAtHand(into: buffer)
            isStarved = count == nil
            if isStarved { needsReview = true }
            if count == 0, transfer.length == nil { bodies.uploadLength = 0 }
            if mayHaveEndedUnnoticed { needsReview = true }
            return count
        }

        func willConnect() throws {
            if connection.isEstablished { throw Stop() }
        }

        func failedToOpenSocket(_ code: Int32) { socketError = code }

        func willSend() throws {
            guard !wasSent, connection.lastAcceptedStream == nil else { throw Stop() }
            // libcurl 8.23 reuses a recently used connection unchecked.
            if !isFirstOnConnection, !transfer.isRepeatable, connection.hasHungUp { throw Stop() }
            wasSent = true
            transfer.lastActivity = clock.now
            connection.noteRequest(now: transfer.lastActivity)
        }

        func sent(head: UnsafeRawBufferPointer) {
            guard connection.kind == .unknown, let isHTTP2 = CurlTrace.isHTTP2(request: head) else { return }
            noteKind(isHTTP2: isHTTP2)
        }

        func sent(bodyBytes count: Int64) {
            guard reader != nil, count != bodies.sent else { return }
            bodies.sent = count
            transfer.lastActivity = clock.now
            if mayHaveEndedUnnoticed { needsReview = true }
            // A stream reports by itself, since libcurl's count includes the framing of chunks.
            guard !transfer.sendsStream else { return }
            transfer.request.context[TransferProgress.Reporter.self]?.report(
                .up, completed: count, total: transfer.length)
        }

        func traced(_ line: UnsafeRawBufferPointer) {
            switch CurlTrace(line) {
            case .opened(let stream): self.stream = stream
            case .closed: bodies.closedInAWrite = !isPaused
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
            needsReview = needsReview || !connection.hasAnswered || transfer.request.isOpenEnded
            connection.noteAnswer()
            if response.statusCode == 417, expectsContinue {
                serverSaid = .expectationFailed
                throw Stop()
            }
            bodies.noteHead(response, method: transfer.request.method)
            if mayBeStuck || mayHaveEndedUnnoticed || transfer.sendsStream { needsReview = true }
            if transfer.request.wantsStream { response.metrics = metrics() }
            let codings: [String] = transfer.request.decompresses(response) ? response.headers.contentCodings : []
            offer { try transfer.receiver.begin(response, decoder: .decoding(codings)) }
        }

        /// Returns false, and takes nothing, when libcurl must pause.
        func received(body: UnsafeRawBufferPointer) -> Bool {
            noteBytes()
            guard rejection == nil else {
                needsReview = true
                return false
            }
            isPaused = transfer.receiver.pauseIfHolding()
            if !isPaused {
                offer { try transfer.receiver.append(body) }
                bodies.noteBody(count: body.count)
            }
            needsReview = needsReview || isPaused || transfer.receiver.needsDecoding || mayBeStuck
            return !isPaused
        }

        /// Gives the receiver part of the response, which it may reject.
        private func offer(_ part: () throws -> Void) {
            do {
                try part()
            } catch {
                rejection = error
                needsReview = true
            }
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
