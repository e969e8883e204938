import Martlet

/// For a test that a short timeout must not fail. If the machine is too busy, it tries again with a longer timeout.
func withShortTimeout(_ attempt: (Duration) async throws -> Void) async throws {
    for milliseconds in [200, 1000, 5000] {
        do { return try await attempt(.milliseconds(milliseconds)) } catch let error as ServiceError {
            guard error.kind == .timedOut else { throw error }
        }
    }
    try await attempt(.seconds(25))
}

/// Waits until a count has left zero and then stopped growing, and returns it. A busy machine only makes it smaller.
func settled(_ count: () -> Int) async throws -> Int {
    var last = 0
    while last == 0 || last != count() {
        last = count()
        try await Task.sleep(for: .milliseconds(100))
    }
    return last
}
