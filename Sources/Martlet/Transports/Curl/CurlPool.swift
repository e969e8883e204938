#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// A libcurl multi handle, with its connections, its easy handles and the transfers that wait for them.
    final class CurlPool {
        private let multi: UnsafeMutableRawPointer
        private let settings: CurlSettings
        private var gate: HostGate<CurlTransfer>
        private var active: [UnsafeMutableRawPointer: CurlHandle] = [:]
        private var spare: [CurlHandle] = []
        /// No transfer can have been silent for too long before this.
        private var nextSilenceCheck: ContinuousClock.Instant?

        init(settings: CurlSettings) throws {
            guard let multi = martlet_curl_multi_init() else { throw ServiceError(.connection, "libcurl cannot start") }
            self.multi = multi
            self.settings = settings
            gate = HostGate(limit: settings.connections)
            // libcurl counts a proxy as the host, and would queue out of sight what the gate has admitted.
            _ = martlet_multi_set_long(
                multi, M_CURLMOPT_MAX_HOST_CONNECTIONS, settings.mayUseProxy ? 0 : settings.connections)
            _ = martlet_multi_set_long(multi, M_CURLMOPT_MAXCONNECTS, max(settings.connections, 256))
        }

        deinit {
            spare = []
            _ = martlet_curl_multi_cleanup(multi)
        }

        var isIdle: Bool { active.isEmpty }

        func start(_ transfer: CurlTransfer) {
            transfer.place = gate.enter(transfer, for: transfer.origin)
            guard transfer.place == nil else {
                transfer.request.fields.waitNote?.begin(ConnectionLimit.curlSetting)
                return
            }
            do {
                try launch(transfer)
            } catch {
                gate.release(transfer.origin)
                finish(transfer, error)
            }
        }

        /// Lets a paused stream flow again. libcurl may call back before this returns.
        func resume(_ transfer: CurlTransfer) {
            guard let handle = transfer.handle, handle.isPaused else { return }
            (handle.isPaused, handle.lastActivity) = (false, .now)
            checkSilence(by: handle.lastActivity + transfer.request.idleTimeout)
            if let error = handle.error(for: martlet_curl_easy_pause(handle.easy, M_CURLPAUSE_CONT)) {
                finish(transfer, error)
            }
        }

        /// Ends a transfer, running or queued, unless it has ended.
        func finish(_ transfer: CurlTransfer, _ error: (any Error)?) {
            guard !transfer.isFinished else { return }
            transfer.isFinished = true
            transfer.place.taken()?.leave()
            guard let handle = transfer.handle.taken() else { return transfer.receiver.finish(error) }
            transfer.receiver.finish(error, metrics: handle.metrics)
            // One HTTP/2 connection carries many transfers; RFC 9113 §6.5.2 asks servers to allow at least 100.
            if handle.head.protocolName == "HTTP/2" { gate.widen(transfer.origin, to: 100) }
            _ = martlet_curl_multi_remove_handle(multi, handle.easy)
            active[handle.easy] = nil
            handle.unload()
            if spare.count < 128, error == nil, handle.isReusable { spare.append(handle) }
            gate.release(transfer.origin)
            admit(to: transfer.origin)
        }

        /// Does all the work that is possible without waiting, which includes closing connections when none is active.
        func advance() {
            var count: Int32 = 0
            let status: Int32 = martlet_curl_multi_perform(multi, &count)
            while let message = martlet_curl_multi_info_read(multi, &count)?.pointee {
                guard message.msg == M_CURLMSG_DONE, let handle = active[message.easy_handle],
                    let transfer = handle.transfer
                else { continue }
                finish(transfer, handle.error(for: message.data.result))
            }
            for transfer in status > 0 ? active.values.compactMap(\.transfer) : [] {
                finish(transfer, ServiceError(.connection, "libcurl failed with multi code \(status)"))
            }
            if let due = nextSilenceCheck, due <= .now { endSilentTransfers() }
        }

        /// Sleeps until there is work. Returns whether `descriptor` became readable.
        func wait(for descriptor: Int32) -> Bool {
            var extra: martlet_waitfd = martlet_waitfd(fd: descriptor, events: Int16(M_CURL_WAIT_POLLIN), revents: 0)
            let seconds: Int64 = 86400
            let time: (seconds: Int64, attoseconds: Int64) =
                (active.isEmpty ? nil : nextSilenceCheck.map { ($0 - .now).clamped.components }) ?? (seconds, 0)
            let milliseconds: Int64 = min(time.seconds, seconds) * 1000 + time.attoseconds / 1_000_000_000_000_000 + 1
            _ = martlet_curl_multi_wait(multi, &extra, 1, Int32(milliseconds), nil)
            return extra.revents != 0
        }

        private func admit(to origin: String) {
            while let transfer = gate.admit(to: origin) {
                do {
                    try launch(transfer)
                } catch {
                    gate.release(origin)
                    finish(transfer, error)
                }
            }
        }

        private func launch(_ transfer: CurlTransfer) throws {
            transfer.request.fields.waitNote?.end()
            let handle: CurlHandle = try spare.popLast() ?? CurlHandle(settings: settings)
            try handle.load(transfer)
            guard martlet_curl_multi_add_handle(multi, handle.easy) == 0 else {
                throw ServiceError(.connection, "libcurl could not start the transfer")
            }
            transfer.handle = handle
            active[handle.easy] = handle
            checkSilence(by: handle.lastActivity + transfer.request.idleTimeout)
        }

        private func checkSilence(by due: ContinuousClock.Instant) {
            nextSilenceCheck = min(nextSilenceCheck ?? due, due)
        }

        private func endSilentTransfers() {
            nextSilenceCheck = nil
            let now: ContinuousClock.Instant = .now
            // Judged before any is ended, since ending one gives its handle to the next in the queue.
            let deadlines: [(CurlTransfer, ContinuousClock.Instant)] = active.values.compactMap { handle in
                handle.isPaused ? nil : handle.transfer.map { ($0, handle.lastActivity + $0.request.idleTimeout) }
            }
            for (transfer, due) in deadlines {
                if due > now {
                    checkSilence(by: due)
                } else {
                    finish(transfer, ServiceError.silence(transfer.request.idleTimeout))
                }
            }
        }
    }
#endif
