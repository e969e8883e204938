@testable import Martlet

/// Opens sockets as `URLSessionTransport` does on Apple's platforms, on a task that has the habits of Foundation's.
struct AppleSockets: Transport {
    let network: any Transport

    func send(_ request: Request) async throws -> Response {
        guard request.handshake != nil else { return try await network.send(request) }
        return try await SessionSocket(ScriptedSocketTask(request, over: network), for: request).open()
    }
}

/// It reads only while a receive is waiting, gives a refusal no body, and fails a receive before it tells of the close
/// frame. When its connection is lost or it is cancelled, it tells its delegate alone, and leaves every call waiting.
private final class ScriptedSocketTask: SocketTask {
    private struct State {
        var listener: (@Sendable (SocketTaskEvent) -> Void)?
        var opening: Task<Void, Never>?
        var socket: ServiceSocket.Connection?
        var response: URLResponse?
        var closeStatus: CloseStatus?
    }

    private let request: Request
    private let network: any Transport
    private let state = Locked(State())

    init(_ request: Request, over network: any Transport) {
        self.request = request
        self.network = network
    }

    var response: URLResponse? { state.current.response }
    var closeStatus: CloseStatus? { state.current.closeStatus }

    func start(reportingTo listener: @escaping @Sendable (SocketTaskEvent) -> Void) {
        state.withLock { state in
            state.listener = listener
            state.opening = Task { do { try await open() } catch { complete(URLError(.networkConnectionLost)) } }
        }
    }

    private func open() async throws {
        var own = request
        let handshake = ServiceSocket.Handshake()
        own.context.insert(handshake)
        own.idleTimeout = .forever
        var head = try await network.send(own)
        handshake.moveSocket(to: &head)
        state.withLock {
            ($0.response, $0.socket) = (HTTPURLResponse(head), head.context[ServiceSocket.Connection.self])
        }
        guard head.statusCode == 101 else { return complete(URLError(.badServerResponse)) }
        state.current.listener?(.didOpen(protocol: head.headers["Sec-WebSocket-Protocol"]))
    }

    func receive(_ completion: @escaping @Sendable (Result<ServiceSocket.Message, any Error>) -> Void) {
        guard let channel = state.current.socket?.channel else { return completion(.failure(posixError(ENOTCONN))) }
        Task {
            if let message = try await channel.receive() { return completion(.success(message)) }
            switch channel.ending?.cause {
            case .closedByPeer:
                completion(.failure(posixError(ENOTCONN)))
                state.withLock { $0.closeStatus = channel.ending?.status }
                state.current.listener?(.didClose(channel.ending?.status))
                complete(nil)
            case .fault(let error) where error.kind == .tooLarge: completion(.failure(posixError(EMSGSIZE)))
            case .lost, .fault: complete(posixError(ECONNRESET))
            case .closedLocally, nil: break
            }
        }
    }

    func send(_ message: ServiceSocket.Message, _ completion: @escaping Completion) {
        guard let channel = state.current.socket?.channel else { return completion(posixError(ENOTCONN)) }
        Task {
            do {
                try await channel.send(message)
                completion(nil)
            } catch {
                if case .lost = channel.ending?.cause {
                    complete(posixError(EPIPE))
                } else {
                    completion(posixError(ENOTCONN))
                }
            }
        }
    }

    func ping(_ completion: @escaping Completion) { completion(nil) }

    func cancel(with status: CloseStatus?) {
        state.current.opening?.cancel()
        guard let status, let channel = state.current.socket?.channel else { return complete(URLError(.cancelled)) }
        channel.close(status)
        Task {
            await channel.waitUntilClosed()
            complete(nil)
        }
    }

    private func complete(_ error: (any Error)?) {
        let (listener, _) = state.withLock { ($0.listener.taken(), $0.socket.taken()) }
        listener?(.didComplete(error))
    }
}
