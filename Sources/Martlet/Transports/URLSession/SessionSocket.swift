import Foundation

#if !canImport(FoundationNetworking)
    /// A WebSocket on Apple's own task, which does the framing. TLS challenges go to the session's delegate.
    final class SessionSocket: NSObject, SocketChannel, URLSessionWebSocketDelegate, @unchecked Sendable {
        private let task: URLSessionWebSocketTask
        private let request: Request
        private let answer = Promise<Response>()
        private let closed = Promise<Void>()
        private let ended = Locked<SocketEnding?>(nil)

        private init(task: URLSessionWebSocketTask, request: Request) {
            self.task = task
            self.request = request
        }

        static func open(_ request: Request, _ handshake: ServiceSocket.Handshake, on driver: SessionDriver)
            async throws
            -> Response
        {
            var plain = request
            // Foundation writes these itself.
            let own = [
                "upgrade", "connection", "sec-websocket-key", "sec-websocket-version", "sec-websocket-extensions",
            ]
            plain.headers.removeAll(where: own.contains)
            var native = URLRequest(plain)
            native.url = URL(string: "ws" + request.url.absoluteString.dropFirst("http".count))
            guard let task = driver.makeWebSocketTask(native) else { throw ServiceError.cancelled }
            let socket = SessionSocket(task: task, request: request)
            task.maximumMessageSize = request.maxMessageSize
            task.delegate = socket
            task.resume()
            let alarm = Alarm(at: .now + request.idleTimeout) { socket.lose(.silence(request.idleTimeout)) }
            defer { alarm.cancel() }
            let response = try await socket.answer.value { socket.lose(.cancelled) }
            if response.statusCode == ServiceSocket.Handshake.switchingProtocols { handshake.keep(socket) }
            return response
        }

        var ending: SocketEnding? { ended.current }

        func receive() async throws -> ServiceSocket.Message? {
            // Foundation reports a pong only while a receive is waiting, so the idle timeout runs only then.
            let watch = Task { try await watchForSilence() }
            defer { watch.cancel() }
            do {
                let message: URLSessionWebSocketTask.Message = try await withTaskCancellationHandler {
                    try await task.receive()
                } onCancel: {
                    close(.goingAway)
                }
                if case .string(let text) = message { return .init(data: Data(text.utf8), isText: true) }
                if case .data(let data) = message { return .init(data: data, isText: false) }
                return try await receive()
            } catch {
                if Task.isCancelled { throw ServiceError.cancelled }
                noteEnd(error)
                return nil
            }
        }

        func send(_ message: ServiceSocket.Message) async throws {
            if let ending { throw ending.errorForSenders }
            do {
                try await task.send(message.text.map { .string($0) } ?? .data(message.data))
            } catch {
                throw ending?.errorForSenders ?? ServiceError.translating(error)
            }
        }

        func close(_ status: CloseStatus) {
            guard end(SocketEnding(status: status, cause: .closedLocally)) else { return }
            task.cancel(with: .init(rawValue: status.code) ?? .normalClosure, reason: Data(status.reason.utf8))
            Alarm(at: .now + SocketState.closeWait) { [closed] in closed.settle(.success(())) }
        }

        func waitUntilClosed() async { _ = try? await closed.sharedValue(orIfCancelled: ServiceError.cancelled) }

        func urlSession(
            _ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol name: String?
        ) {
            let head: Response? = task.response.flatMap { try? Response($0, to: request) }
            var response = head ?? Response(url: request.url)
            response.statusCode = ServiceSocket.Handshake.switchingProtocols
            response.headers[ServiceSocket.Handshake.protocolHeader] = name
            answer.settle(.success(response))
        }

        func urlSession(
            _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
            didCloseWith closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?
        ) { noteEnd(ServiceError.socketLost) }

        func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
            let head: Response? = task.response.flatMap { try? Response($0, to: request) }
            if let head, head.statusCode >= 200 { answer.settle(.success(head)) }
            noteEnd(error ?? ServiceError.socketLost)
            closed.settle(.success(()))
        }

        private func watchForSilence() async throws {
            while true {
                try await Task.sleep(for: request.idleTimeout / 2)
                let pong = Promise<Void>()
                task.sendPing { _ in pong.settle(.success(())) }
                try await Task.sleep(for: request.idleTimeout / 2)
                if !pong.isSettled { return lose(.silence(request.idleTimeout)) }
            }
        }

        private func noteEnd(_ error: any Error) {
            guard task.closeCode != .invalid, task.closeCode != .abnormalClosure else {
                let failure: ServiceError = ServiceError.translating(error) as? ServiceError ?? .socketLost
                // If we had cancelled the task, the socket would already have ended. So this cancellation came from the
                // challenge handler.
                return lose(failure.kind == .cancelled ? .challengeRefused : failure)
            }
            let status = CloseStatus(code: task.closeCode.rawValue, reason: String(utf8: task.closeReason ?? Data()))
            end(SocketEnding(status: status, cause: .closedByPeer))
        }

        private func lose(_ error: ServiceError) {
            answer.settle(.failure(error))
            if end(SocketEnding(status: .lost, cause: .lost(error))) { task.cancel() }
        }

        /// Records how the socket ended. Returns false if it had already ended.
        @discardableResult
        private func end(_ ending: SocketEnding) -> Bool {
            ended.withLock { current in
                defer { current = current ?? ending }
                return current == nil
            }
        }
    }
#endif
