/// How long events and sockets wait before they connect again.
enum Reconnection {
    private static let base: Duration = .milliseconds(250)
    private static let longest: Duration = .seconds(60)
    private static let mostDoublings = 8

    /// It doubles with each failure, and is shortened by a random amount, up to half.
    static func backoff(afterFailures failures: Int) -> Duration {
        guard failures > 0 else { return .zero }
        return min(base * (1 << min(failures, mostDoublings)), longest) * Double.random(in: 0.5...1)
    }
}
