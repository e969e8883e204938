import Foundation

/// One pass over `webSockets`: it opens each socket once the one before has ended.
final class SocketSource {
    /// A socket that has lasted this long starts the backoff afresh. One that is accepted and dropped does not.
    private static let healthyLifetime: Duration = .seconds(10)
    private static let goingAway = 1001

    private let clock: any Clock<Duration>
    private let connect: () async throws -> ServiceSocket
    private var latest: (socket: ServiceSocket, openedAt: ContinuousClock.Instant)?
    private var failures = 0

    init(clock: any Clock<Duration>, connect: @escaping () async throws -> ServiceSocket) {
        self.clock = clock
        self.connect = connect
    }

    func next() async throws -> ServiceSocket? {
        if Task.isCancelled { throw ServiceError.cancelled }
        if let (socket, openedAt) = latest.taken() {
            if socket.isClosedForGood { return nil }
            // The user may have asked for the next while this one is still open.
            Task { await socket.close(code: Self.goingAway) }
            if .now - openedAt >= Self.healthyLifetime { failures = 0 }
            try await backOff(atLeast: nil)
        }
        while true {
            do {
                let socket: ServiceSocket = try await connect().ignoringLoss
                latest = (socket, .now)
                return socket
            } catch let error as ServiceError where Self.isTransient(error) {
                try await backOff(atLeast: error.response?.requestedWait)
            }
        }
    }

    private func backOff(atLeast requested: Duration?) async throws {
        failures += 1
        let wait: Duration = max(requested ?? .zero, Reconnection.backoff(afterFailures: failures))
        do { try await clock.sleep(for: wait) } catch is CancellationError { throw ServiceError.cancelled }
    }

    /// A `connection` error that has a response is a handshake which the server got wrong, and will again.
    private static func isTransient(_ error: ServiceError) -> Bool {
        guard let response = error.response else { return error.kind == .connection || error.kind == .timedOut }
        return error.kind == .status && response.isPassingFailure
    }
}
