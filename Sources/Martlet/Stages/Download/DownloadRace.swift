/// Decides between a download's end and its task's cancel or timeout, so that just one of them takes effect.
final class DownloadRace: Sendable {
    private enum State {
        case running(DownloadFiles?)
        case stopped
        case finished
    }

    private let state = Locked(State.running(nil))

    var isStopped: Bool { if case .stopped = state.current { true } else { false } }

    /// Names the files that a stop must close.
    func enter(_ files: DownloadFiles) {
        state.withLock { state in
            if case .running = state { state = .running(files) } else { files.close() }
        }
    }

    /// Lets go of the files, since the task may be held long after.
    func leave() { state.withLock { if case .running = $0 { $0 = .running(nil) } } }

    /// Returns false if the download has won. Otherwise no byte is written after this.
    func stop() -> Bool {
        state.withLock { state in
            if case .finished = state { return false }
            if case .running(let files) = state { files?.close() }
            state = .stopped
            return true
        }
    }

    /// Claims the right to replace the destination. Returns false if the task has been stopped.
    func finish() -> Bool {
        state.withLock { state in
            if case .stopped = state { return false }
            state = .finished
            return true
        }
    }
}
