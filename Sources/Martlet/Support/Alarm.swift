import Foundation

/// A timer that costs almost nothing unless it fires.
///
/// Nearly every timeout is cancelled. A Dispatch timer for each would wake Dispatch's own thread twice, and a cancelled
/// `Task.sleep` holds its memory until it is due, so all alarms share one timer that is only ever moved earlier.
struct Alarm: Sendable {
    private typealias Entry = (due: ContinuousClock.Instant, action: @Sendable () -> Void)

    private struct Schedule {
        /// Alarms that fall this close together ring in one pass.
        static let shortestWait: TimeInterval = 0.002
        static let longestWait: TimeInterval = 3600

        var entries: [UInt64: Entry] = [:]
        var lastID: UInt64 = 0
        var armedFor: ContinuousClock.Instant?
        let timer: any DispatchSourceTimer = DispatchSource.makeTimerSource(
            queue: DispatchQueue(label: "martlet.alarm"))

        init() {
            timer.setEventHandler { Alarm.ring() }
            timer.activate()
        }

        mutating func arm(for due: ContinuousClock.Instant) {
            if let armedFor, armedFor <= due {
                // The timer will fire in time, unless it should have fired long ago.
                let isOverdue = armedFor <= .now - .seconds(1)
                guard isOverdue else { return }
            }
            armedFor = due
            let wait: TimeInterval = min(max((due - .now).timeInterval, Self.shortestWait), Self.longestWait)
            #if canImport(Darwin)
                timer.schedule(wallDeadline: .now() + wait)  // The other clock stands still while the device sleeps.
            #else
                timer.schedule(deadline: .now() + wait)
            #endif
        }
    }

    private static let schedule = Locked(Schedule())
    private let id: UInt64

    @discardableResult
    init(at due: ContinuousClock.Instant, action: @escaping @Sendable () -> Void) {
        id = Self.schedule.withLock { schedule in
            schedule.lastID += 1
            schedule.entries[schedule.lastID] = (due, action)
            schedule.arm(for: due)
            return schedule.lastID
        }
    }

    func cancel() {
        _ = Self.schedule.withLock { $0.entries.removeValue(forKey: id) }
    }

    private static func ring() {
        let ringing: [UInt64: Entry] = schedule.withLock { schedule in
            let now: ContinuousClock.Instant = .now
            let ringing: [UInt64: Entry] = schedule.entries.filter { $0.value.due <= now }
            for id in ringing.keys { schedule.entries[id] = nil }
            schedule.armedFor = nil
            if let next = schedule.entries.values.lazy.map(\.due).min() { schedule.arm(for: next) }
            return ringing
        }
        for entry in ringing.values { entry.action() }
    }
}

extension Duration {
    /// Ten years: as good as never, and safe to add to any instant.
    static let forever: Duration = .seconds(10 * 365 * 24 * 3600)

    package var timeInterval: TimeInterval { self / .seconds(1) }

    /// Within zero and `forever`, so that arithmetic on a caller's value cannot overflow.
    package var clamped: Duration { min(max(self, .zero), .forever) }

    /// For messages, as in "0.25 s".
    package var text: String { String(format: "%.12g s", (timeInterval * 1000).rounded() / 1000) }
}
