import Foundation

/// The files beside one download's destination: `NAME.partial`, and a numbered spare for each further body.
///
/// Middleware may fetch several bodies before it returns one, so a whole body is never written over.
final class DownloadFiles: Sendable {
    private struct State {
        /// The file that the next exchange goes on with.
        var free: PartialFile?
        var spares: [PartialFile] = []
        var lastSpareNumber = 0
        var isClosed = false
    }

    /// A longer name would leave no room for the endings, so its digest stands for it.
    private static let longestName = 240
    private static let longestReservedName = 224

    private let destination: String
    private let mode: mode_t?
    /// Its lock guards the spares too.
    private let main: PartialFile
    /// `NAME.martlet-partial`, which no file of a user's is called.
    private let reservedPath: String
    private let state: Locked<State>

    /// Waits while another task or process downloads to the same place.
    init(for url: URL) async throws {
        destination = try File.path(of: url)
        let existing = File.Status(path: destination)
        guard !url.hasDirectoryPath, existing?.isRegular != false else {
            throw ServiceError.invalid(
                "Cannot download to \(destination.printable): it is a directory, a pipe or a device")
        }
        try? FileManager.default.createDirectory(at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
        mode = existing.map { $0.mode & 0o777 | 0o600 }
        reservedPath = Self.stem(beside: url, longestName: Self.longestReservedName) + ".martlet-partial"
        let usualPath: String = Self.stem(beside: url, longestName: Self.longestName) + ".partial"
        // A download that had to begin under the reserved name goes on there.
        let usual: File? = File.Status(path: reservedPath) == nil ? try await PartialFile.claim(usualPath) : nil
        let file: File = if let usual { usual } else { try await PartialFile.lock(reservedPath) }
        main = PartialFile(file, mode: mode)
        state = Locked(State(free: main))
    }

    /// The file that earlier exchanges have left unfinished, or else a new one.
    func take() async throws -> PartialFile {
        if let free = state.withLock({ $0.free.taken() }) { return free }
        return try await makeSpare()
    }

    func makeSpare() async throws -> PartialFile {
        let number: Int = try state.withLock { state in
            guard !state.isClosed else { throw ServiceError.cancelled }
            state.lastSpareNumber += 1
            return state.lastSpareNumber
        }
        let spare: PartialFile
        do { spare = PartialFile(try await PartialFile.lock("\(reservedPath).\(number)"), mode: mode) } catch {
            throw error.naming(nil)
        }
        return try state.withLock { state in
            guard !state.isClosed else {
                spare.remove()
                throw ServiceError.cancelled
            }
            state.spares.append(spare)
            return spare
        }
    }

    /// Takes back a file that got no whole body, so that a retry resumes it.
    func giveBack(_ file: PartialFile) { state.withLock { if $0.free == nil { $0.free = file } } }

    var wouldReplaceBytes: Bool { (File.Status(path: destination)?.size ?? 0) > 0 }

    func file(at path: String) -> PartialFile? { all.first { $0.path == path } }

    /// Refuses any further write, as from an exchange that a middleware has left running.
    func close() {
        state.withLock { $0.isClosed = true }
        for file in all { file.close() }
    }

    /// Puts one of the files in the destination's place in one step, unless the task is stopped first.
    ///
    /// Without the flush, a power cut could leave the new name on a file that has none of its bytes. It may take
    /// seconds, and so has a thread of its own.
    func commit(_ file: PartialFile, race: DownloadRace) async throws {
        close()
        try await withCheckedThrowingContinuation { continuation in
            DispatchQueue.global().async {
                continuation.resume(
                    with: Result {
                        try file.file.flush()
                        guard race.finish() else { throw ServiceError.cancelled }
                        try self.release(keeping: file) { try file.move(to: self.destination) }
                    })
            }
        }
    }

    /// After a failure, leaves only what can be resumed.
    func abandon(wasStopped: Bool) {
        close()
        release(keeping: main.isWorthKeeping(wasStopped: wasStopped) ? main : nil) {}
    }

    private var all: [PartialFile] { state.current.spares + [main] }

    /// Removes the other files. The main one goes last, since the next download starts as soon as that has gone.
    private func release(keeping kept: PartialFile?, _ finish: () throws -> Void) rethrows {
        for spare in state.current.spares where spare !== kept { spare.remove() }
        try finish()
        if main !== kept { main.remove() }
        for file in all { file.file.unlock() }
    }

    private static func stem(beside url: URL, longestName: Int) -> String {
        let name: String = url.lastPathComponent
        let stem: String = name.utf8.count <= longestName ? name : SHA256.hex(of: name.utf8)
        return url.deletingLastPathComponent().appendingPathComponent(stem).path
    }
}
