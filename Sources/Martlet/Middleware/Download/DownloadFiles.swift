import Foundation

/// The files beside one download's destination: `NAME.partial`, and a numbered spare for each further body.
///
/// Middleware may fetch several bodies before it returns one, so a whole body is never written over.
final class DownloadFiles: Sendable {
    private struct State {
        /// The file that the next exchange goes on with.
        var free: PartialFile?
        var sparePaths: [String] = []
    }

    /// A longer name would leave no room for the endings, so its digest stands for it.
    private static let longestName: Int = 240
    private static let longestNameOfSpare: Int = 224

    private let destination: String
    private let mode: mode_t?
    /// Its lock guards the spares too.
    private let main: PartialFile
    private let spareStem: String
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
        main = try await PartialFile(path: Self.partialPath(beside: url, longestName: Self.longestName), mode: mode)
        spareStem = Self.partialPath(beside: url, longestName: Self.longestNameOfSpare)
        state = Locked(State(free: main))
    }

    /// The file that earlier exchanges have left unfinished, or else a new one.
    func take() async throws -> PartialFile {
        if let free = state.withLock({ $0.free.taken() }) { return free }
        return try await makeSpare()
    }

    func makeSpare() async throws -> PartialFile {
        let path: String = state.withLock { state in
            let path: String = "\(spareStem).\(state.sparePaths.count + 1)"
            state.sparePaths.append(path)
            return path
        }
        do { return try await PartialFile(path: path, mode: mode) } catch { throw error.naming(nil) }
    }

    /// Takes back a file that got no whole body, so that a retry resumes it.
    func giveBack(_ file: PartialFile) { state.withLock { if $0.free == nil { $0.free = file } } }

    var wouldReplaceBytes: Bool { (File.Status(path: destination)?.size ?? 0) > 0 }

    func includes(_ path: String) -> Bool { path == main.path || state.withLock { $0.sparePaths.contains(path) } }

    /// Puts one of the files in the destination's place, in one step, and removes the others.
    func commit(_ path: String) throws {
        removeSpares(but: path)
        unlink(PartialFile.recordPath(for: path))
        main.close()
        guard rename(path, destination) == 0 else { throw File.failure("replace", destination) }
        if path != main.path { PartialFile.remove(at: main.path) }
        main.unlock()
    }

    /// After a failure, leaves only what can be resumed.
    func abandon() {
        removeSpares(but: nil)
        let isWorthKeeping: Bool = main.isWorthKeeping
        main.close()
        if !isWorthKeeping { PartialFile.remove(at: main.path) }
        main.unlock()
    }

    private func removeSpares(but kept: String?) {
        for path in state.current.sparePaths where path != kept { PartialFile.remove(at: path) }
    }

    private static func partialPath(beside url: URL, longestName: Int) -> String {
        let name: String = url.lastPathComponent
        let stem: String = name.utf8.count <= longestName ? name : SHA256.hex(of: name.utf8)
        return url.deletingLastPathComponent().appendingPathComponent(stem + ".partial").path
    }
}
