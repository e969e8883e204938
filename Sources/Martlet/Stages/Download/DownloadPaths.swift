import Foundation

/// A download's destination, and the names of the files beside it.
struct DownloadPaths: Sendable {
    /// A longer name would leave no room for the suffixes, so its digest is used in its place.
    private static let longestName = 240
    private static let longestReservedName = 224
    private static let randomLength = 9

    let destination: String
    private let url: URL
    /// The permissions of the file that will be replaced, if there is one.
    private let mode: mode_t?
    /// `NAME.martlet-partial`, a path that only Martlet uses.
    private let reserved: String

    init(for url: URL) throws {
        destination = try File.path(of: url)
        let existing = File.Status(path: destination)
        guard !url.hasDirectoryPath, existing?.isRegular != false else {
            throw ServiceError.invalid(
                "Cannot download to \(destination.printable): it is a directory, a pipe or a device")
        }
        self.url = url
        mode = existing.map { $0.mode & 0o777 | 0o600 }
        reserved = Self.stem(beside: url, longestName: Self.longestReservedName) + ".martlet-partial"
    }

    /// Opens the file that can be resumed. It waits while another task or process downloads to the same place.
    func openPartial() async throws -> PartialFile {
        makeDirectory()
        let usual = Self.stem(beside: url, longestName: Self.longestName) + ".partial"
        // A download that had to begin under the reserved name goes on there.
        if File.Status(path: reserved) == nil, let file = try await PartialFile.claim(usual) {
            return PartialFile(file, mode: mode)
        }
        return PartialFile(try await PartialFile.lock(reserved), mode: mode)
    }

    func openTemporary() throws -> PartialFile {
        makeDirectory()
        return PartialFile(try File(temporaryPath(), flags: O_RDWR | O_CREAT | O_EXCL), mode: mode)
    }

    func temporaryPath() -> String {
        reserved + "." + String(UInt64.random(in: .min ... .max), radix: 36).suffix(Self.randomLength)
    }

    private func makeDirectory() {
        try? FileManager.default.createDirectory(at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
    }

    private static func stem(beside url: URL, longestName: Int) -> String {
        let name = url.lastPathComponent
        let stem = name.utf8.count <= longestName ? name : SHA256.hex(of: name.utf8)
        return url.deletingLastPathComponent().appendingPathComponent(stem).path
    }
}
