/// Admits a bounded number of transfers to each origin, and queues the rest in order.
///
/// Queueing here, and not in the network library, keeps each step cheap and keeps the wait out of the idle timeout.
struct HostGate<Transfer: AnyObject> {
    private struct Host {
        var limit: Int
        var running: Int = 0
        /// Two stacks make the queue: `arriving` is reversed into `leaving` when that runs out.
        var arriving: [Transfer] = []
        var leaving: [Transfer] = []
    }

    private let limit: Int
    private var hosts: [String: Host] = [:]

    init(limit: Int) { self.limit = limit }

    mutating func enqueue(_ transfer: Transfer, for origin: String) {
        hosts[origin, default: Host(limit: limit)].arriving.append(transfer)
    }

    /// The next transfer that may start. It holds its place until `release`.
    mutating func admit(to origin: String) -> Transfer? {
        guard let index = hosts.index(forKey: origin), hosts.values[index].running < hosts.values[index].limit else {
            return nil
        }
        if hosts.values[index].leaving.isEmpty {
            hosts.values[index].leaving = hosts.values[index].arriving.reversed()
            hosts.values[index].arriving = []
        }
        guard let transfer = hosts.values[index].leaving.popLast() else {
            if hosts.values[index].running == 0 { hosts.remove(at: index) }
            return nil
        }
        hosts.values[index].running += 1
        return transfer
    }

    /// Raises an origin's limit for as long as it has work.
    mutating func widen(_ origin: String, to wider: Int) { hosts[origin]?.limit = max(limit, wider) }

    mutating func release(_ origin: String) { hosts[origin]?.running -= 1 }
}
