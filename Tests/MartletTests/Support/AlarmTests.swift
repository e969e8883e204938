import Testing

@testable import Martlet

@Suite(.bounded) struct AlarmTests {
    final class Token: Sendable {
        let onRelease: @Sendable () -> Void

        init(onRelease: @escaping @Sendable () -> Void) { self.onRelease = onRelease }
        deinit { onRelease() }
    }

    let start = ContinuousClock.now

    @Test(arguments: 0..<5) func theHeapAgreesWithASortedList(seed: UInt64) throws {
        var random = Seeded(state: seed)
        var heap = DeadlineHeap<Int>()
        var list: [(deadline: ContinuousClock.Instant, value: Int, id: UInt64)] = []
        var now = start
        for value in 0..<1000 {
            let deadline = now + .seconds(Int.random(in: 0..<100, using: &random))
            list.append((deadline, value, heap.insert(value, deadline: deadline)))
            if Int.random(in: 0..<5, using: &random) <= seed {
                let removed = list.remove(at: Int.random(in: list.indices, using: &random))
                try #require(heap.remove(removed.id) == removed.value)
                try #require(heap.remove(removed.id) == nil)
            }
            guard value % 50 == 49 else { continue }
            now += .seconds(10)
            list.sort { $0 < $1 }
            try #require(heap.popDue(at: now) == list.filter { $0.deadline <= now }.map(\.value))
            list.removeAll { $0.deadline <= now }
            try #require(heap.nextDeadline == list.first?.deadline)
        }
    }

    @Test func removedKeysDoNotPileUp() {
        var heap = DeadlineHeap<Int>()
        _ = heap.insert(0, deadline: start + .seconds(9))
        for _ in 0..<2 { _ = heap.remove(heap.insert(1, deadline: start)) }
        #expect(heap.nextDeadline == start + .seconds(9))
    }

    @Test func anAlarmRingsOnceAtItsTime() {
        let (clock, rung) = (AlarmClock(stoppedAt: start), Log<Int>())
        for seconds in [3, 1, 2] { Alarm(at: start + .seconds(seconds), on: clock) { rung.add(seconds) } }
        clock.advance(by: .seconds(2))
        #expect(rung.all == [1, 2])
        clock.advance(by: .seconds(100))
        #expect(rung.all == [1, 2, 3])
    }

    @Test func cancellingReleasesTheActionAtOnceAndOutsideTheLock() {
        let (clock, events) = (AlarmClock(stoppedAt: start), Log<String>())
        let other = Alarm(at: start, on: clock) { events.add("rang") }
        func release() -> Token {
            Token {
                other.cancel()
                events.add("released")
            }
        }
        let alarm = Alarm(at: start + .seconds(1), on: clock) { [token = release()] in token.onRelease() }
        alarm.cancel()
        #expect(events.all == ["released"])
        clock.advance(by: .seconds(1))
        #expect(events.all == ["released"])
    }

    @Test func anEarlierAlarmMovesTheSystemTimer() async throws {
        let rung = Log<Int>()
        let late = Alarm(at: .now + .forever) {}
        defer { late.cancel() }
        for milliseconds in [20, 1] { Alarm(at: .now + .milliseconds(milliseconds)) { rung.add(milliseconds) } }
        try await eventually { rung.all.count == 2 }
    }
}
