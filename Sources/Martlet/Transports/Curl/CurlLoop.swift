#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// The event thread. It alone calls libcurl; other threads post commands.
    final class CurlLoop: Sendable {
        enum Command {
            case start(CurlTransfer)
            case resume(CurlTransfer)
            /// The stream that a request sends has more.
            case feed(CurlTransfer)
            case cancel(CurlTransfer)
            case connect(CurlTunnel)
            /// A WebSocket has more to write, can read again, or is over.
            case serve(CurlTunnel)
            case abandon(CurlTunnel, ServiceError)
            /// Ends the thread once no transfer or WebSocket is left.
            case close
        }

        private struct Inbox {
            var commands: [Command] = []
            var isAsleep: Bool = false
        }

        private let inbox = Locked(Inbox())
        /// Our own descriptor, unlike `curl_multi_wakeup`, stays valid for a command that races the thread's end.
        private let bell: Int32

        init(settings: CurlSettings) throws {
            let bell: Int32 = martlet_make_eventfd()
            guard bell >= 0 else { throw ServiceError.cannotStart(errno) }
            self.bell = bell
            // Made here so that a failure can be thrown, and from then on used by the new thread alone.
            let engine = Locked<CurlEngine?>(try CurlEngine(settings: settings, bell: bell))
            let thread = Thread { if let engine = engine.withLock({ $0.taken() }) { self.run(engine) } }
            thread.name = "martlet.curl"
            thread.start()
        }

        deinit { close(bell) }

        func post(_ command: Command) {
            let mustWake: Bool = inbox.withLock { inbox in
                inbox.commands.append(command)
                defer { inbox.isAsleep = false }
                return inbox.isAsleep
            }
            var one: UInt64 = 1
            if mustWake { _ = write(bell, &one, 8) }
        }

        private func run(_ engine: CurlEngine) {
            // With CURLOPT_NOSIGNAL, a TLS library's write to a closed socket could raise SIGPIPE.
            var signals = sigset_t()
            sigaddset(&signals, SIGPIPE)
            pthread_sigmask(SIG_BLOCK, &signals, nil)

            var commands: [Command] = []
            var isClosed: Bool = false
            while true {
                inbox.withLock { inbox in
                    swap(&inbox.commands, &commands)
                    inbox.isAsleep = false
                }
                for command in commands {
                    switch command {
                    case .start(let transfer): engine.start(transfer)
                    case .resume(let transfer): engine.resume(transfer)
                    case .feed(let transfer): engine.feed(transfer)
                    case .cancel(let transfer): engine.cancel(transfer)
                    case .connect(let tunnel): engine.tunnels.start(tunnel)
                    case .serve(let tunnel): engine.tunnels.serve(tunnel)
                    case .abandon(let tunnel, let error): engine.tunnels.abandon(tunnel, error)
                    case .close: isClosed = true
                    }
                }
                commands.removeAll(keepingCapacity: commands.count < 1024)
                engine.takeTurn()
                if isClosed, engine.isIdle { return }
                let maySleep: Bool = inbox.withLock { inbox in
                    inbox.isAsleep = inbox.commands.isEmpty
                    return inbox.isAsleep
                }
                engine.wait(mayBlock: maySleep)
            }
        }
    }
#endif
