#if os(Linux)
    /// Holds each transfer until its host's limit admits it and the pool has a connection for it.
    final class CurlScheduler {
        let pool: ConnectionPool
        /// A transfer that waits for a handshake is connecting, so its idle timeout runs, as does a started one's.
        var silence = SilenceWatch()

        private let clock: AttentiveClock
        private var gate: HostGate<CurlTransfer>
        /// Admitted transfers that wait for something to change at their origin.
        private var waiting: [String: WaitingLine<CurlTransfer>] = [:]
        /// Admitted transfers, of any origin, that wait for a descriptor.
        private let starved = WaitingLine<CurlTransfer>()
        private var changedOrigins: Set<String> = []
        /// Transfers that have their connection, or the error of getting one, and are ready for libcurl.
        private let placed = WaitingLine<(CurlTransfer, Result<CurlConnection, any Error>)>()

        init(settings: CurlSettings, clock: AttentiveClock) {
            self.clock = clock
            pool = ConnectionPool(settings: settings)
            gate = HostGate(limit: settings.connections)
        }

        func add(_ transfer: CurlTransfer) {
            transfer.place = gate.enter(transfer, for: transfer.origin)
            if transfer.place == nil { return schedule(transfer) }
            transfer.request.waitNote?.begin(ConnectionLimit.curlSetting)
        }

        /// Finds a connection for a transfer that has been admitted, or makes it wait for one.
        func schedule(_ transfer: CurlTransfer) {
            transfer.isCounted = true
            if !place(transfer) { transfer.place = starved.append(transfer) }
        }

        /// Frees a transfer's place in its host's limit.
        func stopCounting(_ transfer: CurlTransfer) {
            if transfer.isCounted { gate.release(transfer.origin) }
            transfer.isCounted = false
            noteChange(at: transfer.origin)
        }

        func noteChange(at origin: String) { changedOrigins.insert(origin) }

        /// The next transfer that can start.
        func next() -> (transfer: CurlTransfer, connection: Result<CurlConnection, any Error>)? {
            if let ready = placed.popFirst() { return ready }
            while let transfer = starved.first {
                let place: WaitingLine<CurlTransfer>.Place? = transfer.place
                guard self.place(transfer) else { break }
                place?.leave()
            }
            while let origin = changedOrigins.popFirst() {
                let line: WaitingLine<CurlTransfer>? = waiting.removeValue(forKey: origin)
                while let transfer = line?.popFirst() { schedule(transfer) }
                while let transfer = gate.admit(to: origin) { schedule(transfer) }
                pool.tidy(origin)
            }
            return placed.popFirst()
        }

        /// Returns false if the transfer must wait for a descriptor.
        private func place(_ transfer: CurlTransfer) -> Bool {
            let note: WaitNote? = transfer.request.waitNote
            let now: Duration = clock.now
            do {
                switch try pool.place(transfer, now: now) {
                case .connection(let connection):
                    note?.end()
                    silence.watch(transfer, now: now)
                    if connection.kind == .http2 { widen(transfer.origin) }
                    placed.append((transfer, .success(connection)))
                case .afterHandshake:
                    note?.end()
                    silence.watch(transfer, now: now)
                    wait(transfer)
                case .hostIsFull:
                    note?.begin(ConnectionLimit.curlSetting)
                    silence.forget(transfer)
                    wait(transfer)
                case .outOfDescriptors:
                    note?.begin(.descriptor)
                    silence.forget(transfer)
                    return false
                }
            } catch {
                placed.append((transfer, .failure(error)))
            }
            return true
        }

        /// One HTTP/2 connection carries more requests than the limit has connections.
        func widen(_ origin: String) { gate.widen(origin, to: ConnectionLimit.streams) }

        private func wait(_ transfer: CurlTransfer) {
            let line: WaitingLine<CurlTransfer> = waiting[transfer.origin] ?? WaitingLine()
            waiting[transfer.origin] = line
            transfer.place = line.append(transfer)
        }
    }
#endif
