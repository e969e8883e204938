import Martlet

/// A real HTTP/1.1 server on a free loopback port. It stops when it is released.
///
/// A request that matches no route gets 404, and a route that throws gets 500; the body says why.
public final class TestServer: Routes, @unchecked Sendable {
    private struct State {
        var listener: Socket?
        var open: [Int: Socket] = [:]
        var accepted = 0
    }

    /// How often the listening thread checks whether the server has stopped.
    private static let stopCheckInterval = Duration.milliseconds(200)

    /// Where the server listens, such as `http://127.0.0.1:49152`.
    public let url: URL

    private let state: Locked<State>

    /// Starts a server on `127.0.0.1`, or on `::1`.
    public init(ipv6: Bool = false) throws {
        let (listener, port) = try Socket.listening(ipv6: ipv6)
        let origin = "http://\(ipv6 ? "[::1]" : "127.0.0.1"):\(port)"
        guard let url = URL(string: origin) else { throw ServiceError(.invalidRequest, "\(origin) is not a URL") }
        self.url = url
        state = Locked(State(listener: listener))
        super.init()
        Thread.detachNewThread { [state, weak self] in
            while let listener = state.withLock({ $0.listener }) {
                if let socket = listener.nextConnection(within: TestServer.stopCheckInterval) { self?.serve(socket) }
            }
        }
    }

    deinit { stop() }

    /// How many connections have been accepted, for tests of keep-alive.
    public var connectionCount: Int { state.withLock { $0.accepted } }

    /// How many connections are open now, for tests of cancellation.
    public var openConnectionCount: Int { state.withLock { $0.open.count } }

    /// Stops listening and ends every connection.
    public func stop() {
        let sockets: [Socket?] = state.withLock { [$0.listener.taken()] + Array($0.open.values) }
        for socket in sockets { socket?.shutDown() }
    }

    private func serve(_ socket: Socket) {
        let id: Int? = state.withLock { state in
            guard state.listener != nil else { return nil }
            state.accepted += 1
            state.open[state.accepted] = socket
            return state.accepted
        }
        guard let id else { return }
        Thread.detachNewThread { [state, url, weak self] in
            var connection = ServerConnection(socket: socket, origin: url.absoluteString)
            while let request = connection.readRequest() {
                guard let reply = self?.reply(to: request), connection.send(reply, to: request) else { break }
            }
            state.withLock { $0.open[id] = nil }
        }
    }

    /// Blocks the connection's own thread while a route's closure runs. A fixed reply needs no Swift task, so it comes
    /// on time even while busy tests fill the thread pool.
    private func reply(to request: Request) -> Reply? {
        let compute: @Sendable (Request) async throws -> Reply
        do {
            switch try answer(for: request) {
            case .ready(let next): return next()
            case .computed(let closure): compute = closure
            }
        } catch {
            return .text(error.message, status: 404)
        }
        let reply = Locked<Reply?>(nil)
        let done = DispatchSemaphore(value: 0)
        Task {
            let made: Reply
            do { made = try await compute(request) } catch { made = .text("\(error)", status: 500) }
            reply.withLock { $0 = made }
            done.signal()
        }
        done.wait()
        return reply.current
    }
}
