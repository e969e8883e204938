#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// The event thread. It alone calls libcurl; other threads post commands.
    final class CurlLoop: Sendable {
        private struct Inbox {
            var commands: [Engine.Command] = []
            var isClosed = false
            var stopsAt: ContinuousClock.Instant?
            var isAsleep = false
        }

        let statistics = Locked(CurlTransport.Statistics())
        /// Settled once the thread has closed its last socket.
        let ended = Promise<Void>()

        private let inbox = Locked(Inbox())
        /// Our own descriptor, unlike `curl_multi_wakeup`, stays valid for a command that races the thread's end.
        private let wakeup: Int32

        init(settings: CurlSettings) throws {
            let wakeup: Int32 = martlet_make_eventfd()
            guard wakeup >= 0 else { throw ServiceError.cannotStart(errno) }
            self.wakeup = wakeup
            // Made here so that a failure can be thrown, and from then on used by the new thread alone.
            let connector = Locked<Connector?>(try Connector(settings: settings, wakeup: wakeup))
            let thread = Thread {
                if let connector = connector.withLock({ $0.taken() }) { self.run(connector) }
                self.statistics.withLock { $0 = CurlTransport.Statistics() }
                self.ended.settle(.success(()))
            }
            thread.name = "martlet.curl"
            thread.start()
        }

        deinit { Glibc.close(wakeup) }

        func post(_ command: Engine.Command) { change { $0.commands.append(command) } }

        /// Ends the thread once no transfer or WebSocket is left.
        func close() { change { $0.isClosed = true } }

        /// Ends the thread at this time at the latest, by cancelling what is left.
        func stop(at time: ContinuousClock.Instant) { change { $0.stopsAt = min($0.stopsAt ?? time, time) } }

        private func change(_ change: (inout Inbox) -> Void) {
            let mustWake = inbox.withLock { inbox in
                change(&inbox)
                defer { inbox.isAsleep = false }
                return inbox.isAsleep
            }
            var one: UInt64 = 1
            if mustWake { _ = write(wakeup, &one, 8) }
        }

        private func run(_ connector: Connector) {
            // With CURLOPT_NOSIGNAL, a TLS library's write to a closed socket could raise SIGPIPE.
            var signals = sigset_t()
            sigaddset(&signals, SIGPIPE)
            pthread_sigmask(SIG_BLOCK, &signals, nil)

            let epoch = ContinuousClock.Instant.now
            let engine = Engine(
                rules: connector.settings.rules, dialer: connector, statistics: statistics, clock: { .now - epoch },
                post: { self.post($0) })
            var commands: [Engine.Command] = []
            var hasPolledAll = true
            while true {
                let (isClosed, stopsAt) = inbox.withLock { inbox in
                    swap(&inbox.commands, &commands)
                    inbox.isAsleep = false
                    return (inbox.isClosed, inbox.stopsAt)
                }
                engine.beginTurn()
                let wokeAt = engine.now
                for command in commands { engine.perform(command) }
                commands.removeAll(keepingCapacity: commands.count < 1024)
                connector.report(to: engine)
                engine.endTurn(polledAt: hasPolledAll ? wokeAt : nil)
                let grace: Duration? = stopsAt.map { $0 - .now }
                if let grace, grace <= .zero { return engine.stop() }
                if isClosed, engine.isIdle { return }
                let maySleep = inbox.withLock { inbox in
                    inbox.isAsleep = inbox.commands.isEmpty && inbox.isClosed == isClosed && inbox.stopsAt == stopsAt
                    return inbox.isAsleep
                }
                let limit: Duration? = earlier(engine.nextDue.map { $0 - engine.now }, connector.timeout)
                hasPolledAll = connector.sockets.poller.wait(atMost: maySleep ? earlier(limit, grace) : .zero)
            }
        }
    }
#endif
