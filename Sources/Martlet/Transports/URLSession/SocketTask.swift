import Foundation

/// What `SessionSocket` needs of a `URLSessionWebSocketTask`, so that a test can play one.
protocol SocketTask: Sendable {
    typealias Completion = @Sendable ((any Error)?) -> Void

    var response: URLResponse? { get }
    /// What the server's close frame said; nil until one has been read.
    var closeStatus: CloseStatus? { get }

    func start(reportingTo listener: @escaping @Sendable (SocketTaskEvent) -> Void)
    /// The completion may never be called if the connection is lost, and nor may those of `send` and `ping`.
    func receive(_ completion: @escaping @Sendable (Result<ServiceSocket.Message, any Error>) -> Void)
    func send(_ message: ServiceSocket.Message, _ completion: @escaping Completion)
    /// The pong is read only while a receive is waiting.
    func ping(_ completion: @escaping Completion)
    /// With no status, it drops the connection.
    func cancel(with status: CloseStatus?)
}

/// The calls to a task's delegate.
enum SocketTaskEvent {
    case isWaitingForConnectivity
    case didOpen(protocol: String?)
    case didClose(CloseStatus?)
    case didComplete((any Error)?)
}

/// Foundation's own task. TLS challenges go to the session's delegate.
struct FoundationSocketTask: SocketTask {
    /// Foundation writes these itself.
    private static let ownHeaders: Set<String> = [
        "upgrade", "connection", "sec-websocket-key", "sec-websocket-version", "sec-websocket-extensions",
    ]

    private let task: URLSessionWebSocketTask

    init(_ request: Request, on driver: SessionDriver) throws {
        var plain = request
        plain.headers.removeAll(where: Self.ownHeaders.contains)
        var native = URLRequest(headOf: plain)
        native.url = URL(string: "ws" + request.url.absoluteString.dropFirst("http".count))
        guard let task = driver.makeWebSocketTask(native) else { throw ServiceError.cancelled }
        task.maximumMessageSize = request.maxMessageSize
        self.task = task
    }

    var response: URLResponse? { task.response }

    var closeStatus: CloseStatus? { CloseStatus(task.closeCode, reason: task.closeReason) }

    func start(reportingTo listener: @escaping @Sendable (SocketTaskEvent) -> Void) {
        task.delegate = Delegate(listener)
        task.resume()
    }

    func receive(_ completion: @escaping @Sendable (Result<ServiceSocket.Message, any Error>) -> Void) {
        task.receive { result in
            switch result {
            case .success(.string(let text)): completion(.success(.init(data: Data(text.utf8), isText: true)))
            case .success(.data(let data)): completion(.success(.init(data: data, isText: false)))
            case .failure(let error): completion(.failure(error))
            @unknown default:
                completion(.failure(ServiceError(.decoding, "The WebSocket received an unknown kind of message")))
            }
        }
    }

    func send(_ message: ServiceSocket.Message, _ completion: @escaping Completion) {
        task.send(message.text.map { .string($0) } ?? .data(message.data), completionHandler: completion)
    }

    func ping(_ completion: @escaping Completion) { task.sendPing(pongReceiveHandler: completion) }

    func cancel(with status: CloseStatus?) {
        guard let status else { return task.cancel() }
        task.cancel(with: .init(rawValue: status.code) ?? .normalClosure, reason: Data(status.reason.utf8))
    }
}

extension CloseStatus {
    /// Nil for the codes that stand for no close frame.
    fileprivate init?(_ code: URLSessionWebSocketTask.CloseCode, reason: Data?) {
        guard code != .invalid, code != .abnormalClosure else { return nil }
        self.init(code: code.rawValue, reason: String(utf8: reason ?? Data()))
    }
}

private final class Delegate: NSObject, URLSessionWebSocketDelegate {
    private let report: @Sendable (SocketTaskEvent) -> Void

    init(_ report: @escaping @Sendable (SocketTaskEvent) -> Void) { self.report = report }

    func urlSession(_ session: URLSession, taskIsWaitingForConnectivity task: URLSessionTask) {
        report(.isWaitingForConnectivity)
    }

    func urlSession(_ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol name: String?) {
        report(.didOpen(protocol: name))
    }

    func urlSession(
        _ session: URLSession, webSocketTask: URLSessionWebSocketTask,
        didCloseWith closeCode: URLSessionWebSocketTask.CloseCode, reason: Data?
    ) { report(.didClose(CloseStatus(closeCode, reason: reason))) }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        report(.didComplete(error))
    }
}
