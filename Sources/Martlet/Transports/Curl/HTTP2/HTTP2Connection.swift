#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// HTTP/2. nghttp2 does the framing, and this class handles flow control and how each stream ends.
    final class HTTP2Connection: HTTPConnection {
        /// Large enough never to block the server, so that an unread stream stalls only itself.
        private static let connectionWindow = 1 << 30
        /// After this many resets the connection takes no new streams. Servers treat many resets as an attack, and drop
        /// the connection with all its streams.
        private static let resetLimit = 100

        @exclusivity(unchecked) private var session = HTTP2Session()
        @exclusivity(unchecked) private var streams: [Int32: HTTP2Stream] = [:]
        @exclusivity(unchecked) private var events = StreamEvents()
        private var scratch = OutputBuffer()
        /// The stream whose header block is being read.
        private var currentHeaderStream: HTTP2Stream?
        /// Streams that were answered before their upload ended, each with the number of the PING that was sent after
        /// the upload.
        private var awaitingPingAck: [(stream: HTTP2Stream, ping: Int)] = []
        private var pings = (sent: 0, answered: 0)
        /// Streams to reset once nghttp2 returns. The reset is deferred because the same input may yet close them.
        private var pendingResets: Set<Int32> = []
        private var resets = 0
        private var hasSettings = false
        /// The error with which either peer ended the connection.
        private var connectionError: ServiceError?
        /// The last stream that the server acts on, once it has sent GOAWAY.
        private var goAwayLastStreamID: Int32?

        private(set) var capacity: Int?
        var keepAlive: Duration? { nil }
        var wantsInput: Bool { true }

        init() throws {
            try session.open(for: self)
            refillConnectionWindow()
        }

        deinit { session.close() }

        func nextEvent() -> (stream: Int32, event: StreamEvent)? { events.next() }

        func ping() {
            session.ping()
            pings.sent += 1
        }

        // MARK: Streams

        func start(_ request: OutgoingRequest) -> Int32? {
            guard capacity != 0, let id = session.submit(request, scratch: &scratch) else {
                capacity = 0
                return nil
            }
            streams[id] = HTTP2Stream(id: id, outgoing: request)
            return id
        }

        func cancel(_ stream: Int32) { if streams.removeValue(forKey: stream) != nil { reset(stream) } }

        func resumeUpload(_ stream: Int32) { session.resumeData(of: stream) }

        func isWaitingToSend(_ id: Int32) -> Bool {
            guard let stream = streams[id] else { return false }
            guard stream.wasSent else { return true }
            return stream.isUploading && !stream.isUploadRejected && session.sendWindow(of: id) > 0
        }

        func unreadLimit(of id: Int32) -> Int? {
            guard let stream = streams[id], !stream.isResponseComplete else { return nil }
            return session.receiveWindow(of: id) <= stream.window / 2 ? stream.window / 4 : nil
        }

        /// Nothing to do: the server stops once it has used up the stream's window.
        func pause(_ stream: Int32) {}

        func resume(_ id: Int32, readerKeepsUp: Bool) {
            guard let stream = streams[id] else { return }
            stream.window = readerKeepsUp ? HTTP2Stream.maxWindow : max(stream.window / 2, HTTP2Stream.minWindow)
            let room = stream.window - session.receiveWindow(of: id)
            if room >= stream.window / 8 { session.increaseWindow(of: id, by: room) }
        }

        // MARK: Bytes

        func receive(_ bytes: UnsafeRawBufferPointer) {
            do { try session.receive(bytes) } catch { connectionError = error }
            refillConnectionWindow()
            runDeferredWork()
        }

        func fill(_ output: inout OutputBuffer) {
            do throws(ServiceError) {
                while connectionError == nil, output.count < OutputBuffer.batchSize {
                    let bytes: UnsafeRawBufferPointer = try session.nextOutput()
                    if bytes.isEmpty, pendingResets.isEmpty { break }
                    output.append(bytes)
                    runDeferredWork()
                }
            } catch {
                connectionError = error
            }
            runDeferredWork()
        }

        func noteWriteFailure() { capacity = 0 }

        func noteEnd(cause: ServiceError?) {
            capacity = 0
            if cause == nil, goAwayLastStreamID != nil {
                // A server that sends GOAWAY and closes cleanly has read all of the uploads that it wants.
                for (stream, _) in awaitingPingAck { events.append(.end, for: stream.id) }
                awaitingPingAck = []
            }
            for stream in (streams.values + awaitingPingAck.map(\.stream)).ordered(by: { $0.id < $1.id }) {
                let failure: StreamFailure
                if !stream.wasSent {
                    failure = .unsent
                } else if let status = stream.status {
                    let isComplete = stream.isResponseComplete
                    failure =
                        isComplete
                        ? .error(ServiceError.uploadCutShort(after: status))
                        : .interrupted(.cutShort(by: cause))
                } else {
                    failure = .lost(connectionError ?? .lost(to: cause, whileUploading: stream.isUploading))
                }
                events.append(.failed(failure), for: stream.id)
            }
            streams = [:]
            awaitingPingAck = []
            currentHeaderStream = nil
        }

        /// Does what had to wait until nghttp2 returned.
        private func runDeferredWork() {
            while let stream = pendingResets.popFirst() { reset(stream) }
            if let connectionError { noteEnd(cause: connectionError) }
        }

        private func reset(_ stream: Int32) {
            session.reset(stream)
            resets += 1
            if resets >= Self.resetLimit { capacity = 0 }
        }

        private func refillConnectionWindow() {
            let left: Int = session.receiveWindow(of: 0)
            if left < Self.connectionWindow / 2 { session.increaseWindow(of: 0, by: Self.connectionWindow - left) }
        }

        /// Ends a stream that nghttp2 still has open, and schedules its reset.
        private func abandon(_ stream: HTTP2Stream, with event: StreamEvent) {
            guard streams.removeValue(forKey: stream.id) != nil else { return }
            pendingResets.insert(stream.id)
            events.append(event, for: stream.id)
        }

        // MARK: What nghttp2 reads

        func beganHeaders(on stream: Int32) {
            currentHeaderStream = streams[stream]
            events.append(.receivedBytes, for: stream)
        }

        func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
            guard let stream = currentHeaderStream else { return }
            do {
                try stream.addHeader(name: name, value: value)
            } catch {
                currentHeaderStream = nil
                abandon(stream, with: .failed(.error(error)))
            }
        }

        func received(body: UnsafeRawBufferPointer, on id: Int32) {
            guard let stream = streams[id] else { return }
            do {
                if try stream.countBody(count: body.count) { events.append(.body(body), for: id) }
            } catch {
                abandon(stream, with: .failed(.error(error)))
            }
        }

        func received(_ frame: martlet_frame) {
            switch Int32(frame.hd.type) {
            case M_NGHTTP2_HEADERS, M_NGHTTP2_DATA:
                currentHeaderStream = nil
                guard let stream = streams[frame.hd.stream_id] else { return }
                do { try received(frame, on: stream) } catch { abandon(stream, with: .failed(.error(error))) }
            case M_NGHTTP2_SETTINGS:
                hasSettings = true
                if capacity != 0 { capacity = min(session.streamLimit, ConnectionLimit.streams) }
            case M_NGHTTP2_PING where Int32(frame.hd.flags) & M_NGHTTP2_FLAG_ACK != 0:
                pings.answered += 1
                while let first = awaitingPingAck.first, first.ping <= pings.answered {
                    events.append(.end, for: awaitingPingAck.removeFirst().stream.id)
                }
            case M_NGHTTP2_RST_STREAM:
                // The first reset decides. A server may answer the frames that crossed it with STREAM_CLOSED.
                let id: Int32 = frame.hd.stream_id
                guard let index = awaitingPingAck.firstIndex(where: { $0.stream.id == id }) else { return }
                let cut = ServiceError.uploadCutShort(after: awaitingPingAck.remove(at: index).stream.status ?? 0)
                events.append(frame.resetCode == M_NGHTTP2_NO_ERROR ? .end : .failed(.error(cut)), for: id)
            case M_NGHTTP2_GOAWAY:
                // nghttp2 now closes, as refused, each stream that the server will not act on.
                capacity = 0
                goAwayLastStreamID = frame.last_stream_id
                guard frame.error_code != M_NGHTTP2_NO_ERROR else { return }
                let reason: String = HTTP2Session.name(of: frame.error_code)
                connectionError = ServiceError(
                    .connection, "The server ended the connection with \(reason), and may have acted on the request")
            default: break
            }
        }

        private func received(_ frame: martlet_frame, on stream: HTTP2Stream) throws {
            if frame.hd.type == M_NGHTTP2_HEADERS, let event = try stream.endHeaders(endingStream: frame.endsStream) {
                events.append(event, for: stream.id)
            }
            guard frame.endsStream else { return }
            try stream.endResponse()
            // A status of 300 or more ends the upload. After a 2xx the server either reads on or resets the stream
            // (§8.1).
            if stream.isUploading, stream.isUploadRejected { abandon(stream, with: .end) }
        }

        func closed(_ id: Int32, code: UInt32) {
            pendingResets.remove(id)
            guard let stream = streams.removeValue(forKey: id) else { return }
            let failure: StreamFailure
            if stream.isResponseComplete {
                guard code != M_NGHTTP2_NO_ERROR, stream.isUploading else { return events.append(.end, for: id) }
                failure = .error(ServiceError.uploadCutShort(after: stream.status ?? 0))
            } else if code == M_NGHTTP2_REFUSED_STREAM, stream.status == nil {
                failure = .refused(acceptedOthers: goAwayLastStreamID ?? 0 > 0)
            } else if code == M_NGHTTP2_HTTP_1_1_REQUIRED, stream.status == nil {
                failure = .needsHTTP1
            } else {
                let reset = ServiceError(.connection, "The stream was reset with \(HTTP2Session.name(of: code))")
                let early = ServiceError(.connection, "\(reset.message); the server may have acted on the request")
                failure = .error(stream.status == nil ? early : ServiceError.cutShort(by: reset))
            }
            events.append(.failed(failure), for: id)
        }

        // MARK: What nghttp2 writes

        /// Nil if the stream has nothing to send now.
        func readBody(of id: Int32, into room: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)? {
            guard let stream = streams[id], !stream.isUploadRejected else { return nil }
            do {
                guard let count = try stream.outgoing.body?.readAvailable(into: room) else {
                    events.append(.starved, for: id)
                    return nil
                }
                stream.uploaded += Int64(count)
                events.append(.uploaded(stream.uploaded), for: id)
                return (count, count == 0 || stream.uploaded == stream.outgoing.length)
            } catch {
                abandon(stream, with: .failed(.error(error)))
                return nil
            }
        }

        func sent(_ frame: martlet_frame) {
            if frame.hd.type == M_NGHTTP2_GOAWAY { return handleProtocolError(code: frame.error_code) }
            guard frame.hd.type == M_NGHTTP2_HEADERS || frame.hd.type == M_NGHTTP2_DATA,
                let stream = streams[frame.hd.stream_id]
            else { return }
            if !stream.wasSent, !stream.outgoing.request.isLongLived {
                // This response's body is read as fast as it arrives, so it starts with a large window.
                stream.window = max(HTTP2Stream.maxWindow / streams.count, HTTP2Stream.minWindow)
                session.increaseWindow(of: stream.id, by: stream.window - HTTP2Stream.minWindow)
            }
            stream.wasSent = true
            stream.isRequestComplete = frame.endsStream
            guard stream.isRequestComplete, stream.isResponseComplete else { return }
            streams[stream.id] = nil
            // Only a PING's acknowledgement shows that the server has read the whole upload. A program that exited now
            // could lose the rest.
            ping()
            awaitingPingAck.append((stream, pings.sent))
        }

        func couldNotSend(_ frame: martlet_frame, error: Int32) {
            let id: Int32 = frame.hd.stream_id
            guard frame.hd.type == M_NGHTTP2_HEADERS, streams.removeValue(forKey: id) != nil else { return }
            let tooLarge = ServiceError(.tooLarge, "The request's head is larger than 1 MiB")
            events.append(.failed(error == M_NGHTTP2_ERR_FRAME_SIZE_ERROR ? .error(tooLarge) : .unsent), for: id)
        }

        /// nghttp2 sends GOAWAY by itself only when the server has broken the protocol.
        private func handleProtocolError(code: UInt32) {
            connectionError = ServiceError(
                .connection,
                hasSettings
                    ? "The server broke the rules of HTTP/2 (\(HTTP2Session.name(of: code)))"
                    : "The server does not speak HTTP/2")
            guard code == M_NGHTTP2_COMPRESSION_ERROR, let stream = currentHeaderStream else { return }
            let message = "One of the response's headers is larger than the 64 KiB that nghttp2 reads, or is corrupt"
            abandon(stream, with: .failed(.error(ServiceError(.tooLarge, message))))
        }
    }

    extension martlet_frame {
        /// An RST_STREAM's error code lies at the same offset as a GOAWAY's last stream ID.
        fileprivate var resetCode: Int32 { last_stream_id }

        fileprivate var endsStream: Bool { Int32(hd.flags) & M_NGHTTP2_FLAG_END_STREAM != 0 }
    }
#endif
