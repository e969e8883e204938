import Foundation

/// The files of one task's download.
///
/// A file is open only while a body is written to it. A whole body then gets a temporary name, since middleware may
/// fetch several before it returns one.
final class Download: Sendable {
    /// Of the commit and a cancel or timeout, only the first takes effect.
    private enum Phase {
        case running
        case stopped
        case committed
    }

    private struct State {
        var phase = Phase.running
        var hasEnded = false
        /// Whether an exchange has, or waits for, the file that can be resumed.
        var usesPartial = false
        var open: [PartialFile] = []
        /// The whole bodies by path, as they were when they were flushed.
        var saved: [String: File.Status] = [:]

        var mayWrite: Bool { phase == .running && !hasEnded }
    }

    private static let hostSlots = AsyncQueue()
    private static let processSlots = AsyncQueue()

    let destination: URL
    let method: Request.Method
    let caller: ResumeRecord.Caller
    private let state = Locked(State())

    init(to destination: URL, method: Request.Method, keys: KeyRule) {
        self.destination = destination
        self.method = method
        caller = ResumeRecord.Caller(keys: keys)
    }

    var isStopped: Bool { state.withLock { $0.phase == .stopped } }
    var hasEnded: Bool { state.withLock { $0.hasEnded } }

    /// Opens a file and passes it to `write`. If the resulting response delivers the download, its `fileURL` is set to
    /// that file.
    func save(for request: Request, resumes: Bool, _ write: (PartialFile) async throws -> Response) async throws
        -> Response
    {
        do {
            try await Self.acquireSlot(request)
            defer { Self.releaseSlot(request) }
            let paths = try DownloadPaths(for: destination)
            let usesPartial = resumes && claimPartial()
            defer { if usesPartial { state.withLock { $0.usesPartial = false } } }
            let file = try await usesPartial ? paths.openPartial() : paths.openTemporary()
            var isMoved = false
            defer { release(file, remove: !isMoved && !(usesPartial && file.canBeResumed)) }

            try whileRunning { $0.open.append(file) }
            var response = try await write(file)
            guard response.deliversFile else { return response }
            // Without the flush, a power cut could leave the destination with none of its bytes.
            try await runBlocking(file.flush)
            let path = paths.temporaryPath()
            try whileRunning { $0.saved[path] = try file.move(to: path) }
            isMoved = true
            response.fileURL = URL(fileURLWithPath: path)
            return response
        } catch let problem as Problem {
            throw ServiceError(problem)
        }
    }

    /// Nil unless the response's body is a file that `save` wrote.
    func savedPath(of response: Response) -> String? {
        guard response.stream == nil, let path = response.fileURL?.path else { return nil }
        return state.withLock { $0.saved[path] } == nil ? nil : path
    }

    /// Puts a saved file in the destination's place in one step, unless the task has been stopped.
    func commit(_ path: String, to destination: String) throws {
        let wasChanged = state.withLock { $0.saved[path] } != File.Status(path: path)
        if wasChanged { try File(path, flags: O_RDONLY).flush() }
        try whileRunning { $0.phase = .committed }
        guard rename(path, destination) == 0 else { throw File.failure("replace", destination) }
    }

    /// Stops the download for a cancel or a timeout. Returns false if it has been committed. Otherwise no byte is
    /// written after this.
    func stop() -> Bool {
        state.withLock { state in
            guard state.phase != .committed else { return false }
            state.phase = .stopped
            for file in state.open { file.close() }
            return true
        }
    }

    /// Removes the bodies that were not chosen, and stops any exchange that a middleware has left running.
    func end() {
        let last = state.withLock { state in
            state.hasEnded = true
            return state
        }
        for file in last.open { file.close() }
        for path in last.saved.keys { unlink(path) }
    }

    private func whileRunning(_ change: (inout State) throws -> Void) throws {
        try state.withLock { state in
            guard state.mayWrite else { throw ServiceError.cancelled }
            try change(&state)
        }
    }

    /// Claims the file that can be resumed. Returns false if another exchange of this task has it.
    private func claimPartial() -> Bool {
        state.withLock { state in
            defer { state.usesPartial = true }
            return !state.usesPartial
        }
    }

    private func release(_ file: PartialFile, remove: Bool) {
        file.close()
        state.withLock { $0.open.removeAll { $0 === file } }
        if remove { file.remove() }
        file.file.unlock()
    }

    /// Bounds the open files, since each stays open while its request waits for a connection.
    private static func acquireSlot(_ request: Request) async throws {
        let share = Descriptors.share
        request.beginWait(for: "a file; ulimit -n changes how many the process may open")
        defer { request.endWait() }
        // One slow host takes at most half of the slots.
        try await hostSlots.enter(request.origin, limit: share / 2, orIfCancelled: ServiceError.cancelled)
        do { try await processSlots.enter(limit: share, orIfCancelled: ServiceError.cancelled) } catch {
            hostSlots.leave(request.origin)
            throw error
        }
    }

    private static func releaseSlot(_ request: Request) {
        processSlots.leave()
        hostSlots.leave(request.origin)
    }
}
