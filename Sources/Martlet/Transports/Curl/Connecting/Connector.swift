#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Opens wires through libcurl, and reports their events to the engine.
    final class Connector: Dialer {
        private static let prunedLimit = 3
        /// A dial outlasts the connect timeout by this much, so that the requests of a burst time out on it, and do not
        /// each start another.
        private static let extraTime = Duration.seconds(1)

        let settings: CurlSettings
        let sockets: CurlSockets
        /// The shared multi handle. Nil before libcurl 7.85, where each wire needs its own.
        private let multi: CurlMulti?

        private var dials: [Int: Dial] = [:]
        private var connecting: [UnsafeMutableRawPointer: CurlWire] = [:]
        private var openWires: [Int: CurlWire] = [:]
        /// The dials that are over, and have yet to be reported.
        private var results: [(id: Int, origin: String, result: DialResult)] = []
        private var failedAddresses = FailedAddresses()
        /// How many connections in a row libcurl closed before they could be used.
        private var prunedInARow = 0
        private var shares: [CurlShare] = []
        private var stores: [CurlTrust: TrustStore] = [:]

        init(settings: CurlSettings, wakeup: Int32) throws {
            self.settings = settings
            sockets = CurlSockets(poller: try Poller(wakeup: wakeup))
            multi = CurlMulti.canCloseConnections ? try CurlMulti(sockets: sockets) : nil
        }

        deinit { for id in Array(dials.keys) + openWires.keys { close(id) } }

        // MARK: The engine's calls

        /// A wire with its own multi handle takes three descriptors: the socket, and two for the handle.
        var descriptorShare: Int { max(Descriptors.share / (multi == nil ? 3 : 1), 1) }

        func connect(_ id: Int, to target: Pool.Target) {
            let dial = Dial(id: id, target: target, settings: settings)
            dials[id] = dial
            addWire(to: dial)
        }

        func progress(of id: Int) -> DialProgress? { dials[id]?.progress }

        func close(_ id: Int) {
            results.removeAll { $0.id == id }
            if let dial = dials[id] { end(dial, winner: nil) }
            guard let wire = openWires.removeValue(forKey: id) else { return }
            sockets.open[wire.socket] = nil
            sockets.poller.watch(wire.socket, reading: false, writing: false)
            wire.multi.remove(wire.easy)
        }

        // MARK: Events

        /// How long until `report` has work that no socket announces; nil if never.
        var timeout: Duration? {
            guard results.isEmpty else { return .zero }
            let due: Dial.Instant? = dials.values.map { min($0.nextWireAt ?? deadline(of: $0), deadline(of: $0)) }.min()
            return earlier(due.map { $0 - .now }, activeMultis.compactMap(\.timeout).min())
        }

        /// Tells the engine what the poller's last wait has found, and which wires have opened or failed.
        func report(to engine: Engine) {
            let multis = activeMultis
            while let (socket, isReadable) = sockets.poller.next() {
                if let id = sockets.open[socket] {
                    engine.noteReady(id, isReadable: isReadable)
                } else if sockets.isWatchedByLibcurl(socket) {
                    for multi in multis { multi.run(socket) }
                }
            }
            for multi in multis {
                multi.runTimers()
                takeCompleted(from: multi)
            }
            while case let stalled = connecting.values.filter({ $0.takeStall() }), !stalled.isEmpty {
                for multi in multi.map({ [$0] }) ?? stalled.map(\.multi) {
                    multi.runAll()
                    takeCompleted(from: multi)
                }
            }
            if !dials.isEmpty { checkDials() }
            for (id, origin, result) in results { engine.noteDialed(id, at: origin, result: result) }
            results.removeAll()
        }

        private var activeMultis: [CurlMulti] {
            connecting.isEmpty ? [] : multi.map { [$0] } ?? connecting.values.map(\.multi)
        }

        // MARK: Dials

        /// Whether a wire that is connecting may try this address.
        func claim(_ address: IPAddress, for wire: CurlWire) -> Bool {
            dials[wire.id]?.claim(address, failedAt: failedAddresses.time(of: address)) ?? false
        }

        /// The addresses that a wire, and the others in its race, have tried.
        func addressesTried(with wire: CurlWire) -> Set<IPAddress> { dials[wire.id]?.tried ?? [] }

        private func deadline(of dial: Dial) -> Dial.Instant {
            dial.startedAt + settings.rules.connectTimeout + Self.extraTime
        }

        private func checkDials() {
            let now = Dial.Instant.now
            for dial in Array(dials.values) {
                if deadline(of: dial) <= now, let progress = progress(of: dial.id) {
                    finish(dial, with: .failed(progress.timeoutError(after: settings.rules.connectTimeout)))
                } else if let due = dial.nextWireAt, due <= now {
                    addWire(to: dial)
                }
            }
        }

        private func addWire(to dial: Dial) {
            dial.nextWireAt = nil
            do {
                let wire = try CurlWire(
                    for: dial, multi: multi ?? CurlMulti(sockets: sockets), share: availableShare(), connector: self)
                try wire.multi.add(wire.easy)
                connecting[wire.easy] = wire
                dial.wires.append(wire)
            } catch {
                if dial.wires.isEmpty { finish(dial, with: .failed(error as? ServiceError ?? .libcurlOutOfMemory)) }
            }
        }

        private func takeCompleted(from multi: CurlMulti) {
            while let (easy, code) = multi.nextCompleted() {
                if let wire = connecting[easy], let dial = dials[wire.id] { complete(wire, of: dial, code: code) }
            }
        }

        private func complete(_ wire: CurlWire, of dial: Dial, code: Int32) {
            guard code != 0 else { return open(wire, of: dial) }
            let error = wire.dialError(for: code)
            let failure: DialResult = wire.ranOutOfDescriptors(code) ? .outOfDescriptors : .failed(error)
            let hasTried = wire.lastAddress != nil
            // To wait for another address would hide a certificate that is not trusted.
            if hasTried, error.kind != .connection { return finish(dial, with: failure) }
            if hasTried { dial.failure = failure }
            dial.wires.removeAll { $0 === wire }
            discard(wire)
            // libcurl goes on to the next address only if TCP fails, and not if the handshake is cut.
            let wasCut = hasTried && code != M_CURLE_COULDNT_CONNECT
            if wasCut || dial.allowSkippedAddress() { return addWire(to: dial) }
            if dial.wires.isEmpty { finish(dial, with: dial.failure ?? failure) }
        }

        private func open(_ wire: CurlWire, of dial: Dial) {
            // Until its first byte, libcurl may prune a connection as stale while it opens another.
            guard wire.didConnect() else {
                prunedInARow += 1
                let error = ServiceError(.connection, "libcurl closed one connection after another before it was used")
                let limit = max(Self.prunedLimit, dials.count + openWires.count)
                return finish(dial, with: prunedInARow <= limit ? .closedBeforeUse : .failed(error))
            }
            prunedInARow = 0
            if let refusal = wire.protocolRefusal { return finish(dial, with: .failed(refusal)) }
            connecting[wire.easy] = nil
            openWires[wire.id] = wire
            sockets.open[wire.socket] = wire.id
            finish(dial, with: .opened(wire), winner: wire)
        }

        private func finish(_ dial: Dial, with result: DialResult, winner: CurlWire? = nil) {
            end(dial, winner: winner)
            results.append((dial.id, dial.target.origin, result))
        }

        private func end(_ dial: Dial, winner: CurlWire?) {
            dials[dial.id] = nil
            failedAddresses.note(dial, winner: winner?.lastAddress)
            for wire in dial.wires where wire !== winner { discard(wire) }
        }

        private func discard(_ wire: CurlWire) {
            connecting[wire.easy] = nil
            wire.multi.remove(wire.easy)
        }

        // MARK: What wires have in common

        /// Nil if libcurl has not said where its authorities are, so that it uses its own defaults.
        func trustStore(forProxy: Bool) throws -> TrustStore? {
            let trust = forProxy ? settings.systemTrust : settings.trust
            guard trust.isKnown else { return nil }
            if stores[trust] == nil { stores[trust] = try TrustStore(trust) }
            return stores[trust]
        }

        private func availableShare() throws -> CurlShare {
            if let share = shares.first(where: \.hasRoom) { return share }
            let share = try CurlShare()
            shares.append(share)
            return share
        }
    }
#endif
