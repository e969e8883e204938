#if os(Linux)
    import Foundation

    /// The protocol that runs on a connection. It consumes and produces bytes, and has no I/O and no clock.
    protocol WireProtocol: AnyObject {
        /// False while reading must pause, for backpressure.
        var wantsInput: Bool { get }

        func receive(_ bytes: UnsafeRawBufferPointer)

        /// Adds what is ready to be sent. It is called only once all earlier output has been written.
        func fill(_ output: inout OutputBuffer)

        /// Nothing more can be written. What the peer has sent can still be read.
        func noteWriteFailure()

        /// Nothing more can be read. `cause` is nil if the peer closed the connection in good order.
        func noteEnd(cause: ServiceError?)
    }

    /// HTTP/1.1 or HTTP/2. Each exchange is a stream, which ends with one `end`, `upgraded` or `failed` event.
    protocol HTTPConnection: WireProtocol {
        /// How many exchanges it carries at once. It is zero once it takes no more, and nil until the server has said.
        var capacity: Int? { get }

        /// How long the server has said that it keeps an idle connection.
        var keepAlive: Duration? { get }

        /// Returns the new stream, or nil if the connection takes no more.
        func start(_ request: OutgoingRequest) -> Int32?

        /// Ends a stream. It gets no more events, apart from those already queued.
        func cancel(_ stream: Int32)

        /// Continues to send the body, when its reader has more bytes or the wait for `100 Continue` is over.
        func resumeUpload(_ stream: Int32)

        /// Whether the stream has more to send, and the server has not told it to wait.
        func isWaitingToSend(_ stream: Int32) -> Bool

        /// How many unread bytes should pause the stream. Nil while the server can go on sending without a call to
        /// `resume`.
        func unreadLimit(of stream: Int32) -> Int?

        func pause(_ stream: Int32)

        /// Lets the server send more. If `readerKeepsUp`, the server may be allowed to send much more at once.
        func resume(_ stream: Int32, readerKeepsUp: Bool)

        func nextEvent() -> (stream: Int32, event: StreamEvent)?
    }

    enum StreamEvent {
        /// The total number of bytes of the request's body that have been taken for sending.
        case uploaded(Int64)
        /// The body's reader has nothing yet.
        case starved
        /// The body waits for `100 Continue`.
        case awaitingContinue
        /// Bytes have come for the stream, which may be no more than part of a head.
        case receivedBytes
        case head(Response, protocolName: String)
        /// The pointer is into the read buffer, and is valid only until the next read.
        case body(UnsafeRawBufferPointer)
        case trailers(Request.Headers)
        /// The response is whole, and the request has been sent or is not wanted.
        case end
        /// Status 101, with the bytes that followed its head.
        case upgraded(Response, rest: UnsafeRawBufferPointer)
        case failed(StreamFailure)
    }

    /// Why a stream ended without a whole response.
    enum StreamFailure {
        /// None of the request was written.
        case unsent
        /// The server said that it did not act on the request (RFC 9113 §8.7). If it accepted other requests before it
        /// closed the connection, it is only busy.
        case refused(acceptedOthers: Bool)
        case needsHTTP1
        /// The server answered our `Expect` with status 417.
        case expectationFailed
        /// The connection died before the response began, perhaps after the server had read the request.
        case lost(ServiceError)
        /// A shared connection died in the middle of the response, perhaps because of another stream.
        case interrupted(ServiceError)
        case error(any Error)
    }

    /// A queue that keeps its storage.
    struct StreamEvents {
        private struct Entry {
            let stream: Int32
            let event: StreamEvent
        }

        private var events: [Entry] = []
        private var index = 0

        mutating func append(_ event: StreamEvent, for stream: Int32) {
            // Merge consecutive `uploaded` events, since only the latest total matters.
            if case .uploaded = event, index < events.count, events.last?.stream == stream,
                case .uploaded? = events.last?.event
            {
                events.removeLast()
            }
            events.append(Entry(stream: stream, event: event))
        }

        mutating func next() -> (stream: Int32, event: StreamEvent)? {
            guard index < events.count else {
                if index > 0 { events.removeAll(keepingCapacity: index < 1024) }
                index = 0
                return nil
            }
            index += 1
            return (events[index - 1].stream, events[index - 1].event)
        }
    }

    extension ServiceError {
        static func cutShort(by cause: ServiceError?) -> ServiceError {
            ServiceError(.connection, "The response was cut short" + (cause.map { ". " + $0.message } ?? ""))
        }

        static func lost(to cause: ServiceError?, whileUploading isUploading: Bool) -> ServiceError {
            // TLS 1.3 refuses a client only after the handshake, and says so in place of a response.
            if let cause, cause.kind == .tls { return cause }
            guard isUploading else { return .lostBeforeResponse }
            return ServiceError(.connection, "The server ended the upload early, and may have refused it")
        }

        static func uploadCutShort(after status: Int) -> ServiceError {
            ServiceError(
                .connection, "The server answered with status \(status), but the upload was cut off before its end")
        }

        static func malformed(_ fault: String) -> ServiceError { ServiceError(.connection, "The response \(fault)") }
    }
#endif
