/// The limit on connections to one host. Open streams never count against it, since they may stay open for days.
enum ConnectionLimit {
    static let standard = 64
    static let greatest = 1 << 16
    /// RFC 9113 §6.5.2 asks servers to allow at least this many requests at once, and no more are sent.
    static let streams = 100

    /// The wait reason of a request whose host is at the limit, for a timeout's error message.
    static func wait(setting: String) -> String { "a connection to the host; \(setting) changes how many there are" }
}
