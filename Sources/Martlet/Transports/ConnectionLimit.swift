/// The limit on connections to one host.
enum ConnectionLimit {
    /// Streams that have their head do not count against this default, since they may stay open for days.
    static let standard = 64
    static let greatest = 1 << 16
    /// RFC 9113 §6.5.2 asks servers to allow at least this many requests at once, and no more are sent.
    static let streams = 100

    static let curlSetting: WaitNote.Cause = .connection(setting: "CurlTransport's maxConnectionsPerHost")
    static let sessionSetting: WaitNote.Cause = .connection(
        setting: "httpMaximumConnectionsPerHost in a URLSessionTransport's configuration")
}
