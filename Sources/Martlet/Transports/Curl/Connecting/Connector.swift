#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Has libcurl open wires, through its multi handle's socket interface, and watches them once they are open.
    final class Connector: Dialer {
        let settings: CurlSettings
        let poller: Poller
        private let multi: UnsafeMutableRawPointer

        private var wires: [Int: CurlWire] = [:]
        private var connecting: [UnsafeMutableRawPointer: CurlWire] = [:]
        /// The numbers of the open wires, by socket.
        private var open: [Int32: Int] = [:]
        /// What libcurl waits for on each of its own sockets: a `CURL_POLL_` value.
        private var wanted: [Int32: Int32] = [:]
        /// Wires that failed before libcurl had them.
        private var stillborn: [(id: Int, origin: String, error: ServiceError)] = []
        private var shares: [CurlShare] = []
        private var stores: [CurlTrust: Authorities] = [:]

        init(settings: CurlSettings, bell: Int32) throws {
            self.settings = settings
            poller = try Poller(bell: bell)
            multi = try Self.makeMulti()
            // Slow lookups of one name must not take every thread, nor be waited for once they are given up.
            _ = martlet_multi_set_long(multi, M_CURLMOPT_RESOLVE_THREADS_MAX, ConnectionLimit.greatest)
            _ = martlet_multi_set_long(multi, M_CURLMOPT_QUICK_EXIT, 1)
            _ = martlet_multi_set_socket_callback(
                multi,
                { _, socket, what, context, _ in
                    context?.unretained(Connector.self).watch(socket, for: what)
                    return 0
                }, Unmanaged.passUnretained(self).toOpaque())
        }

        /// Closes every wire. libcurl calls back meanwhile, so this cannot wait for `deinit`.
        func shutDown() {
            for id in Array(wires.keys) { close(id) }
            _ = martlet_curl_multi_cleanup(multi)
        }

        // MARK: The engine's calls

        func connect(_ id: Int, to target: Pool.Target, timeout: Duration) {
            do {
                let wire = try CurlWire(
                    id: id, target: target, timeout: timeout, share: shareWithRoom(), connector: self)
                guard martlet_curl_multi_add_handle(multi, wire.easy) == 0 else {
                    throw ServiceError.libcurlOutOfMemory
                }
                wires[id] = wire
                connecting[wire.easy] = wire
            } catch {
                stillborn.append((id, target.origin, error as? ServiceError ?? .libcurlOutOfMemory))
            }
        }

        func close(_ id: Int) {
            stillborn.removeAll { $0.id == id }
            guard let wire = wires.removeValue(forKey: id) else { return }
            connecting[wire.easy] = nil
            if open.removeValue(forKey: wire.socket) != nil { wire.watch(reading: false, writing: false) }
            _ = martlet_curl_multi_remove_handle(multi, wire.easy)
        }

        // MARK: Turns

        /// How long until `report` has work that no socket announces; nil if never.
        var timeout: Duration? {
            guard stillborn.isEmpty else { return .zero }
            guard !connecting.isEmpty else { return nil }
            var milliseconds: Int = -1
            _ = martlet_curl_multi_timeout(multi, &milliseconds)
            return milliseconds < 0 ? nil : .milliseconds(milliseconds)
        }

        /// Tells the engine what the poller's last wait has found, and which wires have opened or failed.
        func report(to engine: Engine) {
            while let (socket, isReadable) = poller.next() {
                if let id = open[socket] {
                    engine.noteReady(id, isReadable: isReadable)
                } else if wanted[socket] != nil {
                    run(socket)
                }
            }
            while let (id, origin, error) = stillborn.popLast() {
                engine.noteDialed(id, at: origin, result: .failed(error))
            }
            guard !connecting.isEmpty else { return }
            if timeout == .zero { run(M_CURL_SOCKET_TIMEOUT) }
            var left: Int32 = 0
            while let message = martlet_curl_multi_info_read(multi, &left)?.pointee {
                guard message.msg == M_CURLMSG_DONE, let wire = connecting.removeValue(forKey: message.easy_handle)
                else {
                    continue
                }
                engine.noteDialed(wire.id, at: wire.target.origin, result: result(of: wire, code: message.data.result))
            }
        }

        private func run(_ socket: Int32) {
            var running: Int32 = 0
            _ = martlet_curl_multi_socket_action(multi, socket, 0, &running)
        }

        private func result(of wire: CurlWire, code: Int32) -> DialResult {
            guard code == 0 else {
                if wire.ranOutOfDescriptors(code) { return .outOfDescriptors }
                let problem: ServiceError? = code == M_CURLE_SSL_CACERT_BADFILE ? settings.trust.problem : nil
                return .failed(problem ?? wire.setupError ?? wire.error(for: code))
            }
            // Until its first byte, libcurl may prune a connection as stale while it opens another.
            guard wire.didConnect() else { return .vanished }
            open[wire.socket] = wire.id
            return .opened(wire)
        }

        // MARK: The wires' calls

        /// Nil where the authorities are left to libcurl.
        func authorities(forProxy: Bool) throws -> Authorities? {
            let trust: CurlTrust = forProxy ? settings.systemTrust : settings.trust
            guard let file = trust.file else { return nil }
            if stores[trust] == nil { stores[trust] = try Authorities(file: file, folders: trust.folders) }
            return stores[trust]
        }

        /// libcurl may close a socket that failed to connect without telling, and take the next one for the same.
        func noteNew(_ socket: Int32) { if let what = wanted[socket] { watch(socket, for: what) } }

        private func watch(_ socket: Int32, for what: Int32) {
            guard open[socket] == nil else { return }
            let (reading, writing) = (what & M_CURL_POLL_IN != 0, what & M_CURL_POLL_OUT != 0)
            wanted[socket] = reading || writing ? what : nil
            poller.watch(socket, reading: reading, writing: writing)
        }

        private func shareWithRoom() throws -> CurlShare {
            if let share = shares.first(where: \.hasRoom) { return share }
            let share = try CurlShare()
            shares.append(share)
            return share
        }

        /// Before 8.9 a multi handle opens a pair of descriptors that child processes would inherit. It does not say
        /// which, but a new descriptor always takes the lowest free number.
        private static func makeMulti() throws -> UnsafeMutableRawPointer {
            let version: [Int] = String(cString: martlet_curl_version()).split { !$0.isNumber }.compactMap { Int($0) }
            let pair: [Int32] = version.lexicographicallyPrecedes([8, 9]) ? Descriptors.lowestFree(2) : []
            guard let multi = martlet_curl_multi_init() else { throw ServiceError.cannotStart(errno) }
            for descriptor in pair { _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC) }
            return multi
        }
    }

    extension UnsafeMutableRawPointer {
        /// The object that a C callback was given as its context.
        func unretained<Object: AnyObject>(_ type: Object.Type) -> Object {
            Unmanaged<Object>.fromOpaque(self).takeUnretainedValue()
        }
    }
#endif
