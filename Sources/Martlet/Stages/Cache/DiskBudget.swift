import Foundation

/// Keeps a cache's directory within its capacity, by deleting the files that were used longest ago.
final class DiskBudget: Sendable {
    static let temporarySuffix = ".martlet-temporary"

    /// A temporary file that is older than this was left by a writer that was killed.
    private static let abandonedAfter: TimeInterval = 600
    /// A file takes whole blocks, which have this size on the common file systems.
    private static let blockSize = 4096

    private struct State {
        /// The files by name, with their sizes as costs.
        var index: LRU<Void>
        /// How many more bytes may be written before the directory is listed again, to count other processes' files.
        var bytesUntilScan = 0
    }

    let capacity: Int
    private let directory: String
    private let state: Locked<State>

    init(directory: String, capacity: Int) {
        self.directory = directory
        self.capacity = capacity
        state = Locked(State(index: LRU(capacity: capacity)))
    }

    var size: Int { state.withLock { $0.index.size } }

    func path(_ name: String) -> String { directory + "/" + name }

    /// Counts a file that is about to be written, and deletes those that no longer fit. Returns false if it cannot fit.
    func makeRoom(for name: String, size: Int) -> Bool {
        let cost = Self.cost(of: Int64(size))
        guard cost <= capacity else { return false }
        let evicted = state.withLock { state in
            state.bytesUntilScan -= cost
            return state.index.insert((), for: name, cost: cost)
        }
        for name in evicted { unlink(path(name)) }
        return true
    }

    /// A file's modification time records its last use. The time is passed in, because the one that the kernel would
    /// choose is too coarse to put files in order.
    func markUsed(_ name: String) {
        state.withLock { _ = $0.index.use(name) }
        var now = timeval()
        gettimeofday(&now, nil)
        utimes(path(name), [now, now])
    }

    func remove(_ name: String) {
        state.withLock { $0.index.remove(name) }
        unlink(path(name))
    }

    func removeAll() {
        for name in names() where name.hasSuffix(CacheFile.suffix) { unlink(path(name)) }
        scan()
    }

    func scanIfDue() { if state.withLock({ $0.bytesUntilScan < 0 }) { scan() } }

    /// Rebuilds the index from the files' times, and evicts what is over the capacity. No write may run beside it.
    func scan() {
        var index = LRU<Void>(capacity: capacity)
        var evicted: [String] = []
        for (name, status) in files().ordered(by: { $0.status.modified < $1.status.modified }) {
            evicted += index.insert((), for: name, cost: Self.cost(of: status.size))
        }
        state.withLock { $0 = State(index: index, bytesUntilScan: capacity / 4) }
        for name in evicted { unlink(path(name)) }
    }

    private static func cost(of size: Int64) -> Int {
        let bytes = min(Int(clamping: size), .max - blockSize)
        return (bytes + blockSize - 1) / blockSize * blockSize
    }

    /// Lists the cache's files, and deletes any abandoned temporary files that it finds.
    private func files() -> [(name: String, status: File.Status)] {
        var files: [(name: String, status: File.Status)] = []
        for name in names() where name.hasSuffix(CacheFile.suffix) || name.hasSuffix(Self.temporarySuffix) {
            guard let status = File.Status(path: path(name)), status.isRegular else { continue }
            if name.hasSuffix(CacheFile.suffix) {
                files.append((name, status))
            } else if status.modified < Date().timeIntervalSince1970 - Self.abandonedAfter {
                unlink(path(name))
            }
        }
        return files
    }

    private func names() -> [String] { (try? FileManager.default.contentsOfDirectory(atPath: directory)) ?? [] }
}
