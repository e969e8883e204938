import Foundation

/// Holds a stream from a user's transport or middleware to its request's deadline.
final class DeadlineSource: BodySource {
    private let source: any BodySource
    private let deadline: ContinuousClock.Instant

    init(_ source: any BodySource, deadline: ContinuousClock.Instant) {
        self.source = source
        self.deadline = deadline
    }

    func next() async throws -> Data? {
        guard .now < deadline else { throw ServiceError.deadlinePassed }
        let outcome = Promise<Data?>()
        // A read that is given up ends the stream, so no other can run beside it.
        let source = Unchecked(value: source)
        let reading = Task { outcome.settle(await .of { try await source.value.next() }) }
        let alarm = Alarm(at: deadline) { outcome.settle(.failure(ServiceError.deadlinePassed)) }
        defer { alarm.cancel() }
        do {
            return try await outcome.value { outcome.settle(.failure(ServiceError.cancelled)) }
        } catch {
            reading.cancel()
            throw error
        }
    }
}
