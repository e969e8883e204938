#if os(Linux)
    /// Finds the transfers whose idle timeout has passed. Times are an `AttentiveClock`'s.
    struct SilenceWatch {
        private var watched: [ObjectIdentifier: CurlTransfer] = [:]
        private var earliest: Duration?

        /// No transfer can have been silent for too long before this.
        var nextCheck: Duration? { watched.isEmpty ? nil : earliest }

        /// Starts a transfer's idle timeout, unless it is running.
        mutating func watch(_ transfer: CurlTransfer, now: Duration) {
            guard watched.updateValue(transfer, forKey: ObjectIdentifier(transfer)) == nil else { return }
            transfer.lastActivity = now
            check(by: now + transfer.request.idleTimeout)
        }

        mutating func forget(_ transfer: CurlTransfer) { watched[ObjectIdentifier(transfer)] = nil }

        mutating func silentTransfers(now: Duration) -> [CurlTransfer] {
            guard let due = earliest, due <= now else { return [] }
            earliest = nil
            var silent: [CurlTransfer] = []
            for transfer in watched.values {
                let due: Duration = transfer.lastActivity + transfer.request.idleTimeout
                if due > now { check(by: due) } else { silent.append(transfer) }
            }
            return silent
        }

        private mutating func check(by due: Duration) { earliest = min(earliest ?? due, due) }
    }
#endif
