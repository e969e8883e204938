import Foundation

/// A cache's directory. None of its work throws: what cannot be read is a miss, and what cannot be written is not
/// cached.
final class DiskStore: Sendable {
    /// A queued write, identified by the lookups that it can affect.
    private enum Change: Hashable {
        case store(url: String, credentials: String)
        case removal(url: String)
        case removalOfAll
    }

    /// An existing cache file, and the responses that its index lists.
    private struct Slot {
        let name: String
        let file: File
        let modified: Double
        let heads: [StoredResponse]
    }

    /// Separate queues, so that a large write does not delay the read of another response.
    private let reads = DispatchQueue(label: "martlet.cache.read")
    private let writes = DispatchQueue(label: "martlet.cache.write")
    private let directory: String
    private let budget: DiskBudget
    /// How many of each change are queued.
    private let pending = Locked<[Change: Int]>([:])

    init(directory url: URL, capacity: Int) throws {
        directory = try withServiceErrors { try File.path(of: url) }
        budget = DiskBudget(directory: directory, capacity: capacity)
        do { try makeDirectory() } catch {
            throw ServiceError(
                .file, "Cannot make the cache's directory \(directory.printable)", underlyingError: error)
        }
        writes.async { [budget] in budget.scan() }
    }

    /// Files are opened even if the budget has not counted them, since another process may have written them.
    func lookup(_ key: CacheKey) -> Promise<StoredResponse?> {
        // A lookup queues behind the writes only if one of them can change what it finds.
        var mustFollowWrites = false
        if !pending.withLock({ $0.isEmpty }) {
            let related: [Change] = [
                .store(url: key.url, credentials: key.credentials), .removal(url: key.url), .removalOfAll,
            ]
            mustFollowWrites = pending.withLock { pending in related.contains { pending[$0] != nil } }
        }
        return Self.run(on: mustFollowWrites ? writes : reads) { [self] in
            guard let slot = firstSlot(of: key.url, holding: key.selects) else { return nil }
            guard let found = responses(in: slot).first(where: key.selects) else { return nil }
            budget.markUsed(slot.name)
            return found
        }
    }

    /// Replaces the responses that the key selects with this one, or with none.
    ///
    /// `used` has the URLs and selectors of responses that were served from memory, whose files are first marked as
    /// used.
    func store(_ stored: StoredResponse?, for key: CacheKey, used: [String: String]) -> Promise<Void> {
        enqueue(.store(url: key.url, credentials: key.credentials)) { [self] in
            for (url, selector) in used {
                if let slot = firstSlot(of: url, holding: { $0.selector == selector }) { budget.markUsed(slot.name) }
            }
            let names = CacheFile.names(for: key.url)
            var kept: [Slot] = []
            var replaced: [String] = []
            var moved: [StoredResponse] = []
            for slot in names.compactMap(open) {
                let stays = slot.heads.count == 1 && !slot.heads.contains(where: key.selects)
                if stays { kept.append(slot) } else { replaced.append(slot.name) }
                // A file that holds several responses is split, so that no later store has to copy it.
                if slot.heads.count > 1 { moved = responses(in: slot).filter { !key.selects($0) } }
            }
            let storable: StoredResponse? = stored.flatMap(key.withoutSecrets)
            // An old file stays until the new one takes its name, so that a crash leaves one of them.
            let unused = names.filter { name in !replaced.contains(name) && !kept.contains { $0.name == name }
            }
            let free = replaced + unused
            let oldest = kept.ordered { $0.modified < $1.modified }.map(\.name)
            let placed: [(StoredResponse, String)] = Array(zip((storable.map { [$0] } ?? []) + moved, free + oldest))
            var written: [String] = []
            for (response, name) in placed.reversed() where write(response, name: name) { written.append(name) }
            for name in replaced where !written.contains(name) { budget.remove(name) }
            budget.scanIfDue()
        }
    }

    func remove(_ url: String) -> Promise<Void> {
        enqueue(.removal(url: url)) { [budget] in CacheFile.names(for: url).forEach(budget.remove) }
    }

    func removeAll() -> Promise<Void> { enqueue(.removalOfAll) { [budget] in budget.removeAll() } }

    func measure() -> Promise<Int> {
        Self.run(on: writes) { [budget] in
            budget.scan()
            return budget.size
        }
    }

    private func enqueue(_ change: Change, _ work: @escaping @Sendable () -> Void) -> Promise<Void> {
        pending.withLock { $0[change, default: 0] += 1 }
        return Self.run(on: writes) { [pending] in
            work()
            pending.withLock { $0[change] = $0[change].flatMap { $0 > 1 ? $0 - 1 : nil } }
        }
    }

    private static func run<Value>(on queue: DispatchQueue, _ work: @escaping @Sendable () -> Value) -> Promise<Value> {
        let result = Promise<Value>()
        queue.async { result.settle(.success(work())) }
        return result
    }

    private func firstSlot(of url: String, holding isWanted: (StoredResponse) -> Bool) -> Slot? {
        for name in CacheFile.names(for: url) {
            if let slot = open(name), slot.heads.contains(where: isWanted) { return slot }
        }
        return nil
    }

    private func open(_ name: String) -> Slot? {
        guard let status = File.Status(path: budget.path(name)), status.isRegular, status.size <= budget.capacity,
            let file = try? File(budget.path(name), flags: O_RDONLY)
        else { return nil }
        return Slot(name: name, file: file, modified: status.modified, heads: CacheFile.heads(in: file, name: name))
    }

    private func responses(in slot: Slot) -> [StoredResponse] {
        guard let data = try? slot.file.contents(upTo: budget.capacity) else { return [] }
        return CacheFile.decode(data, name: slot.name) ?? []
    }

    /// Writes under a temporary name first, so that no reader sees half a file. Returns false if it could not.
    private func write(_ response: StoredResponse, name: String) -> Bool {
        guard response.data.count <= budget.capacity else { return false }
        let head = CacheFile.head(for: response, name: name)
        guard budget.makeRoom(for: name, size: head.count + response.data.count) else { return false }
        let temporary = budget.path(UUID().uuidString + DiskBudget.temporarySuffix)
        do {
            // The system may have purged the directory.
            if File.Status(path: directory) == nil { try makeDirectory() }
            let file = try File(temporary, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o600)
            try head.withUnsafeBytes { try file.write($0, at: 0) }
            try response.data.withUnsafeBytes { try file.write($0, at: Int64(head.count)) }
            guard rename(temporary, budget.path(name)) == 0 else { throw File.failure("rename", temporary) }
            budget.markUsed(name)
            return true
        } catch {
            unlink(temporary)
            budget.remove(name)
            return false
        }
    }

    private func makeDirectory() throws {
        try FileManager.default.createDirectory(
            atPath: directory, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    }
}
