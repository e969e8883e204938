import Foundation

/// The implementation of a `ServiceSocket`: our own framing, or Apple's WebSocket task.
protocol SocketChannel: Sendable {
    /// Nil while the socket is open.
    var ending: SocketEnding? { get }

    /// The next message; nil once there will be no more, and `ending` says why. It throws only when cancelled.
    func receive() async throws -> ServiceSocket.Message?

    /// The next message, if it has already arrived.
    func receiveIfReady() -> ServiceSocket.Message?

    func send(_ message: ServiceSocket.Message) async throws

    /// Begins the closing handshake, unless the socket has ended.
    func close(_ status: CloseStatus)

    /// Waits until the closing handshake is over, or has been given up.
    func waitUntilClosed() async
}

extension SocketChannel {
    /// Apple's task cannot be asked without waiting.
    func receiveIfReady() -> ServiceSocket.Message? { nil }
}

/// How a socket ended. The end that closes first decides.
struct SocketEnding: Sendable {
    enum Cause {
        case closedLocally
        case closedByPeer
        case lost(ServiceError)
        /// The other end broke the protocol, or a limit.
        case fault(ServiceError)
    }

    let status: CloseStatus
    let cause: Cause
    /// Something that went wrong after the close had begun.
    var lateError: ServiceError?

    /// What the reader gets after the last message.
    var error: ServiceError? {
        switch cause {
        case .lost(let error), .fault(let error): error
        case .closedLocally, .closedByPeer: lateError
        }
    }

    var errorForSenders: ServiceError {
        error ?? ServiceError(.connection, "The WebSocket has been closed, with code \(status.code)")
    }

    /// Whether either end closed the socket on purpose, so that there is no reason to reconnect.
    var isFinal: Bool {
        switch cause {
        case .closedLocally: true
        case .closedByPeer: status.isNormal
        case .lost, .fault: false
        }
    }
}

extension ServiceError {
    static let socketLost = ServiceError(.connection, "The WebSocket's connection ended without a close frame")
}
