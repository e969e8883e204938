#if os(Linux)
    /// Moves bytes between a wire and the protocol that runs on it: HTTP, or a WebSocket after an upgrade.
    final class Connection {
        let id: Int
        let origin: String
        let wire: any Wire
        let remoteAddress: String?
        let http: any HTTPConnection
        /// Takes the place of `http` after status 101.
        var upgraded: UpgradedConnection?

        @exclusivity(unchecked) var transfers: [Int32: Transfer] = [:]
        /// How many requests it has been given in all.
        var requestCount = 0
        /// The capacity that was last reported to the pool.
        var knownCapacity: Int?
        /// Whether it is in the engine's list of connections to serve.
        var isScheduled = false
        /// Whether there may be bytes to read. TLS can buffer bytes while the socket polls as not readable.
        var mayRead = false
        /// Whether it has been retired because it, or another connection to its origin, stopped responding.
        var isSuspect = false
        private(set) var lastReadAt: Duration
        /// When the oldest request was sent that no bytes from the server have followed; nil if there is none.
        var unansweredSince: Duration?
        /// When a request's body last moved.
        var uploadedAt = Duration.zero
        var pingedAt: Duration?

        private var pacing = ReadPacing()
        @exclusivity(unchecked) private var output = OutputBuffer()
        private var canWrite = true
        private var hasEnded = false
        /// Whether the wire took only part of the last write, and whether there may be more to write at all.
        private var isBlocked = false
        private var hasMoreOutput = false
        private var watched = (reading: false, writing: false)

        init(id: Int, origin: String, wire: any Wire, now: Duration) throws {
            self.id = id
            self.origin = origin
            self.wire = wire
            remoteAddress = wire.timings.remoteAddress
            http = wire.speaksHTTP2 ? try HTTP2Connection() : HTTP1Connection(proxy: wire.forwardProxy)
            lastReadAt = now
        }

        private var activeProtocol: any WireProtocol { upgraded ?? http }

        var wantsInput: Bool { !hasEnded && activeProtocol.wantsInput }

        /// Whether it is read on a timer, after `ReadPacing.interval`, and not when its socket becomes readable.
        var isPaced: Bool { pacing.isPaced }

        /// Records the total number of bytes that one turn has read.
        func noteRead(_ size: Int, now: Duration) {
            if size > 0 { (lastReadAt, unansweredSince) = (now, nil) }
            if upgraded != nil { pacing.noteRead(size, now: now) }
        }

        /// Reads once, and calls `deliver` while the bytes are still in the buffer. Returns how many there were.
        func read(into buffer: UnsafeMutableRawBufferPointer, deliver: () -> Void) -> Int {
            let (count, end) = wire.receive(into: buffer)
            mayRead = count == buffer.count
            if count > 0 {
                activeProtocol.receive(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
                deliver()
            }
            guard let end else { return count }
            (hasEnded, canWrite, mayRead) = (true, false, false)
            if case .broken(let cause) = end {
                activeProtocol.noteEnd(cause: cause)
            } else {
                activeProtocol.noteEnd(cause: nil)
            }
            deliver()
            return count
        }

        /// Writes once. Returns false if there was nothing to write, or the wire took none of it.
        func write(now: Duration) -> Bool {
            if canWrite, output.isEmpty { activeProtocol.fill(&output) }
            hasMoreOutput = canWrite && !output.isEmpty
            guard hasMoreOutput else { return false }
            pacing.reset()
            guard let count = wire.send(output.bytes) else {
                // Keep reading: the server may have sent a response, and a read will then find the end of the
                // connection.
                (canWrite, hasMoreOutput) = (false, false)
                activeProtocol.noteWriteFailure()
                return false
            }
            if isBlocked, count > 0 { uploadedAt = now }
            output.consume(count)
            isBlocked = !output.isEmpty
            return count > 0
        }

        /// Tells the wire whether to watch for reading and for writing, and frees an idle connection's large buffer.
        func updateInterest() {
            if transfers.isEmpty { output.shrink() }
            let wanted = (reading: wantsInput && !isPaced, writing: canWrite && hasMoreOutput)
            guard wanted != watched else { return }
            watched = wanted
            wire.watch(reading: wanted.reading, writing: wanted.writing)
        }
    }
#endif
