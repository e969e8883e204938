#if os(Linux)
    import Foundation

    /// HTTP/1.1: one exchange at a time, whose request and response run side by side.
    final class HTTP1Connection: HTTPConnection {
        private enum Upload {
            case unsent
            case awaitingContinue
            case running
            /// The request's last bytes are in the output buffer.
            case flushing
            case complete
            /// The server refused the body, or the connection failed.
            case stopped
        }

        private final class Exchange {
            @exclusivity(unchecked) var writer: HTTP1Writer
            @exclusivity(unchecked) var parser: HTTP1Parser
            var upload = Upload.unsent
            /// The status of the final response, once its head has arrived.
            var status: Int?
            var isResponseComplete = false
            var isPaused = false

            init(_ request: OutgoingRequest) {
                writer = HTTP1Writer(request)
                parser = HTTP1Parser(for: request.request)
            }
        }

        private let proxy: ForwardProxy?
        @exclusivity(unchecked) private var exchange: Exchange?
        private var stream: Int32 = 0
        @exclusivity(unchecked) private var events = StreamEvents()
        private var isReusable = true
        private(set) var keepAlive: Duration?

        init(proxy: ForwardProxy? = nil) { self.proxy = proxy }

        var capacity: Int? { isReusable ? 1 : 0 }

        func nextEvent() -> (stream: Int32, event: StreamEvent)? { events.next() }

        // MARK: Streams

        func start(_ request: OutgoingRequest) -> Int32? {
            guard isReusable, exchange == nil else { return nil }
            exchange = Exchange(request)
            stream &+= 1
            return stream
        }

        func cancel(_ stream: Int32) {
            guard stream == self.stream, let exchange = exchange.taken() else { return }
            if exchange.upload != .unsent { isReusable = false }
        }

        func resumeUpload(_ stream: Int32) {
            if exchange?.upload == .awaitingContinue { exchange?.upload = .running }
        }

        func isWaitingToSend(_ stream: Int32) -> Bool { exchange?.upload != .complete }

        func unreadLimit(of stream: Int32) -> Int? {
            exchange?.isResponseComplete == false ? BodyPipe.defaultBufferLimit : nil
        }

        func pause(_ stream: Int32) { exchange?.isPaused = true }

        func resume(_ stream: Int32, readerKeepsUp: Bool) { exchange?.isPaused = false }

        // MARK: Writing

        func fill(_ output: inout OutputBuffer) {
            guard let exchange else { return }
            if exchange.upload == .unsent {
                exchange.writer.writeHead(to: &output, proxy: proxy)
                exchange.upload =
                    exchange.writer.isAtEnd ? .flushing : exchange.writer.expectsContinue ? .awaitingContinue : .running
                if exchange.upload == .awaitingContinue { events.append(.awaitingContinue, for: stream) }
            } else if exchange.upload == .flushing {
                exchange.upload = .complete
                endIfComplete()
            }
            guard exchange.upload == .running else { return }
            do {
                guard try exchange.writer.writeBody(to: &output) else {
                    return events.append(.starved, for: stream)
                }
                events.append(.uploaded(exchange.writer.sent), for: stream)
                if exchange.writer.isAtEnd { exchange.upload = .flushing }
            } catch {
                fail(.error(error))
            }
        }

        func noteWriteFailure() {
            isReusable = false
            exchange?.upload = .stopped
            endIfComplete()
        }

        // MARK: Reading

        var wantsInput: Bool { exchange?.isPaused != true }

        func receive(_ bytes: UnsafeRawBufferPointer) {
            // No request has been sent, so these bytes are left over from an earlier response, or announce that the
            // server is closing.
            guard let upload = exchange?.upload, upload != .unsent else { return fail(.unsent) }
            var input = bytes
            events.append(.receivedBytes, for: stream)
            do {
                while exchange?.isResponseComplete == false, let part = try exchange?.parser.next(from: &input) {
                    handle(part, rest: input)
                }
                if !input.isEmpty { isReusable = false }
            } catch {
                fail(.error(error))
            }
        }

        func noteEnd(cause: ServiceError?) {
            isReusable = false
            guard let current = exchange else { return }
            guard current.upload != .unsent else { return fail(.unsent) }
            let isUploading = current.upload != .complete && current.writer.outgoing.body != nil
            guard let status = current.status else {
                let isLost = current.parser.isAtStart
                return fail(
                    isLost ? .lost(.lost(to: cause, whileUploading: isUploading)) : .error(ServiceError.headCutShort))
            }
            // §9.6: a server that refuses a body and closes with some of it unread resets the connection.
            let refusedBody = status >= 400 && current.writer.outgoing.body != nil
            let isOrderly = cause == nil || refusedBody
            let isEndedByClose = current.parser.endsAtClose && isOrderly
            guard current.isResponseComplete || current.parser.isAfterLastChunk || isEndedByClose else {
                return fail(.error(ServiceError.cutShort(by: cause)))
            }
            current.isResponseComplete = true
            if current.upload != .complete { current.upload = .stopped }
            endIfComplete()
        }

        private func handle(_ part: HTTP1Parser.Part, rest: UnsafeRawBufferPointer) {
            switch part {
            case .interim(let status): if status == 100 { resumeUpload(stream) }
            case .head(let response): handle(response, rest: rest)
            case .body(let bytes): events.append(.body(bytes), for: stream)
            case .trailers(let trailers): events.append(.trailers(trailers), for: stream)
            case .end:
                exchange?.isResponseComplete = true
                endIfComplete()
            }
        }

        private func handle(_ head: Response, rest: UnsafeRawBufferPointer) {
            if head.statusCode == ServiceSocket.Handshake.switchingProtocols {
                isReusable = false
                exchange = nil
                return events.append(.upgraded(head, rest: rest), for: stream)
            }
            if head.statusCode == 417, let writer = exchange?.writer, writer.addsExpect, !writer.isAtEnd {
                return fail(.expectationFailed)
            }
            exchange?.status = head.statusCode
            // §9.5 and RFC 9110 §10.1.1: a server that has not refused the body may still be waiting for it.
            if head.statusCode < 300 {
                resumeUpload(stream)
            } else if exchange?.writer.isAtEnd == false {
                exchange?.upload = .stopped
            }
            events.append(.head(head, protocolName: exchange?.parser.protocolName ?? ""), for: stream)
        }

        // MARK: Ending

        /// After a 2xx response the server may still be reading the body, so the exchange also waits for the upload to
        /// end.
        private func endIfComplete() {
            guard let current = exchange, current.isResponseComplete, let status = current.status else {
                return
            }
            guard current.upload == .complete || status >= 300 else {
                if current.upload == .stopped { fail(.error(ServiceError.uploadCutShort(after: status))) }
                return
            }
            if current.upload != .complete || !current.parser.isReusable || current.writer.asksToClose {
                isReusable = false
            }
            // Some servers send `Keep-Alive` only in a connection's first response.
            keepAlive = current.parser.keepAlive ?? keepAlive
            exchange = nil
            events.append(.end, for: stream)
        }

        private func fail(_ failure: StreamFailure) {
            isReusable = false
            if exchange.taken() != nil { events.append(.failed(failure), for: stream) }
        }
    }
#endif
