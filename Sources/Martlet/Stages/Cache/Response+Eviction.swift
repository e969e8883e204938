extension Response {
    /// In a response's context, removes the response from the cache that may hold it.
    struct Eviction: Sendable {
        let perform: @Sendable () -> Void
    }

    /// Removes the response's URL from the cache that it has passed through, as when its body proves to be damaged.
    public func removeFromCache() { context[Eviction.self]?.perform() }
}
