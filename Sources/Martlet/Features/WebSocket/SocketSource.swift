import Foundation

/// One pass over `webSockets`: it opens each socket once the one before has ended.
final class SocketSource {
    /// A socket that has lasted this long resets the backoff. A socket that is accepted and soon dropped does not.
    private static let healthyLifetime = Duration.seconds(10)
    private static let goingAway = 1001
    /// The registered codes by which a server objects to what this client is or sends. A new socket would get the same.
    private static let refusals: Set<Int> = [1002, 1003, 1007, 1008, 1009, 1010, 3000, 3003]

    private let clock: any Clock<Duration>
    private let connect: () async throws -> ServiceSocket
    private var latest: (socket: ServiceSocket, openedAt: ContinuousClock.Instant)?
    private var backoff = Backoff()

    init(clock: any Clock<Duration>, connect: @escaping () async throws -> ServiceSocket) {
        self.clock = clock
        self.connect = connect
    }

    func next() async throws -> ServiceSocket? {
        if Task.isCancelled { throw ServiceError.cancelled }
        if let (socket, openedAt) = latest.taken() {
            if socket.isClosedForGood { return nil }
            try Self.checkNotRefused(socket)
            // The caller may have asked for the next socket while this socket is still open.
            Task { [code = Self.goingAway] in await socket.close(code: code) }
            if .now - openedAt >= Self.healthyLifetime { backoff.reset() }
            try await wait(after: nil)
        }
        while true {
            do {
                let socket = try await connect().ignoringLoss
                latest = (socket, .now)
                return socket
            } catch let error as ServiceError where error.isTransient {
                try await wait(after: error.response)
            }
        }
    }

    private static func checkNotRefused(_ socket: ServiceSocket) throws {
        guard socket.isClosedByServer, let code = socket.closeCode, refusals.contains(code) else { return }
        let reason = socket.closeReason.flatMap { $0.isEmpty ? nil : ": " + Redaction.line($0, masking: []) } ?? ""
        throw ServiceError(
            .status, "The server closed the WebSocket with code \(code)\(reason)", response: socket.response
        )
        .about(socket.response.request)
    }

    private func wait(after response: Response?) async throws {
        do { try await clock.sleep(for: backoff.nextWaitToReconnect(after: response)) } catch is CancellationError {
            throw ServiceError.cancelled
        }
    }
}
