#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Opens wires through libcurl, and reports their events to the engine.
    final class Connector: Dialer {
        private static let prunedLimit = 3

        let settings: CurlSettings
        let sockets: CurlSockets
        /// The shared multi handle. Nil before libcurl 7.85, where each wire needs its own.
        private let multi: CurlMulti?

        private var wires: [Int: CurlWire] = [:]
        private var connecting: [UnsafeMutableRawPointer: CurlWire] = [:]
        /// Wires that failed before they were added to a multi handle.
        private var failedToStart: [(id: Int, origin: String, error: ServiceError)] = []
        /// How many connections in a row libcurl closed before they could be used.
        private var prunedInARow = 0
        private var shares: [CurlShare] = []
        private var stores: [CurlTrust: TrustStore] = [:]

        init(settings: CurlSettings, wakeup: Int32) throws {
            self.settings = settings
            sockets = CurlSockets(poller: try Poller(wakeup: wakeup))
            multi = CurlMulti.canCloseConnections ? try CurlMulti(sockets: sockets) : nil
        }

        deinit { for id in Array(wires.keys) { close(id) } }

        // MARK: The engine's calls

        /// A wire with its own multi handle takes three descriptors: the socket, and two for the handle.
        var descriptorShare: Int { max(Descriptors.share / (multi == nil ? 3 : 1), 1) }

        func connect(_ id: Int, to target: Pool.Target, timeout: Duration) {
            do {
                let wire = try CurlWire(
                    id: id, target: target, timeout: timeout, multi: multi ?? CurlMulti(sockets: sockets),
                    share: availableShare(), connector: self)
                try wire.multi.add(wire.easy)
                wires[id] = wire
                connecting[wire.easy] = wire
            } catch {
                failedToStart.append((id, target.origin, error as? ServiceError ?? .libcurlOutOfMemory))
            }
        }

        func close(_ id: Int) {
            failedToStart.removeAll { $0.id == id }
            guard let wire = wires.removeValue(forKey: id) else { return }
            connecting[wire.easy] = nil
            if sockets.open.removeValue(forKey: wire.socket) != nil {
                sockets.poller.watch(wire.socket, reading: false, writing: false)
            }
            wire.multi.remove(wire.easy)
        }

        // MARK: Events

        /// How long until `report` has work that no socket announces; nil if never.
        var timeout: Duration? { failedToStart.isEmpty ? activeMultis.compactMap(\.timeout).min() : .zero }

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
            while let (id, origin, error) = failedToStart.popLast() {
                engine.noteDialed(id, at: origin, result: .failed(error))
            }
            for multi in multis {
                multi.runTimers()
                while let (easy, code) = multi.nextCompleted() {
                    guard let wire = connecting.removeValue(forKey: easy) else { continue }
                    engine.noteDialed(wire.id, at: wire.target.origin, result: result(of: wire, code: code))
                }
            }
        }

        private var activeMultis: [CurlMulti] {
            connecting.isEmpty ? [] : multi.map { [$0] } ?? connecting.values.map(\.multi)
        }

        private func result(of wire: CurlWire, code: Int32) -> DialResult {
            guard code == 0 else {
                if wire.ranOutOfDescriptors(code) { return .outOfDescriptors }
                let problem: ServiceError? = code == M_CURLE_SSL_CACERT_BADFILE ? settings.trust.problem : nil
                return .failed(problem ?? wire.setupError ?? wire.error(for: code))
            }
            // Until its first byte, libcurl may prune a connection as stale while it opens another.
            guard wire.didConnect() else {
                prunedInARow += 1
                let error = ServiceError(.connection, "libcurl closed one connection after another before it was used")
                return prunedInARow <= max(Self.prunedLimit, wires.count) ? .closedBeforeUse : .failed(error)
            }
            prunedInARow = 0
            sockets.open[wire.socket] = wire.id
            return .opened(wire)
        }

        // MARK: What wires have in common

        /// Nil if there is no CA file, so that libcurl uses its own defaults.
        func trustStore(forProxy: Bool) throws -> TrustStore? {
            let trust = forProxy ? settings.systemTrust : settings.trust
            guard let file = trust.file else { return nil }
            if stores[trust] == nil { stores[trust] = try TrustStore(file: file, folders: trust.folders) }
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
