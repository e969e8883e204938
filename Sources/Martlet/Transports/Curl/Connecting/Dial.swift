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
        private var hasSkipped = false
        private var isLastResort = false

        init(id: Int, target: Pool.Target, settings: CurlSettings) {
            self.id = id
            self.target = target
            proxy = settings.proxy(for: target.origin)
            headStart = min(settings.rules.connectTimeout / 4, .seconds(1))
        }

        /// Returns true if a wire may try the address. One that has failed lately is kept for last.
        func claim(_ address: IPAddress, hasFailedLately: Bool) -> Bool {
            guard !tried.contains(address) else { return false }
            guard !hasFailedLately || isLastResort else {
                hasSkipped = true
                return false
            }
            tried.insert(address)
            nextWireAt = .now + headStart
            return true
        }

        /// Call it when a wire has run out of addresses. Returns true, once, if a further wire should try those that
        /// were kept for last.
        func allowSkippedAddresses() -> Bool {
            guard hasSkipped, !isLastResort else { return false }
            isLastResort = true
            return true
        }
    }

    /// The addresses that a dial has tried without success, in the last minute or so.
    struct FailedAddresses {
        private static let lifetime = Duration.seconds(60)

        private var expiries: [IPAddress: Dial.Instant] = [:]
        private var prunedAt = Dial.Instant.now

        func contains(_ address: IPAddress) -> Bool { expiries[address].map { $0 > .now } ?? false }

        mutating func note(_ dial: Dial, winner: IPAddress?) {
            let now = Dial.Instant.now
            for address in dial.tried { expiries[address] = address == winner ? nil : now + Self.lifetime }
            guard now - prunedAt > Self.lifetime else { return }
            expiries = expiries.filter { $0.value > now }
            prunedAt = now
        }
    }
#endif
