import Foundation

/// Runs a cache's disk work: in order for each URL, and side by side for different ones, so that a large write holds up
/// no other URL.
final class DiskLanes: Sendable {
    private struct State {
        /// How many jobs each lane has, and how many of those write.
        var jobs = [Int](repeating: 0, count: laneCount)
        var writes = [Int](repeating: 0, count: laneCount)
        var busy: [String: (lane: Int, jobs: Int)] = [:]

        /// A write takes the first lane only to follow a read of its URL, so that reads find a lane.
        func lane(for url: String, isWrite: Bool) -> Int {
            if let known = busy[url] { return known.lane }
            let choices: Range<Int> = (isWrite ? 1 : 0)..<laneCount
            return choices.min { (writes[$0], jobs[$0]) < (writes[$1], jobs[$1]) } ?? 0
        }

        mutating func count(_ change: Int, for url: String, in lane: Int, isWrite: Bool) {
            jobs[lane] += change
            if isWrite { writes[lane] += change }
            let left: Int = (busy[url]?.jobs ?? 0) + change
            busy[url] = left == 0 ? nil : (lane, left)
        }
    }

    private static let laneCount = 8

    private let lanes: [DispatchQueue] = (0..<laneCount).map { _ in DispatchQueue(label: "martlet.cache") }
    private let state = Locked(State())

    /// Queues work behind all that is queued for this URL.
    func enqueue<Value: Sendable>(for url: String, isWrite: Bool, _ work: @escaping @Sendable () -> Value) -> Promise<
        Value
    > {
        let result = Promise<Value>()
        state.withLock { state in
            let lane: Int = state.lane(for: url, isWrite: isWrite)
            state.count(+1, for: url, in: lane, isWrite: isWrite)
            lanes[lane].async {
                let value: Value = work()
                self.state.withLock { $0.count(-1, for: url, in: lane, isWrite: isWrite) }
                result.settle(.success(value))
            }
        }
        return result
    }

    /// Queues work that runs alone, behind all that is queued.
    func enqueueAlone<Value: Sendable>(_ work: @escaping @Sendable () -> Value) -> Promise<Value> {
        let result = Promise<Value>()
        let arrived = DispatchSemaphore(value: 0)
        let done = DispatchSemaphore(value: 0)
        let others: ArraySlice<DispatchQueue> = lanes.dropFirst()
        state.withLock { _ in
            for lane in others {
                lane.async {
                    arrived.signal()
                    done.wait()
                }
            }
            lanes[0].async {
                for _ in others { arrived.wait() }
                result.settle(.success(work()))
                for _ in others { done.signal() }
            }
        }
        return result
    }
}
