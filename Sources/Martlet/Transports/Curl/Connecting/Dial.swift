#if os(Linux)
    /// The opening of one connection, as a race between the host's addresses.
    ///
    /// libcurl resolves the name, but most versions wait long for a silent address, and none remembers it. So when an
    /// address is slow, a further wire starts, which is refused a socket for each address that is already being tried.
    final class Dial {
        typealias Instant = ContinuousClock.Instant

        let id: Int
        let target: Pool.Target
        let proxy: Proxy?
        let startedAt = Instant.now
        /// The wires that are in the race, oldest first.
        var wires: [CurlWire] = []
        /// When a further wire joins. Nil if the latest has found no address to try.
        var nextWireAt: Instant?
        /// Why the last wire that tried an address has failed.
        var failure: DialResult?
        private(set) var tried: Set<IPAddress> = []

        /// Long enough for most handshakes, so that few are made twice.
        private let headStart: Duration
        /// The addresses that were kept for last, with when each had failed, and those of them that may now be tried.
        private var skipped: [IPAddress: Instant] = [:]
        private var allowed: Set<IPAddress> = []

        init(id: Int, target: Pool.Target, settings: CurlSettings) {
            self.id = id
            self.target = target
            proxy = settings.proxy(for: target.origin)
            headStart = min(settings.rules.connectTimeout / 4, .seconds(1))
        }

        /// Nil before the first wire.
        var progress: DialProgress? {
            var progress: DialProgress? = wires.first?.progress
            // A request may have come here from another dial. The step that this one has reached then says nothing.
            if .now - startedAt < headStart { progress?.stage = DialProgress.unknownStage }
            return progress
        }

        /// Returns true if a wire may try the address. One that has failed lately is kept for last.
        func claim(_ address: IPAddress, failedAt: Instant?) -> Bool {
            guard !tried.contains(address) else { return false }
            if let failedAt, !allowed.contains(address) {
                skipped[address] = failedAt
                return false
            }
            tried.insert(address)
            nextWireAt = .now + headStart
            return true
        }

        /// Call it when a wire has run out of addresses. Returns true if a further wire should try one that was kept for
        /// last. The oldest failure goes first, so that impatient requests do not all spend their time on one address.
        func allowSkippedAddress() -> Bool {
            guard let address = skipped.min(by: { $0.value < $1.value })?.key else { return false }
            skipped[address] = nil
            allowed.insert(address)
            return true
        }
    }

    /// The addresses that a dial has tried without success, in the last minute or so.
    struct FailedAddresses {
        private static let lifetime = Duration.seconds(60)

        private var times: [IPAddress: Dial.Instant] = [:]
        private var prunedAt = Dial.Instant.now

        /// When the address failed; nil if it has not lately.
        func time(of address: IPAddress) -> Dial.Instant? {
            times[address].flatMap { .now - $0 < Self.lifetime ? $0 : nil }
        }

        mutating func note(_ dial: Dial, winner: IPAddress?) {
            let now = Dial.Instant.now
            for address in dial.tried { times[address] = address == winner ? nil : now }
            guard now - prunedAt > Self.lifetime else { return }
            times = times.filter { now - $0.value < Self.lifetime }
            prunedAt = now
        }
    }
#endif
