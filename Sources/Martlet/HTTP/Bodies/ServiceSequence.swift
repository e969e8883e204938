import Foundation

/// Pages, items, lines or events that arrive over time. Nothing is fetched until it is asked for.
public struct ServiceSequence<Element>: AsyncSequence, Sendable {
    /// The two ways in which one pass gets its next element. They are never called at the same time.
    ///
    /// `ready` runs on the reader's actor, and must be quick. It gives an element that is at hand, or else nil. `next`
    /// runs off that actor, and gives nil only at the end. It may be called although an element is at hand.
    public typealias Pass = (ready: () -> Element?, next: () async throws -> Element?)

    /// One pass over the sequence. It ends for good after an error.
    public struct AsyncIterator: AsyncIteratorProtocol {
        private var pass: Pass?
        private var slice = TimeSlice()

        fileprivate init(_ pass: Pass?) { self.pass = pass }

        /// The next element; nil at the end.
        public nonisolated(nonsending) mutating func next() async throws -> Element? {
            try await next(isolation: #isolation)
        }

        /// The next element; nil at the end. One that is at hand is given without leaving `actor`.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
            if actor == nil || slice.hasTimeLeft(), let element = pass?.ready() { return element }
            // Only this iterator uses the pass, and it waits for the call.
            nonisolated(unsafe) var moved = AsyncIterator(pass.taken())
            defer { self = moved }
            return try await moved.nextOffActor()
        }

        /// A synchronous function that is passed as `next` would not leave the actor by itself.
        @concurrent private mutating func nextOffActor() async throws -> Element? {
            guard let taken = pass.taken(), let element = try await taken.next() else { return nil }
            pass = taken
            return element
        }
    }

    /// Turns a failure, but not a cancel, into the error that the loop throws. A service's sequences have the
    /// service's ``WebService/mapError``.
    public private(set) var mapError: (@Sendable (any Error) -> any Error)?

    private let begin: @Sendable () -> Pass

    /// A sequence of your own. `begin` starts a pass, and each call of the function that it returns gives the next
    /// element. That function runs off the reader's actor.
    public init(_ begin: @escaping @Sendable () -> () async throws -> Element?) {
        self.begin = { (ready: { nil }, next: begin()) }
    }

    private init(begin: @escaping @Sendable () -> Pass) { self.begin = begin }

    /// A sequence of your own whose elements arrive many at a time. `begin` starts a pass.
    ///
    /// A reader on an actor stays there while elements are at hand, which saves two thread switches for each.
    public static func buffered(_ begin: @escaping @Sendable () -> Pass) -> ServiceSequence {
        ServiceSequence(begin: begin)
    }

    /// The same sequence with another ``mapError``, or with nil none, as a sequence that is built on this one needs.
    public func mappingErrors(by mapError: (@Sendable (any Error) -> any Error)?) -> ServiceSequence {
        var sequence = self
        sequence.mapError = mapError
        return sequence
    }

    public func makeAsyncIterator() -> AsyncIterator {
        let pass: Pass = begin()
        guard let mapError else { return AsyncIterator(pass) }
        func next() async throws -> Element? {
            do { return try await pass.next() } catch { throw error.mapped(by: mapError) }
        }
        return AsyncIterator((pass.ready, next))
    }
}

/// How long a reader may keep its actor before other work there gets a turn. It starts when it is first asked.
///
/// It stands outside the generic iterator, where each call would look up the type.
private struct TimeSlice {
    /// Not a `ContinuousClock.Instant`, whose size is known only at run time, which would slow each `next`.
    private var end: DispatchTime?
    private var count = 0

    mutating func hasTimeLeft() -> Bool {
        // Reading the clock costs much beside a short line. A slow reader uses up its slice on the first few elements.
        count += 1
        guard count < 16 || count.isMultiple(of: 16) else { return true }
        let now = DispatchTime.now()
        if let end { return now < end }
        end = now + .milliseconds(2)
        return true
    }
}
