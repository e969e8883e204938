import Foundation

/// A private HTTP cache by RFC 9111, in memory and optionally on disk. Services may share one.
///
/// A response is served only to requests with the headers that fetched it. Every header counts, but for those of
/// content negotiation, conditions and tracing, and the `ignoringHeaders` that you name.
public final class ResponseCache: Sendable {
    private static let maxRememberedRemovals = 1024

    private struct State {
        /// Each URL's responses, newest first.
        var memory: LRU<[StoredResponse]>
        /// Counts removals, so that a response that was on its way during one is not stored after it.
        var generation = 0
        /// The generation in which each URL was last removed.
        var removed: [String: Int] = [:]
        /// The last generation in which every URL counts as removed.
        var clearedAt = 0
        /// The selectors, by URL, of responses that were served from memory, and whose files are yet to be marked as
        /// used.
        var used: [String: String] = [:]

        func wasRemoved(_ url: String, since generation: Int) -> Bool {
            let lastRemoval = max(removed[url] ?? 0, clearedAt)
            return lastRemoval > generation
        }

        /// Replaces a URL's responses in memory, and drops the oldest of them until the rest fit.
        mutating func change(_ url: String, _ change: ([StoredResponse]) -> [StoredResponse]) {
            var responses = change(memory.use(url) ?? [])
            func cost() -> Int { responses.reduce(url.utf8.count) { $0 + $1.cost } }
            while !responses.isEmpty, cost() > memory.capacity { responses.removeLast() }
            if responses.isEmpty { memory.remove(url) } else { memory.insert(responses, for: url, cost: cost()) }
        }
    }

    let credentialHeaders: [String]
    /// In lower case.
    let ignoredHeaders: Set<String>
    private let state: Locked<State>
    private let disk: DiskStore?

    /// A cache that holds up to this many bytes in memory.
    ///
    /// - Parameters:
    ///   - memoryCapacity: In bytes.
    ///   - credentialHeaders: They matter only to a cache that has a directory.
    ///   - ignoringHeaders: Request headers that do not say who is asking, such as a nonce. The service's shared
    ///     transfers and resumed downloads ignore them too.
    public convenience init(
        memoryCapacity: Int = 4 << 20, credentialHeaders: [String] = [], ignoringHeaders: [String] = []
    ) {
        self.init(memoryCapacity, disk: nil, credentialHeaders: credentialHeaders, ignoring: ignoringHeaders)
    }

    /// A cache that also holds up to `diskCapacity` bytes in a directory, which other files and processes may share.
    ///
    /// - Parameters:
    ///   - memoryCapacity: In bytes.
    ///   - diskCapacity: In bytes.
    ///   - directory: It is made if need be.
    ///   - credentialHeaders: A response that has one of these, or repeats the request's value of one, stays off the
    ///     disk.
    ///   - ignoringHeaders: Request headers that do not say who is asking, such as a nonce. The service's shared
    ///     transfers and resumed downloads ignore them too.
    /// - Throws: A ``ServiceError`` if the directory does not exist and cannot be made.
    public convenience init(
        memoryCapacity: Int = 4 << 20, diskCapacity: Int, directory: URL, credentialHeaders: [String] = [],
        ignoringHeaders: [String] = []
    ) throws {
        let disk = try DiskStore(directory: directory, capacity: max(diskCapacity, 0))
        self.init(memoryCapacity, disk: disk, credentialHeaders: credentialHeaders, ignoring: ignoringHeaders)
    }

    private init(_ memoryCapacity: Int, disk: DiskStore?, credentialHeaders: [String], ignoring ignored: [String]) {
        state = Locked(State(memory: LRU(capacity: max(memoryCapacity, 0))))
        self.disk = disk
        self.credentialHeaders = credentialHeaders
        ignoredHeaders = Set(ignored.map { $0.lowercased() })
    }

    /// The bytes held in memory.
    public var memorySize: Int { state.withLock { $0.memory.size } }

    /// The bytes held on disk, in whole blocks of 4 KiB.
    public var diskSize: Int {
        get async { (try? await disk?.measure().outcome.get()) ?? 0 }
    }

    /// Removes every response for a URL, query included, such as a ``Response/url``.
    public func remove(_ url: URL) async {
        guard let normal = try? Address(url.absoluteString).url() else { return }
        await remove(RequestKey.text(of: normal))
    }

    /// Removes every response.
    public func removeAll() async {
        let removal: Promise<Void>? = state.withLock { state in
            let next = state.generation + 1
            state = State(memory: LRU(capacity: state.memory.capacity), generation: next, clearedAt: next)
            return disk?.removeAll()
        }
        _ = await removal?.outcome
    }

    var generation: Int { state.withLock { $0.generation } }

    func remove(_ url: String) async { _ = await evict(url)?.outcome }

    /// Does not wait for the disk, though any later lookup of the URL does.
    @discardableResult
    func evict(_ url: String) -> Promise<Void>? {
        state.withLock { state in
            state.memory.remove(url)
            state.generation += 1
            if state.removed.count >= Self.maxRememberedRemovals {
                // Counting every URL as removed is safe: at worst, a response on its way is not stored.
                state.removed = [:]
                state.clearedAt = state.generation
            }
            state.removed[url] = state.generation
            return disk?.remove(url)
        }
    }

    nonisolated(nonsending) func lookup(_ key: CacheKey) async -> StoredResponse? {
        let (inMemory, generation) = state.withLock { ($0.memory.use(key.url), $0.generation) }
        if let found = inMemory?.first(where: key.selects) {
            if disk != nil { noteUse(of: found, url: key.url) }
            return found
        }
        guard let found = try? await disk?.lookup(key).outcome.get() else { return nil }
        return state.withLock { state -> StoredResponse? in
            guard !state.wasRemoved(key.url, since: generation) else { return nil }
            state.change(key.url) { responses in
                let isInMemory = responses.contains { $0.selector == found.selector }
                return isInMemory ? responses : Self.prepending(found, to: responses)
            }
            return found
        }
    }

    /// Replaces the responses that the key selects with this one, or with none.
    func store(_ stored: StoredResponse?, for key: CacheKey, since generation: Int) async {
        let write: Promise<Void>? = state.withLock { state in
            guard !state.wasRemoved(key.url, since: generation) else { return nil }
            state.change(key.url) { old in Self.prepending(stored, to: old.filter { !key.selects($0) }) }
            defer { state.used = [:] }
            // Queued under the lock, so that the disk sees changes in the order that memory did.
            return disk?.store(stored, for: key, used: state.used)
        }
        // Waiting for its own write bounds the backlog, and lets a process that exits at once keep what it fetched.
        _ = await write?.outcome
    }

    /// Records a memory hit, for the next store to mark on disk. Only a store empties the list, so it is capped near
    /// the number of URLs in memory.
    private func noteUse(of response: StoredResponse, url: String) {
        state.withLock { if $0.used.count <= $0.memory.count { $0.used[url] = response.selector } }
    }

    /// Puts a response first, and drops the URL's oldest responses beyond the number of slots.
    private static func prepending(_ newest: StoredResponse?, to older: [StoredResponse]) -> [StoredResponse] {
        let kept = Array(older.prefix(CacheFile.slots - 1))
        guard let newest else { return kept }
        return [newest] + kept
    }
}
