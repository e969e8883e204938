/// Admits a bounded number of transfers to each origin, and queues the rest in order.
///
/// Queueing here, and not in the network library, keeps each step cheap and keeps the wait out of the idle timeout.
struct KeyedLimiter<Transfer> {
    typealias Node = LinkedQueue<Transfer>.Node

    private final class Host {
        var widenedLimit = 0
        var running = 0
        let waiting = LinkedQueue<Transfer>()
    }

    var limit: Int
    private var hosts: [String: Host] = [:]

    init(limit: Int) { self.limit = limit }

    /// Returns true if a transfer may start now, and then counts it.
    mutating func tryToEnter(_ origin: String) -> Bool {
        let host: Host = hosts[origin] ?? Host()
        hosts[origin] = host
        guard host.waiting.isEmpty, hasRoom(host) else { return false }
        host.running += 1
        return true
    }

    /// Returns nil if the transfer may start now, and otherwise its place in the queue, from which `admit` takes it.
    mutating func enter(_ transfer: Transfer, for origin: String) -> Node? {
        tryToEnter(origin) ? nil : hosts[origin]?.waiting.append(transfer)
    }

    func isIdle(_ origin: String) -> Bool { hosts[origin] == nil }

    /// The next queued transfer that may start. Like any that starts, it counts until `release`.
    mutating func admit(to origin: String) -> Transfer? {
        guard let host = hosts[origin], hasRoom(host) else { return nil }
        guard let transfer = host.waiting.popFirst() else {
            if host.running == 0 { hosts[origin] = nil }
            return nil
        }
        host.running += 1
        return transfer
    }

    /// Raises an origin's limit for as long as it has work.
    func widen(_ origin: String, to wider: Int) { hosts[origin]?.widenedLimit = wider }

    /// Call `admit` afterwards, which also forgets an origin that has no work left.
    func release(_ origin: String) { hosts[origin]?.running -= 1 }

    private func hasRoom(_ host: Host) -> Bool { host.running < max(limit, host.widenedLimit) }
}
