#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A WebSocket's connection, from the lookup to its end. Its variables belong to the event thread.
    final class CurlTunnel: @unchecked Sendable {
        /// How many reads or writes one socket gets before the others have their turn.
        private static let stepsPerTurn: Int = 8

        let request: Request
        let outcome = Promise<Response>()
        /// Tells the event thread that the channel has something for it.
        var onChange: @Sendable () -> Void = {}

        var handle: CurlHandle?
        var connection: CurlConnection?
        var socketError: Int32 = 0
        /// Nil until libcurl has connected.
        private(set) var socket: Int32?
        private(set) var isFinished: Bool = false

        private let handshake: ServiceSocket.Handshake
        /// The exchange comes first, and then the channel.
        private var exchange: UpgradeExchange?
        private var channel: FrameChannel?
        /// TLS must be offered the same bytes at the same address until it has taken them, so this is no `Data`.
        private var unsent: ArraySlice<UInt8>
        private var isReading: Bool = true
        private var pacing = ReadPacing()

        init(_ request: Request, handshake: ServiceSocket.Handshake) throws {
            self.request = request
            self.handshake = handshake
            let exchange = UpgradeExchange(request)
            self.exchange = exchange
            unsent = try exchange.requestBytes()[...]
        }

        /// What the socket must be watched for, as a `CURL_POLL_` value.
        var interest: Int32 { (isReading && !isPaced ? M_CURL_POLL_IN : 0) | (unsent.isEmpty ? 0 : M_CURL_POLL_OUT) }

        /// Whether it must be read after `ReadPacing.interval`, since it is not watched for that.
        var isPaced: Bool { pacing.isPaced }

        func didConnect() {
            socket = handle?.info(M_CURLINFO_ACTIVESOCKET, M_CURL_SOCKET_BAD)
            if socket == M_CURL_SOCKET_BAD { fail(ServiceError.lostBeforeReply) }
        }

        /// Moves bytes both ways. Returns true if there may be more to move, which epoll would not report.
        func serve(mayRead: Bool, buffer: UnsafeMutableRawBufferPointer) -> Bool {
            guard let handle, socket != nil, !isFinished else { return false }
            var hasMore: Bool = write(to: handle)
            // TLS may hold bytes from before a pause.
            if mayRead || !isReading { hasMore = read(from: handle, into: buffer) || hasMore }
            if channel?.isOver == true { isFinished = true }
            return hasMore
        }

        /// Ends a handshake that is under way. A socket that is open is its user's to close.
        func abandon(_ error: ServiceError) { if channel == nil { fail(error) } }

        func fail(_ error: any Error) {
            isFinished = true
            channel?.disconnect(error as? ServiceError ?? .socketLost)
            outcome.settle(.failure(error))
        }

        private func write(to handle: CurlHandle) -> Bool {
            for _ in 0..<Self.stepsPerTurn {
                if unsent.isEmpty { unsent = channel?.takeOutput() ?? [] }
                if unsent.isEmpty { return false }
                pacing.reset()
                var sent: Int = 0
                let code: Int32 = unsent.withUnsafeBytes {
                    martlet_curl_easy_send(handle.easy, $0.baseAddress, $0.count, &sent)
                }
                if code == M_CURLE_AGAIN { return false }
                // Reading will find the end of the connection, after whatever the server has said.
                if code != 0 { channel?.noteWriteFailure() }
                unsent = code == 0 && sent < unsent.count ? unsent.dropFirst(sent) : []
            }
            return true
        }

        private func read(from handle: CurlHandle, into buffer: UnsafeMutableRawBufferPointer) -> Bool {
            var total: Int = 0
            defer { pacing.noteRead(total) }
            for _ in 0..<Self.stepsPerTurn {
                isReading = channel?.wantsInput ?? true
                guard isReading, !isFinished else { return false }
                var count: Int = 0
                let code: Int32 = martlet_curl_easy_recv(handle.easy, buffer.baseAddress, buffer.count, &count)
                if code == M_CURLE_AGAIN { return false }
                let bytes = UnsafeRawBufferPointer(rebasing: buffer[..<(code == 0 ? count : 0)])
                total += bytes.count
                do {
                    if bytes.isEmpty { try end(code, on: handle) } else { try take(bytes) }
                } catch {
                    fail(error)
                }
            }
            return !isFinished
        }

        private func take(_ bytes: UnsafeRawBufferPointer) throws {
            if let channel { return channel.receive(bytes) }
            switch try exchange?.take(bytes) {
            case .upgraded(let response, let rest):
                let channel: FrameChannel = try handshake.open(response, to: request)
                self.channel = channel
                exchange = nil
                channel.attach(
                    countBacklog: { [socket] in socket.map { Int(martlet_count_unsent($0)) } ?? 0 }, onChange: onChange)
                rest.withUnsafeBytes(channel.receive)
                answer(response)
                onChange()
            case .refused(let response):
                isFinished = true
                answer(response)
            case nil: break
            }
        }

        private func end(_ code: Int32, on handle: CurlHandle) throws {
            guard let exchange else { throw ServiceError.socketLost }
            // TLS 1.3 refuses a client only after the handshake, and says so in place of a response.
            if let error = handle.error(for: code) as? ServiceError, error.kind == .tls { throw error }
            isFinished = true
            answer(try exchange.finish())
        }

        private func answer(_ original: Response) {
            var response: Response = original
            response.request = request
            response.metrics = handle?.metrics
            response.metrics?.protocolName = "HTTP/1.1"
            outcome.settle(.success(response))
        }
    }
#endif
