import Foundation

/// Passes one task's progress from its transport to its progress handlers, keeping only the latest.
struct ProgressRelay: Sendable {
    typealias Direction = TransferProgress.Direction

    private struct Listener {
        let direction: Direction
        let updates: AsyncStream<TransferProgress>.Continuation
        let task: Task<Void, Never>
    }

    private struct State {
        var up: TransferProgress?
        var down: TransferProgress?
        var listeners: [Listener] = []
        /// Set before the first response or error handler runs.
        var isClosed = false

        subscript(direction: Direction) -> TransferProgress? {
            get { direction == .up ? up : down }
            set { if direction == .up { up = newValue } else { down = newValue } }
        }
    }

    private static let interval = Duration.milliseconds(33)
    private let state = Locked(State())

    var hasResponseProgress: Bool { state.withLock { $0.down != nil } }

    @Sendable
    func report(_ direction: Direction, _ progress: TransferProgress) {
        let listeners: [Listener] = state.withLock { state in
            // Progress never goes backwards: a retry reports nothing until it has caught up with the earlier attempt.
            if let last = state[direction], progress.completed < last.completed, progress.total == last.total {
                return []
            }
            guard !state.isClosed else { return [] }
            state[direction] = progress
            return state.listeners
        }
        for listener in listeners where listener.direction == direction { listener.updates.yield(progress) }
    }

    func listen(_ direction: Direction, _ handler: Handler<TransferProgress>, until outcome: Promise<Response>) {
        let (stream, updates) = AsyncStream<TransferProgress>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let task: Task<Void, Never>? = state.withLock { state in
            guard !state.isClosed else { return nil }
            if let latest = state[direction] { updates.yield(latest) }
            let task = Task<Void, Never> { await deliver(stream, direction, to: handler) }
            state.listeners.append(Listener(direction: direction, updates: updates, task: task))
            return task
        }
        outcome.observe { _ in task?.cancel() }
    }

    /// Returns when every progress handler has run for the last time.
    func close() async {
        let listeners: [Listener] = state.withLock { state in
            state.isClosed = true
            return state.listeners
        }
        for listener in listeners { await listener.task.value }
    }

    private func deliver(
        _ stream: AsyncStream<TransferProgress>, _ direction: Direction, to handler: Handler<TransferProgress>
    ) async {
        var last: TransferProgress?
        for await progress in stream where progress != last {
            try? await handler.call(progress)
            last = progress
            try? await Task.sleep(for: Self.interval)
        }
        if let final = state.withLock({ $0[direction] }), final != last { try? await handler.call(final) }
    }
}
