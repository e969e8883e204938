import Foundation

/// A cache's directory. All its work happens on one serial queue, which guards its variables, and none of it throws:
/// what cannot be read is a miss, and what cannot be written is not cached.
final class DiskStore: @unchecked Sendable {
    private static let temporarySuffix: String = ".martlet-temporary"
    /// A temporary file that is older than this was left by a writer that was killed.
    private static let abandonedAfter: TimeInterval = 600

    private let queue = DispatchQueue(label: "martlet.cache")
    private let directory: String
    /// The files by name, with their sizes as costs.
    private var index: LRU<Void>
    /// How many more bytes may be written before the directory is listed again, to count other processes' files.
    private var bytesUntilScan: Int = 0

    init(directory url: URL, capacity: Int) throws {
        directory = try withServiceErrors { try File.path(of: url) }
        index = LRU(capacity: capacity)
        do {
            try FileManager.default.createDirectory(
                atPath: directory, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
        } catch {
            throw ServiceError(
                .file, "Cannot make the cache's directory \(directory.printable)", underlyingError: error)
        }
        enqueue { $0.scan() }
    }

    func enqueue(_ work: @escaping @Sendable (DiskStore) -> Void) { queue.async { work(self) } }

    func perform<Value: Sendable>(_ work: @escaping @Sendable (DiskStore) -> Value) async -> Value {
        await withCheckedContinuation { continuation in enqueue { continuation.resume(returning: work($0)) } }
    }

    /// The file is opened even if the index lacks it, since another process may have written it.
    func read(_ url: String) -> [StoredResponse] {
        let name: String = CacheFile.name(for: url)
        guard let status = File.Status(path: path(name)), status.isRegular, status.size <= index.capacity else {
            return []
        }
        guard let data = FileManager.default.contents(atPath: path(name)) else { return [] }
        guard let responses = CacheFile.decode(data, name: name) else { return [] }
        markUsed(name)
        return responses
    }

    func touch(_ url: String) { markUsed(CacheFile.name(for: url)) }

    /// Writing no responses removes the file. So does a failure, since the old content is out of date.
    func write(_ responses: [StoredResponse], for url: String) {
        let name: String = CacheFile.name(for: url)
        var responses: [StoredResponse] = responses
        while responses.reduce(0, { $0 + $1.data.count }) > index.capacity { responses.removeLast() }
        guard !responses.isEmpty else { return remove(name) }
        let data: Data = CacheFile.encode(responses, name: name)
        guard data.count <= index.capacity else { return remove(name) }
        makeRoom(for: name, size: data.count)
        guard replaceFile(name, with: data) else {
            // The system may have purged the directory.
            mkdir(directory, 0o700)
            return remove(name)
        }
        markUsed(name)
        bytesUntilScan -= data.count
        if bytesUntilScan < 0 { scan() }
    }

    func removeAll() {
        for name in names() where name.hasSuffix(CacheFile.suffix) { unlink(path(name)) }
        scan()
    }

    func measure() -> Int {
        scan()
        return index.size
    }

    /// Enters a file in the index, and deletes those that no longer fit.
    private func makeRoom(for name: String, size: Int) {
        for evicted in index.insert((), for: name, cost: size) { unlink(path(evicted)) }
    }

    /// Writes under a temporary name first, so that no reader sees half a file. Returns whether it worked.
    private func replaceFile(_ name: String, with data: Data) -> Bool {
        let temporary: String = path(UUID().uuidString + Self.temporarySuffix)
        do {
            try data.withUnsafeBytes { bytes in
                try File(temporary, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o600).write(bytes, at: 0)
            }
            guard rename(temporary, path(name)) == 0 else { throw File.failure("rename", temporary) }
            return true
        } catch {
            unlink(temporary)
            return false
        }
    }

    /// Rebuilds the index from the files' times, and evicts what is over the capacity.
    private func scan() {
        var files: [(name: String, status: File.Status)] = []
        for name in names() where name.hasSuffix(CacheFile.suffix) || name.hasSuffix(Self.temporarySuffix) {
            guard let status = File.Status(path: path(name)), status.isRegular else { continue }
            if name.hasSuffix(CacheFile.suffix) {
                files.append((name, status))
            } else if status.modified < Date().timeIntervalSince1970 - Self.abandonedAfter {
                unlink(path(name))
            }
        }
        index = LRU(capacity: index.capacity)
        for (name, status) in files.sorted(by: { $0.status.modified < $1.status.modified }) {
            makeRoom(for: name, size: Int(clamping: status.size))
        }
        bytesUntilScan = index.capacity / 4
    }

    /// A file's modification time records its last use. The time is passed in, because the one that the kernel would
    /// choose is too coarse to put files in order.
    private func markUsed(_ name: String) {
        index.use(name)
        var now = timeval()
        gettimeofday(&now, nil)
        utimes(path(name), [now, now])
    }

    private func remove(_ name: String) {
        index.remove(name)
        unlink(path(name))
    }

    private func names() -> [String] { (try? FileManager.default.contentsOfDirectory(atPath: directory)) ?? [] }

    private func path(_ name: String) -> String { directory + "/" + name }
}
