import Foundation

/// A timer that costs almost nothing unless it fires.
///
/// Nearly every timeout is cancelled. A Dispatch timer for each would wake Dispatch's own thread twice, and a cancelled
/// `Task.sleep` holds its memory until it is due, so all alarms share one timer that is only ever moved earlier.
package struct Alarm: Sendable {
    private let clock: AlarmClock
    private let id: UInt64

    @discardableResult
    package init(at due: ContinuousClock.Instant, action: @escaping @Sendable () -> Void) {
        self.init(at: due, on: .system, action: action)
    }

    @discardableResult
    init(at due: ContinuousClock.Instant, on clock: AlarmClock, action: @escaping @Sendable () -> Void) {
        self.clock = clock
        id = clock.add(action, at: due)
    }

    /// Releases the action at once. An action that is about to run may still do so.
    package func cancel() { clock.remove(id) }
}

/// Tells the time and runs alarms. The library uses `system`, and a test makes a clock that it moves itself.
final class AlarmClock: Sendable {
    private struct State {
        var actions = DeadlineHeap<@Sendable () -> Void>()
        var timer: (any DispatchSourceTimer)?
        var armedFor: ContinuousClock.Instant?
    }

    static let system = AlarmClock(stoppedAt: nil)

    private static let shortestWait: TimeInterval = 0.002
    /// After an alarm has rung, those that fall within this time ring together, since each wake-up costs CPU.
    private static let waitAfterRing: TimeInterval = 0.02
    private static let longestWait: TimeInterval = 3600

    private let state = Locked(State())
    private let stoppedTime: Locked<ContinuousClock.Instant>?

    /// Given a time, the clock stands still except in `advance`.
    init(stoppedAt time: ContinuousClock.Instant?) {
        stoppedTime = time.map(Locked.init)
        guard time == nil else { return }
        state.withLock { state in
            state.timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "martlet.alarm"))
            state.timer?.setEventHandler { self.ring() }
            state.timer?.activate()
        }
    }

    var now: ContinuousClock.Instant { stoppedTime?.current ?? .now }

    /// Moves a stopped clock in one step, and then runs the alarms that are due.
    func advance(by duration: Duration) {
        stoppedTime?.withLock { $0 += duration }
        ring()
    }

    fileprivate func add(_ action: @escaping @Sendable () -> Void, at due: ContinuousClock.Instant) -> UInt64 {
        state.withLock { state in
            defer { arm(&state, waitingAtLeast: Self.shortestWait) }
            return state.actions.insert(action, deadline: due)
        }
    }

    /// The action is released outside the lock, since the `deinit` of what it holds may cancel another alarm.
    fileprivate func remove(_ id: UInt64) { _ = state.withLock { $0.actions.remove(id) } }

    private func ring() {
        let actions = state.withLock { state in
            state.armedFor = nil
            let actions = state.actions.popDue(at: now)
            arm(&state, waitingAtLeast: actions.isEmpty ? Self.shortestWait : Self.waitAfterRing)
            return actions
        }
        for action in actions { action() }
    }

    private func arm(_ state: inout State, waitingAtLeast minimum: TimeInterval) {
        guard let timer = state.timer, let due = state.actions.nextDeadline else { return }
        if let armedFor = state.armedFor, armedFor <= due {
            // The timer will fire in time, unless it should have fired long ago.
            let isOverdue = armedFor <= now - .seconds(1)
            guard isOverdue else { return }
        }
        state.armedFor = due
        let wait = min(max((due - now).timeInterval, minimum), Self.longestWait)
        #if canImport(Darwin)
            timer.schedule(wallDeadline: .now() + wait)  // The other clock stands still while the device sleeps.
        #else
            timer.schedule(deadline: .now() + wait)
        #endif
    }
}

extension Duration {
    /// Ten years: as good as never, and safe to add to any instant.
    package static let forever = Duration.seconds(10 * 365 * 24 * 3600)

    package var timeInterval: TimeInterval { self / .seconds(1) }

    /// Within zero and `forever`, so that arithmetic on a caller's value cannot overflow.
    package var clamped: Duration { min(max(self, .zero), .forever) }

    /// For messages, as in "0.25 s".
    package var text: String { String(format: "%.12g s", (timeInterval * 1000).rounded() / 1000) }
}
