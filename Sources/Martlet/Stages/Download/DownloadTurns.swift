/// Bounds the downloads that are under way, since each holds its file open even while it waits for a connection.
enum DownloadTurns {
    private static let perHost = Locked(HostGate<Promise<Void>>(limit: 1))
    private static let overall = Locked(HostGate<Promise<Void>>(limit: 1))

    /// A download that a middleware starts within another must not wait, since the other waits for it.
    @TaskLocal private static var hasTurn = false

    static func run(_ request: Request, _ download: () async throws -> Response) async throws -> Response {
        guard !hasTurn else { return try await download() }
        let share: Int = Descriptors.share
        let origin: String = request.origin
        // One slow host takes at most half of the turns.
        try await wait(at: perHost, for: origin, limit: share / 2, request)
        defer { leave(perHost, origin) }
        try await wait(at: overall, for: "", limit: share, request)
        defer { leave(overall, "") }
        return try await $hasTurn.withValue(true, operation: download)
    }

    private static func wait(
        at gate: Locked<HostGate<Promise<Void>>>, for origin: String, limit: Int, _ request: Request
    ) async throws {
        let turn = Promise<Void>()
        let place: HostGate<Promise<Void>>.Place? = gate.withLock { gate in
            gate.limit = limit
            return gate.enter(turn, for: origin)
        }
        guard let place else { return }
        request.beginWait(for: "a file; ulimit -n changes how many the process may open")
        defer { request.endWait() }
        try await turn.value {
            // One that is no longer queued has its turn, and must give that back.
            gate.withLock { _ in place.leave() }?.settle(.failure(ServiceError.cancelled))
        }
    }

    private static func leave(_ gate: Locked<HostGate<Promise<Void>>>, _ origin: String) {
        gate.withLock { $0.release(origin) }
        while let next = gate.withLock({ $0.admit(to: origin) }) { next.settle(.success(())) }
    }
}
