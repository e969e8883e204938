#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// Takes each transfer from its start to its end, in turns of which none is long. It lives on the event thread.
    final class CurlEngine {
        /// How long one turn decodes compressed bodies before it looks at the sockets again.
        private static let decodingSlice: Duration = .milliseconds(5)
        private static let spareLimit: Int = 128

        let tunnels: CurlTunnels
        private let settings: CurlSettings
        private let clock = AttentiveClock()
        private let scheduler: CurlScheduler
        private var spare: [CurlHandle] = []
        private let multi: CurlMulti
        private let reviews = WaitingLine<CurlAttempt>()
        private let decoding = WaitingLine<CurlTransfer>()
        private var transferCount: Int = 0
        private var reruns = Reruns()
        private var uploads = UploadWatch()

        init(settings: CurlSettings, bell: Int32) throws {
            self.settings = settings
            multi = try CurlMulti(bell: bell)
            tunnels = CurlTunnels(settings: settings, multi: multi)
            scheduler = CurlScheduler(settings: settings, clock: clock)
        }

        deinit { while reviews.popFirst() != nil {} }

        var isIdle: Bool { transferCount == 0 && tunnels.isEmpty }

        private var pool: ConnectionPool { scheduler.pool }

        // MARK: Commands

        func start(_ transfer: CurlTransfer) {
            transferCount += 1
            scheduler.add(transfer)
            launchScheduled()
        }

        /// Lets a paused body flow again. libcurl may call back before this returns.
        func resume(_ transfer: CurlTransfer) {
            guard let handle = transfer.handle, let attempt = handle.attempt, attempt.isPaused else { return }
            attempt.isPaused = false
            multi.watcher.wake(attempt.connection)
            unpause(handle, attempt)
        }

        /// Lets a paused upload flow again.
        func feed(_ transfer: CurlTransfer) {
            guard let handle = transfer.handle, let attempt = handle.attempt, attempt.isStarved else { return }
            unpause(handle, attempt)
        }

        /// An upload that still has nothing to send pauses again at its next callback.
        private func unpause(_ handle: CurlHandle, _ attempt: CurlAttempt) {
            attempt.isStarved = false
            if !attempt.isPaused { scheduler.silence.watch(attempt.transfer, now: clock.now) }
            let code: Int32 = martlet_curl_easy_pause(
                handle.easy, attempt.isPaused ? M_CURLPAUSE_RECV : M_CURLPAUSE_CONT)
            // That is libcurl's word for a transfer which has just ended, and which `collect` will come to.
            guard code != M_CURLE_BAD_FUNCTION_ARGUMENT else { return }
            if let error = handle.error(for: code) { return finish(attempt.transfer, error) }
            noteActivity(on: attempt.connection)
        }

        /// The end of a pause is the only way to make one of a connection's transfers read.
        private func forceRead(_ transfer: CurlTransfer) {
            guard let handle = transfer.handle, handle.attempt?.isPaused == false else { return }
            _ = martlet_curl_easy_pause(handle.easy, M_CURLPAUSE_RECV)
            _ = martlet_curl_easy_pause(handle.easy, M_CURLPAUSE_CONT)
            multi.runTimers()
        }

        func cancel(_ transfer: CurlTransfer) {
            // Requests that all give up before their idle timeout would otherwise keep a dead connection for ever.
            if let connection = transfer.handle?.attempt?.connection, let since = connection.unansweredSince {
                let hasTimedOut: Bool = transfer.request.deadline.map { $0 <= .now } ?? false
                if hasTimedOut || clock.now - since >= transfer.request.idleTimeout { distrust(connection) }
            }
            finish(transfer, ServiceError.cancelled)
        }

        // MARK: Turns

        /// Does what is possible without waiting.
        func takeTurn() {
            tunnels.serveDue()
            while let event = multi.watcher.nextEvent() {
                if tunnels.take(event) { continue }
                switch event {
                case .ready(let socket, let connection, let isReadable):
                    if isReadable, connection?.hasAnswered == false { connection?.noteReadable(now: clock.now) }
                    if isReadable, CurlLibrary.sleepsOnPausedUploads { connection?.streamedUploads.forEach(feed) }
                    multi.run(socket)
                    guard let connection else { continue }
                    noteActivity(on: connection)
                    watchUploads(on: connection)
                case .hungUp(let connection):
                    if connection.users == 0 { pool.close(idle: connection) }
                    watchUploads(on: connection)
                }
            }
            collect()
            let now: Duration = clock.now
            pool.expire(now: now)
            sweep(now: now)
            while let socket = reruns.nextSocket() { multi.run(socket) }
            launchScheduled()
            if multi.timeout == .zero { multi.runTimers() }
            collect()
            decode()
            for transfer in scheduler.silence.silentTransfers(now: now) { timeOut(transfer) }
            launchScheduled()
        }

        /// Waits for the sockets, the bell, or the next thing that is due.
        func wait(mayBlock: Bool) {
            let hasWork: Bool = !mayBlock || reruns.isDueNow || !decoding.isEmpty || !reviews.isEmpty
            let due: Duration? = earlier(earlier(scheduler.silence.nextCheck, pool.nextExpiry), reruns.nextSweep)
            let limit: Duration? =
                hasWork ? .zero : earlier(due.map { $0 - clock.now }, earlier(multi.timeout, tunnels.timeout))
            clock.listen { multi.watcher.wait(atMost: limit) }
        }

        /// Acts on what libcurl's callbacks saw, and on the attempts that it has ended.
        private func collect() {
            while let attempt = reviews.popFirst() { review(attempt) }
            while let (handle, code) = multi.nextEnded() { conclude(handle, code: code) }
            guard let (transfers, error) = multi.takeFailure() else { return }
            for transfer in transfers { finish(transfer, error) }
        }

        private func review(_ attempt: CurlAttempt) {
            let transfer: CurlTransfer = attempt.transfer
            let connection: CurlConnection = attempt.connection
            attempt.needsReview = false
            pool.review(connection)
            scheduler.noteChange(at: transfer.origin)
            if attempt.rejection != nil, connection.users > 0 { reruns.request(for: connection) }
            guard transfer.handle?.attempt === attempt else { return }
            if let rejection = attempt.rejection { return finish(transfer, rejection) }
            if connection.kind == .http2 { scheduler.widen(transfer.origin) }
            noteActivity(on: connection)
            if transfer.receiver.isOpenStream { noteOpenEnded(transfer) }
            if transfer.receiver.needsDecoding { queueDecoding(transfer) }
            if attempt.mayBeStuck || attempt.mayHaveEndedUnnoticed || attempt.isStarved { watchUpload(attempt) }
            if transfer.sendsStream { reviewUpload(attempt) }
            if attempt.isPaused {
                scheduler.silence.forget(transfer)
                if connection.users > 1 { reruns.request(for: connection) }
            }
        }

        /// A transfer that may last for days must not hold up the host's others, one of which it may be waiting for.
        private func noteOpenEnded(_ transfer: CurlTransfer) {
            if let connection = transfer.handle?.attempt?.connection { pool.noteOpenStream(on: connection) }
            if !settings.countsOpenStreams { scheduler.stopCounting(transfer) }
        }

        /// Until the response begins, a pause in the request's stream is our silence and not the server's.
        private func reviewUpload(_ attempt: CurlAttempt) {
            if attempt.takeRefusalOfPausedUpload() { return feed(attempt.transfer) }
            if attempt.isStarved, !attempt.transfer.receiver.hasHead {
                scheduler.silence.forget(attempt.transfer)
            } else {
                scheduler.silence.watch(attempt.transfer, now: clock.now)
            }
        }

        private func queueDecoding(_ transfer: CurlTransfer) {
            transfer.place?.leave()
            transfer.place = decoding.append(transfer)
        }

        /// Gives each compressed body a step in turn, until none is left or the slice is over.
        private func decode() {
            guard !decoding.isEmpty else { return }
            let end: ContinuousClock.Instant = .now + Self.decodingSlice
            while .now < end, let transfer = decoding.popFirst() {
                do {
                    try transfer.receiver.decodeSome()
                } catch {
                    finish(transfer, error)
                    continue
                }
                if transfer.receiver.needsDecoding {
                    queueDecoding(transfer)
                } else if transfer.handle == nil {
                    finish(transfer, nil)
                } else {
                    resume(transfer)
                }
            }
        }

        private func noteActivity(on connection: CurlConnection) { reruns.noteActivity(on: connection, clock: clock) }

        private func watchUpload(_ attempt: CurlAttempt) {
            uploads.watch(attempt)
            reruns.scheduleSweep(clock: clock)
        }

        private func watchUploads(on connection: CurlConnection) {
            for transfer in connection.streamedUploads {
                if let attempt = transfer.handle?.attempt, attempt.isStarved { watchUpload(attempt) }
            }
        }

        private func sweep(now: Duration) {
            guard let swept = reruns.sweep(now: now) else { return }
            for connection in swept where !connection.hasAnswered {
                // Transfers may be waiting for it to settle.
                scheduler.noteChange(at: connection.origin)
                if now < connection.settlesAt { noteActivity(on: connection) }
            }
            guard !uploads.isEmpty else { return }
            for (transfer, finding) in uploads.findings(now: now, sockets: multi.watcher) {
                switch finding {
                case .answered: complete(transfer, reusingHandle: false)
                case .perhapsAnswered: forceRead(transfer)
                case .lost:
                    finish(transfer, ServiceError(.connection, "The server closed the connection during the upload"))
                case .waitingForItsStream: noteOpenEnded(transfer)
                }
            }
            if !uploads.isEmpty { reruns.scheduleSweep(clock: clock) }
        }

        // MARK: Attempts

        private func launchScheduled() {
            while let (transfer, placement) = scheduler.next() {
                do { try launch(transfer, on: placement.get()) } catch { finish(transfer, error) }
            }
        }

        private func launch(_ transfer: CurlTransfer, on connection: CurlConnection) throws {
            do {
                guard !transfer.isFinished else { throw ServiceError.cancelled }
                try transfer.request.checkCredential()
                let handle: CurlHandle =
                    try spare.popLast() ?? CurlHandle(settings: settings, watcher: multi.watcher, reviews: reviews)
                try handle.load(CurlAttempt(transfer, on: connection, clock: clock))
                try multi.add(handle)
                transfer.handle = handle
                if transfer.sendsStream { connection.streamedUploads.append(transfer) }
                if connection.pausedUsers > 0 { multi.watcher.wake(connection) }
                noteActivity(on: connection)
            } catch {
                pool.release(connection, from: transfer, now: clock.now)
                throw error
            }
        }

        private func conclude(_ handle: CurlHandle, code: Int32) {
            guard let attempt = handle.attempt else { return tunnels.conclude(handle, code: code) }
            guard !attempt.transfer.isFinished else { return }
            let transfer: CurlTransfer = attempt.transfer
            if let rejection = attempt.rejection { return finish(transfer, rejection) }
            guard let error = handle.error(for: code) else { return complete(transfer, reusingHandle: true) }
            if attempt.failure == nil, attempt.bodies.excuses(code, errorText: handle.errorText) {
                return complete(transfer, reusingHandle: false)
            }
            // The others on the connection must learn whether it is gone.
            if attempt.connection.users > 1, attempt.mayHaveBroken(code) {
                for socket in attempt.connection.sockets { multi.run(socket, forcingRead: true) }
            }
            guard let setback = attempt.setback(code) else {
                if !attempt.connection.isEstablished { pool.noteFailedHandshake(with: transfer.origin) }
                return finish(transfer, code == M_CURLE_SSL_CACERT_BADFILE ? settings.trust.problem ?? error : error)
            }
            detach(transfer, reusingHandle: false)
            if let error = attempt.recover(from: setback, pool: pool, now: clock.now) { return finish(transfer, error) }
            scheduler.schedule(transfer)
        }

        /// Ends a transfer whose whole response has arrived, or leaves that until it is decoded.
        private func complete(_ transfer: CurlTransfer, reusingHandle: Bool) {
            transfer.metrics = transfer.handle?.metrics
            detach(transfer, reusingHandle: reusingHandle)
            if transfer.receiver.needsDecoding { queueDecoding(transfer) } else { finish(transfer, nil) }
        }

        private func timeOut(_ transfer: CurlTransfer) {
            if let connection = transfer.handle?.attempt?.connection {
                if connection.isEstablished {
                    distrust(connection)
                } else {
                    pool.noteFailedHandshake(with: transfer.origin)
                }
            }
            finish(transfer, ServiceError.silence(transfer.request.idleTimeout))
        }

        /// What silenced one connection, such as a router that has forgotten it, may have done the same to the others.
        private func distrust(_ connection: CurlConnection) {
            if !connection.isRetired { pool.retireAll(of: connection.origin) }
        }

        /// Ends a transfer, wherever it is, unless it has ended.
        private func finish(_ transfer: CurlTransfer, _ error: (any Error)?) {
            guard !transfer.isFinished else { return }
            transfer.isFinished = true
            transferCount -= 1
            transfer.place.taken()?.leave()
            detach(transfer, reusingHandle: false)
            transfer.receiver.finish(error, metrics: transfer.metrics)
            scheduler.stopCounting(transfer)
        }

        /// Takes a transfer off its handle and its connection, if it has them.
        private func detach(_ transfer: CurlTransfer, reusingHandle: Bool) {
            scheduler.silence.forget(transfer)
            guard let handle = transfer.handle.taken(), let attempt = handle.attempt else { return }
            let connection: CurlConnection = attempt.connection
            if transfer.sendsStream {
                attempt.stopUpload()
                connection.streamedUploads.removeAll { $0 === transfer }
            }
            let isAbandoned: Bool = transfer.isFinished && attempt.wasSent && connection.kind == .http2
            let isWasteful: Bool = isAbandoned && !connection.tolerates(waste: attempt.bodies.bytesOnTheirWay)
            // The next request would have to read past all that is left in the socket.
            if isWasteful || attempt.isPaused && connection.users == 1 { pool.retire(connection) }
            if isWasteful, CurlLibrary.punishesLateFrames, transfer.receiver.hasHead, !attempt.bodies.isUploading {
                attempt.rejection = ServiceError.cancelled
                connection.parked.append(handle)
            } else {
                remove(handle, reusing: reusingHandle)
            }
            attempt.isPaused = false
            pool.release(connection, from: transfer, now: clock.now)
            scheduler.noteChange(at: transfer.origin)
            guard connection.users == 0 else { return reruns.request(for: connection) }
            reruns.forget(connection)
            while let handle = connection.parked.popLast() { remove(handle, reusing: false) }
        }

        private func remove(_ handle: CurlHandle, reusing: Bool) {
            multi.remove(handle)
            if reusing, handle.isReusable, spare.count < Self.spareLimit { spare.append(handle) }
            handle.unload()
        }
    }
#endif
