/// The origins to which a session may hold an open connection.
///
/// When a reused connection dies, Foundation silently resends the request on a new one. So a failure to connect proves
/// that a request was not sent only if there was no connection to reuse.
struct ConnectedOrigins {
    /// From this many on, every origin counts as connected.
    private static let limit = 1024

    private var origins: Set<String> = []

    private var isFull: Bool { origins.count >= Self.limit }

    func mayContain(_ origin: String) -> Bool { isFull || origins.contains(origin) }

    mutating func insert(_ origin: String) { if !isFull { origins.insert(origin) } }

    /// Call it after a failure to connect: the session would have used an open connection if it had one.
    mutating func remove(_ origin: String) { if !isFull { origins.remove(origin) } }
}
