extension Response {
    /// Stands in the context of a response that a cache may hold.
    struct Eviction: Sendable {
        let perform: @Sendable () -> Void
    }

    /// Removes the response's URL from the cache that it has passed through, as when its body proves to be damaged.
    public func removeFromCache() { context[Eviction.self]?.perform() }
}
