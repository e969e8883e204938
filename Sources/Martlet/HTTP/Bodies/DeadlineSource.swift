import Foundation

/// Enforces the request's deadline on a stream from a user's transport or middleware.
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
        // An abandoned read ends the stream, so two reads never use the source at the same time.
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
