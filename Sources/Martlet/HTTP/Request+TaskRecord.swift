extension Request {
    /// What a task's stages have learnt. All copies of its request share one, so that a stage above can see it.
    struct TaskRecord: Sendable {
        struct Facts {
            /// The exchanges, running or over, that a server may have seen.
            var exchanges = 0
            var hasUnsentExchange = false
            var isDryRun = false
            var retries = 0
            var readableNames: [String] = []
        }

        let facts = Locked(Facts())

        func beginExchange() { facts.withLock { $0.exchanges += 1 } }

        /// Stops counting an exchange if its error says that no server saw it.
        func endExchange(with error: any Error) {
            guard (error as? ServiceError)?.isUnsent == true else { return }
            facts.withLock { facts in
                facts.exchanges -= 1
                facts.hasUnsentExchange = true
            }
        }
    }

    /// Counts a further attempt toward ``ServiceError/attempts``. A middleware that retries calls this.
    public func countRetry() { record?.facts.withLock { $0.retries += 1 } }

    /// Calls these query parameters harmless, so that the request's description and its task's errors show their values.
    public mutating func keepReadable(_ names: [String]) {
        guard !names.isEmpty else { return }
        guard let record else { return context.insert(ReadableNames(names: readableNames + names)) }
        record.facts.withLock { facts in facts.readableNames += names.filter { !facts.readableNames.contains($0) } }
    }

    /// What ``keepReadable(_:)`` was given before any task had the request.
    struct ReadableNames: Sendable {
        let names: [String]
    }

    var readableNames: [String] {
        (context[ReadableNames.self]?.names ?? []) + (record?.facts.current.readableNames ?? [])
    }

    /// The values that an error must not repeat.
    var valuesToMaskInErrors: [String] { valuesToMask(keeping: readableNames) }

    /// A request that is sent again keeps its record, since a server may have seen it.
    mutating func beginTask() {
        if let record { record.facts.withLock { $0.retries = 0 } } else { record = TaskRecord() }
    }
}

extension Error {
    /// Brings a `ServiceError` into line with all that the task has done. An error may be about one exchange of
    /// several, or about a middleware's own request.
    @inline(never)
    func updated(from record: Request.TaskRecord?) -> any Error {
        guard var error = self as? ServiceError, let facts = record?.facts.current else { return self }
        error.isUnsent = error.isUnsent && facts.hasUnsentExchange && facts.exchanges == 0
        if facts.retries > 0 { error.attempts = facts.retries + 1 }
        return error
    }

    /// Marks a `ServiceError` that has stopped a request before anything was sent.
    @inline(never)
    func markedUnsent(in record: Request.TaskRecord? = nil) -> any Error {
        guard var error = self as? ServiceError else { return self }
        record?.facts.withLock { $0.hasUnsentExchange = true }
        error.isUnsent = true
        return error
    }
}
