import Foundation

/// One pass over `webSockets`: it opens each socket once the one before has ended.
final class SocketSource {
    /// A socket that has lasted this long resets the backoff. A socket that is accepted and soon dropped does not.
    private static let healthyLifetime = Duration.seconds(10)
    private static let goingAway = 1001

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

    private func wait(after response: Response?) async throws {
        do { try await clock.sleep(for: backoff.nextWait(after: response)) } catch is CancellationError {
            throw ServiceError.cancelled
        }
    }
}
