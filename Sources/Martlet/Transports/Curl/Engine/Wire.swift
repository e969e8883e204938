#if os(Linux)
    /// An open connection's bytes, after any proxy and TLS. No call blocks.
    protocol Wire: AnyObject {
        var speaksHTTP2: Bool { get }
        var forwardProxy: ForwardProxy? { get }
        /// How long it took to open, and to which address.
        var timings: Response.Metrics { get }
        /// Says how many written bytes the peer has yet to take. It may be called on any thread until the wire closes.
        var countUnsent: @Sendable () -> Int { get }

        /// Returns how many bytes were taken, which may be none; nil if no more ever will be.
        func send(_ bytes: UnsafeRawBufferPointer) -> Int?

        /// Reads all that has arrived, until the buffer is full.
        func receive(into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, end: WireEnd?)

        /// Sets which readiness events are reported to the engine.
        func watch(reading: Bool, writing: Bool)
    }

    enum WireEnd {
        case orderly
        /// By a reset, or without TLS's close_notify, so that bytes may be missing.
        case broken(ServiceError)
    }

    /// Opens and closes wires, and reports their events to the engine by ID.
    protocol Dialer: AnyObject {
        /// How many wires fit into our share of the process's file descriptors.
        var descriptorShare: Int { get }

        func connect(_ id: Int, to target: Pool.Target)

        /// How far a wire has come; nil unless it is being opened.
        func progress(of id: Int) -> DialProgress?

        /// Closes a wire, or stops opening it. No more events are reported for it.
        func close(_ id: Int)
    }

    struct DialProgress {
        static let unknownStage = "no connection has opened"

        /// The proxy's name, if there is one.
        var proxy: String?
        /// What is being waited for, as a clause.
        var stage: String
        var metrics = Response.Metrics()

        func timeoutError(after limit: Duration, setting: String = "CurlTransport's connectTimeout") -> ServiceError {
            let route = proxy.map { " through " + $0 } ?? ""
            var error = ServiceError(
                .timedOut,
                "Timed out after \(limit.text) while connecting\(route): \(stage). \(setting) changes the limit")
            error.metrics = metrics
            return error
        }
    }

    enum DialResult {
        case opened(any Wire)
        case failed(ServiceError)
        /// It may work once descriptors have been freed.
        case outOfDescriptors
        /// It opened, and was gone before it could be used.
        case closedBeforeUse
    }
#endif
