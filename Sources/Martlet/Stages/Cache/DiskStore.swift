import Foundation

/// A cache's directory. None of its work throws: what cannot be read is a miss, and what cannot be written is not
/// cached.
final class DiskStore: Sendable {
    /// A file that is there, and what its index says.
    private struct Slot {
        let name: String
        let file: File
        let modified: Double
        let heads: [StoredResponse]
    }

    private let lanes = DiskLanes()
    private let directory: String
    private let budget: DiskBudget
    /// For each URL, the credentials of the stores that are queued. A removal concerns everybody, and stands as nil.
    private let changes = Locked<[String: [String?]]>([:])

    init(directory url: URL, capacity: Int) throws {
        directory = try withServiceErrors { try File.path(of: url) }
        budget = DiskBudget(directory: directory, capacity: capacity)
        do { try makeDirectory() } catch {
            throw ServiceError(
                .file, "Cannot make the cache's directory \(directory.printable)", underlyingError: error)
        }
        // No URL is empty.
        _ = lanes.enqueue(for: "", isWrite: true) { [budget] in budget.scan() }
    }

    /// Files are opened even if the budget has not counted them, since another process may have written them.
    func lookup(_ key: CacheKey) -> Promise<StoredResponse?> {
        // Another user's store of this URL cannot change what this key finds, so the lookup need not follow it.
        let queued: [String?] = changes.withLock { $0[key.url] ?? [] }
        let mustFollow = queued.contains(nil) || !queued.isEmpty && queued.contains(key.credentials)
        return lanes.enqueue(for: mustFollow ? key.url : "reading " + key.url, isWrite: false) { [self] in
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
        change(key.url, credentials: key.credentials) { [self] in
            for (url, selector) in used {
                if let slot = firstSlot(of: url, holding: { $0.selector == selector }) { budget.markUsed(slot.name) }
            }
            let names: [String] = CacheFile.names(for: key.url)
            var kept: [Slot] = []
            var replaced: [String] = []
            var moved: [StoredResponse] = []
            for slot in names.compactMap(open) {
                let stays: Bool = slot.heads.count == 1 && !slot.heads.contains(where: key.selects)
                if stays { kept.append(slot) } else { replaced.append(slot.name) }
                // A file that holds several is split, so that no later store has to copy it.
                if slot.heads.count > 1 { moved = responses(in: slot).filter { !key.selects($0) } }
            }
            let storable: StoredResponse? = stored.flatMap(key.withoutSecrets)
            // An old file stays until the new one takes its name, so that a crash leaves one of them.
            let unused: [String] = names.filter { name in !replaced.contains(name) && !kept.contains { $0.name == name }
            }
            let free: [String] = replaced + unused
            let oldest: [String] = kept.sorted { $0.modified < $1.modified }.map(\.name)
            let placed: [(StoredResponse, String)] = Array(zip((storable.map { [$0] } ?? []) + moved, free + oldest))
            var written: [String] = []
            for (response, name) in placed.reversed() where write(response, name: name) { written.append(name) }
            for name in replaced where !written.contains(name) { budget.remove(name) }
            budget.scanIfDue()
        }
    }

    func remove(_ url: String) -> Promise<Void> {
        change(url, credentials: nil) { [budget] in CacheFile.names(for: url).forEach(budget.remove) }
    }

    func removeAll() -> Promise<Void> { lanes.enqueueAlone { [budget] in budget.removeAll() } }

    func measure() -> Promise<Int> {
        lanes.enqueueAlone { [budget] in
            budget.scan()
            return budget.size
        }
    }

    private func change(_ url: String, credentials: String?, _ work: @escaping @Sendable () -> Void) -> Promise<Void> {
        changes.withLock { $0[url, default: []].append(credentials) }
        return lanes.enqueue(for: url, isWrite: true) { [changes] in
            work()
            // A URL's changes run in the order in which they were queued.
            changes.withLock { $0[url] = $0[url]?.count == 1 ? nil : $0[url].map { Array($0.dropFirst()) } }
        }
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
        let head: Data = CacheFile.head(for: response, name: name)
        guard budget.makeRoom(for: name, size: head.count + response.data.count) else { return false }
        let temporary: String = budget.path(UUID().uuidString + DiskBudget.temporarySuffix)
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
