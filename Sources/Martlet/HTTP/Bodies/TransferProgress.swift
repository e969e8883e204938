/// How far an upload or a download has come.
public struct TransferProgress: Sendable, Hashable {
    /// The bytes so far. A resumed download starts with those that it had.
    public let completed: Int64
    /// The size in bytes; nil when it is not known, as for a compressed response or a body stream with no length.
    public let total: Int64?

    /// A state for your own transport to report. A total below `completed` is raised to it.
    public init(completed: Int64, total: Int64?) {
        self.completed = completed
        self.total = total.map { max($0, completed) }
    }

    /// From 0 to 1, when the total is known.
    public var fraction: Double? { total.map { $0 > 0 ? min(Double(completed) / Double($0), 1) : 1 } }
}

extension TransferProgress {
    /// Which body is meant.
    public enum Direction: Sendable {
        /// The request's.
        case up
        /// The response's.
        case down
    }

    /// Passes progress to a task's handlers. A transport finds it in the request's ``Request/context``.
    ///
    /// A reporter that you put in the context, with `.Context`, gets every report, and the task's handlers still get
    /// theirs.
    public struct Reporter: Sendable {
        typealias Receive = @Sendable (Direction, TransferProgress) -> Void

        private let toCaller: Receive?
        private let toTask: Receive?

        /// A reporter that calls `receive` with every report, on the transport's thread. It must not block.
        public init(_ receive: @escaping @Sendable (Direction, TransferProgress) -> Void) {
            toCaller = receive
            toTask = nil
        }

        /// Makes a task's reporter. It keeps the caller's closure from `given`, and drops the closure of any earlier
        /// task, which a resent request still carries.
        init(toTask: @escaping Receive, and given: Reporter?) {
            toCaller = given?.toCaller
            self.toTask = toTask
        }

        /// Says how far a body has come. It may be called as often as you like, on any thread.
        public func report(_ direction: Direction, completed: Int64, total: Int64?) {
            let progress = TransferProgress(completed: completed, total: total)
            toCaller?(direction, progress)
            toTask?(direction, progress)
        }
    }
}
