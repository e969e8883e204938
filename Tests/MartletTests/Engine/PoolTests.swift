#if os(Linux)
    @testable import Martlet
    import Testing

    /// A pool whose actions read as text.
    private struct Script {
        static let secure = "https://h.test"
        static let plain = "http://h.test"

        var pool: Pool
        let origin: String

        init(_ origin: String, limit: Int = 64, descriptorShare: Int = 1000) {
            self.origin = origin
            pool = Pool(rules: .init(connectionsPerHost: limit), descriptorShare: descriptorShare)
        }

        /// The actions so far, without the waits.
        mutating func actions() -> [String] {
            var actions: [Pool.Action] = []
            pool.takeActions(into: &actions)
            return actions.compactMap {
                switch $0 {
                case .connect(let id, _): "connect \(id)"
                case .send(let request, let connection): "send \(request) on \(connection)"
                case .close(let id): "close \(id)"
                case .wait: nil
                }
            }
        }

        @discardableResult
        mutating func submit(_ requests: ClosedRange<Int>, _ needs: Pool.Needs = .init()) -> [String] {
            for request in requests { pool.submit(request, to: origin, needs: needs) }
            return actions()
        }

        @discardableResult
        mutating func open(_ connection: Int, capacity: Int?) -> [String] {
            pool.setCapacity(capacity, of: connection, at: origin)
            return actions()
        }

        @discardableResult
        mutating func finish(_ request: Int, keepAlive: Duration? = nil) -> [String] {
            pool.finish(request, at: origin, keepAlive: keepAlive)
            return actions()
        }

        mutating func advance(to seconds: Double) -> [String] {
            pool.advance(to: .seconds(seconds))
            return actions()
        }
    }

    @Suite(.bounded) struct PoolTests {
        @Test func requestsBeyondTheLimitWaitInOrder() {
            var script = Script(Script.plain, limit: 2)
            #expect(script.submit(1...5) == ["connect 1", "connect 2"])
            #expect(script.open(2, capacity: 1) == ["send 2 on 2"])
            #expect(script.finish(3) == [])
            #expect(script.finish(2) == ["send 4 on 2"])
            #expect(script.finish(1) == ["close 1", "connect 3"])
        }

        @Test func aBurstWaitsForTheServersSettings() {
            var script = Script(Script.secure)
            #expect(script.submit(1...3) == ["connect 1"])
            #expect(script.open(1, capacity: nil) == ["send 1 on 1"])
            #expect(script.open(1, capacity: 100) == ["send 2 on 1", "send 3 on 1"])
        }

        @Test func aServerThatAllowsOneStreamGetsMoreConnections() {
            var script = Script(Script.secure)
            script.submit(1...200)
            script.open(1, capacity: nil)
            #expect(script.open(1, capacity: 1) == (2...64).map { "connect \($0)" })
        }

        @Test func uploadsShareAConnectionUpToItsFirstWindow() {
            var script = Script(Script.secure, limit: 3)
            script.submit(1...1, .init(uploadSize: 30 << 10))
            script.open(1, capacity: 100)
            #expect(script.submit(2...3, .init(uploadSize: 30 << 10)) == ["send 2 on 1", "connect 2"])
            #expect(script.submit(4...4, .init(uploadSize: .max)) == ["connect 3"])
            #expect(script.submit(5...5) == ["send 5 on 1"])
            script.open(2, capacity: 100)
            #expect(script.submit(6...6, .init(uploadSize: .max)) == ["send 6 on 2"])
        }

        @Test func aResendGoesAheadOfLaterRequests() {
            var script = Script(Script.plain, limit: 1)
            script.submit(1...2)
            script.open(1, capacity: 1)
            script.pool.retire(1, at: script.origin)
            #expect(script.submit(1...1) == ["close 1", "connect 2"])
            #expect(script.open(2, capacity: 1) == ["send 1 on 2"])
        }

        @Test func afterAFailedHandshakeTheOthersTrySideBySide() {
            var script = Script(Script.secure)
            script.submit(1...3)
            #expect(script.pool.noteFailure(toOpen: 1, at: script.origin) == 1)
            #expect(script.actions() == ["close 1", "connect 2", "connect 3"])
        }

        @Test(arguments: [(nil, 118), (5, 4), (1, 0.5), (600, 118)] as [(Int?, Double)])
        func anIdleConnectionIsLeftInTime(keepAlive: Int?, lifetime: Double) {
            var script = Script(Script.plain)
            script.submit(1...1)
            script.open(1, capacity: 1)
            script.finish(1, keepAlive: keepAlive.map { .seconds($0) })
            #expect(script.advance(to: lifetime - 0.01) == [])
            #expect(script.advance(to: lifetime) == ["close 1"])
            #expect(script.pool.isEmpty)
        }

        @Test(arguments: [64, 2]) func openStreamsNeverCount(limit: Int) {
            var script = Script(Script.plain, limit: limit)
            script.submit(1...limit + 1)
            script.open(1, capacity: 1)
            script.pool.markLongLived(1, at: script.origin)
            #expect(script.actions() == ["connect \(limit + 1)"])
        }

        @Test func aWebSocketStandsOutsideTheLimitAndIsNeverReused() {
            var script = Script(Script.plain, limit: 1)
            script.submit(1...2)
            #expect(script.submit(3...3, .init(isUpgrade: true)) == ["connect 2"])
            script.open(2, capacity: 1)
            #expect(script.finish(3) == ["close 2"])
        }

        @Test func hostsTakeTurnsAtTheDescriptors() {
            var script = Script(Script.plain, descriptorShare: 1)
            #expect(script.submit(1...9) == ["connect 1"])
            script.pool.submit(10, to: "http://other.test")
            #expect(script.open(1, capacity: 1) == ["send 1 on 1", "connect 2"])
            #expect(script.open(2, capacity: 1) == ["send 2 on 2"])
            #expect(script.finish(1) == ["connect 3"])
            script.pool.setCapacity(1, of: 3, at: "http://other.test")
            #expect(script.actions() == ["send 10 on 3"])
        }

        @Test func aShortageIsWaitedOutOnlyIfSomethingCanEnd() {
            var script = Script(Script.plain)
            script.submit(1...2)
            script.open(1, capacity: 1)
            let canWait = script.pool.noteShortage(for: 2, at: script.origin)
            #expect(canWait)
            #expect(script.actions() == ["close 2"])
            #expect(script.finish(1) == ["send 2 on 1"])

            var alone = Script(Script.plain)
            alone.submit(1...1)
            let canWaitAlone = alone.pool.noteShortage(for: 1, at: alone.origin)
            #expect(!canWaitAlone)
        }
    }
#endif
