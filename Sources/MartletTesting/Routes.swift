import Martlet

/// A table of replies by method and path, and a log of the requests that came.
///
/// ``StubTransport`` and ``TestServer`` are both such tables. In a path, `*` matches one segment and a final `**` the
/// rest; a query asks for those values among any others. Of two routes that match, the later one answers.
public class Routes: @unchecked Sendable {  // Unchecked only because it has subclasses; its state is locked.
    enum Answer {
        case ready(@Sendable () -> Reply)
        case computed(@Sendable (Request) async throws -> Reply)
    }

    private struct Route {
        let method: Request.Method?
        let pattern: String
        let answer: Answer
        var isForSockets = false

        func matches(_ request: Request) -> Bool {
            if let method, method != request.method { return false }
            if isForSockets, request.headers["Upgrade"]?.lowercased() != "websocket" { return false }
            return request.matches(pattern)
        }
    }

    private struct Log {
        var requests: [Request] = []
        var isOn = true
    }

    private let routes = Locked<[Route]>([])
    private let log = Locked(Log())

    init() {}

    /// The requests so far, in the order in which they came.
    public var requests: [Request] { log.withLock { $0.requests } }

    /// Whether ``requests`` is kept. Turn it off for a long run.
    public var keepsRequests: Bool {
        get { log.withLock { $0.isOn } }
        set { log.withLock { $0.isOn = newValue } }
    }

    /// Answers with each reply in turn, and then with the last one again. A nil method matches any.
    public func on(_ method: Request.Method?, _ path: String, reply first: Reply, _ later: Reply...) {
        let replies = Locked<ArraySlice<Reply>>([first] + later[...])
        let answer = Answer.ready {
            replies.withLock { left in left.count > 1 ? left.removeFirst() : left[left.startIndex] }
        }
        routes.withLock { $0.append(Route(method: method, pattern: path, answer: answer)) }
    }

    /// Answers with what a closure makes of the request. A nil method matches any.
    public func on(
        _ method: Request.Method?, _ path: String, answer: @escaping @Sendable (Request) async throws -> Reply
    ) {
        routes.withLock { $0.append(Route(method: method, pattern: path, answer: .computed(answer))) }
    }

    /// Accepts WebSockets at a path, as ``Reply/webSocket(protocols:headers:_:)`` does. Other requests pass it by.
    public func onWebSocket(
        _ path: String, protocols: [String]? = nil, handler: @escaping @Sendable (ServiceSocket) async throws -> Void
    ) {
        let answer = Answer.ready { .webSocket(protocols: protocols, handler) }
        routes.withLock { $0.append(Route(method: .GET, pattern: path, answer: answer, isForSockets: true)) }
    }

    /// Logs the request and finds its route.
    func answer(for request: Request) throws(ServiceError) -> Answer {
        log.withLock { if $0.isOn { $0.requests.append(request) } }
        let routes = routes.current
        guard let route = routes.last(where: { $0.matches(request) }) else {
            let expected = routes.map {
                "\($0.isForSockets ? "WebSocket" : $0.method?.rawValue ?? "any") \($0.pattern)"
            }
            let hint =
                expected.isEmpty ? "There are no routes" : "Expected one of: " + expected.joined(separator: ", ")
            throw ServiceError(.invalidRequest, "No route matches \(request.method) \(request.path). \(hint)")
        }
        return route.answer
    }
}
