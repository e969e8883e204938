import Foundation

/// A WebSocket on Apple's own task, which does the framing.
///
/// The task may end without completing its pending calls. So callers wait for promises of ours, which its end settles.
final class SessionSocket: SocketChannel {
    private struct State {
        var ending: SocketEnding?
        var isWaitingForNetwork = false
        /// What `finish` does for each pending call, by the identity of its promise.
        var releases: [ObjectIdentifier: @Sendable () -> Void] = [:]
    }

    private let task: any SocketTask
    private let request: Request
    private let clock: AlarmClock
    private let answer = Promise<Response>()
    private let finished = Promise<Void>()
    private let state = Locked(State())

    init(_ task: any SocketTask, for request: Request, clock: AlarmClock = .system) {
        self.task = task
        self.request = request
        self.clock = clock
    }

    /// Makes the handshake, and leaves the socket with the request's `Handshake` if the server accepts.
    func open() async throws -> Response {
        let alarm = Alarm(at: clock.now + request.idleTimeout, on: clock) { [self] in
            if !state.withLock({ $0.isWaitingForNetwork }) { lose(.silence(request.idleTimeout)) }
        }
        defer { alarm.cancel() }
        task.start(reportingTo: handle)
        let response = try await answer.value { lose(.cancelled) }
        request.endWait()
        if response.statusCode == ServiceSocket.Handshake.switchingProtocols { request.handshake?.keep(self) }
        return response
    }

    var ending: SocketEnding? { state.withLock { $0.ending } }

    func receive() async throws -> ServiceSocket.Message? {
        if Task.isCancelled { throw ServiceError.cancelled }
        let message = Promise<ServiceSocket.Message?>()
        onFinish(unless: message) { [self] in
            guard case .closedByPeer = ending?.cause else { return _ = message.settle(.success(nil)) }
            // The task may still hold messages that came before the close frame.
            afterCloseWait(unless: message) { message.settle(.success(nil)) }
        }
        if !message.isSettled {
            watchForSilence(until: message)
            task.receive { [weak self] result in
                switch result {
                case .success(let received): message.settle(.success(received))
                case .failure(let error): self?.receiveDidFail(message, with: error)
                }
            }
        }
        return try await message.value { message.settle(.failure(ServiceError.cancelled)) }
    }

    func send(_ message: ServiceSocket.Message) async throws {
        if Task.isCancelled { throw ServiceError.cancelled }
        if let ending { throw ending.errorForSenders }
        let failure = Promise<(any Error)?>()
        onFinish(unless: failure) { failure.settle(.success(ServiceError.socketLost)) }
        task.send(message) { failure.settle(.success($0)) }
        if let error = try await failure.value(onCancel: { failure.settle(.failure(ServiceError.cancelled)) }) {
            throw ending?.errorForSenders ?? ServiceError.translating(error)
        }
    }

    func close(_ status: CloseStatus) {
        guard end(SocketEnding(status: status, cause: .closedLocally)) else { return }
        task.cancel(with: status)
        afterCloseWait(unless: finished, finish)
    }

    func waitUntilClosed() async { _ = try? await finished.sharedValue(orIfCancelled: ServiceError.cancelled) }

    @Sendable
    private func handle(_ event: SocketTaskEvent) {
        let head: Response? = task.response.flatMap { try? Response($0, to: request) }
        switch event {
        case .isWaitingForConnectivity:
            state.withLock { $0.isWaitingForNetwork = true }
            request.beginWait(for: Request.networkWait)
        case .didOpen(let name):
            var response = head ?? Response(url: request.url)
            response.statusCode = ServiceSocket.Handshake.switchingProtocols
            response.headers[ServiceSocket.Handshake.protocolHeader] = name
            answer.settle(.success(response))
        case .didClose(let status): noteEnd(ServiceError.socketLost, status: status)
        case .didComplete(let error):
            if let head, head.statusCode >= 200 { answer.settle(.success(head)) }
            noteEnd(error ?? ServiceError.socketLost)
            finish()
        }
    }

    /// Pings after half the idle timeout, and gives up if the pong takes the other half. It runs only while a receive
    /// is waiting, since the task reads no pong at other times.
    private func watchForSilence(until message: Promise<ServiceSocket.Message?>) {
        let latest = Locked<Alarm?>(nil)
        @Sendable func wait(for pong: Promise<Void>?) {
            let alarm = Alarm(at: clock.now + request.idleTimeout / 2, on: clock) { [self] in
                guard !message.isSettled else { return }
                guard pong?.isSettled != false else { return lose(.silence(request.idleTimeout)) }
                let next = Promise<Void>()
                wait(for: next)
                task.ping { if $0 == nil { next.settle(.success(())) } }
            }
            latest.withLock { $0 = alarm }
        }
        wait(for: nil)
        message.observe { _ in latest.current?.cancel() }
    }

    private func receiveDidFail(_ message: Promise<ServiceSocket.Message?>, with error: any Error) {
        guard ending == nil, task.closeStatus == nil, error.isPOSIX(ENOTCONN) else {
            noteEnd(error)
            return _ = message.settle(.success(nil))
        }
        // A close frame fails the receive in this way too, perhaps before the delegate has been told of it.
        onFinish(unless: message) { message.settle(.success(nil)) }
        afterCloseWait(unless: message) { [self] in
            noteEnd(error)
            finish()
        }
    }

    private func noteEnd(_ error: any Error, status: CloseStatus? = nil) {
        if error.isPOSIX(EMSGSIZE) {
            let fault = FrameError.tooLarge(request.maxMessageSize)
            if end(SocketEnding(status: fault.status, cause: .fault(fault.error))) { task.cancel(with: fault.status) }
            return finish()
        }
        if let status = status ?? task.closeStatus {
            if end(SocketEnding(status: status, cause: .closedByPeer)) { afterCloseWait(unless: finished, finish) }
            return
        }
        let failure: ServiceError = ServiceError.translating(error) as? ServiceError ?? .socketLost
        // If we had cancelled the task, the socket would already have ended. So this cancellation came from the
        // challenge handler.
        lose(failure.kind == .cancelled ? .challengeRefused : failure)
    }

    private func lose(_ error: ServiceError) {
        answer.settle(.failure(error))
        guard end(SocketEnding(status: .lost, cause: .lost(error))) else { return }
        task.cancel(with: nil)
        finish()
    }

    /// Records how the socket ended. Returns false if it had already ended.
    private func end(_ ending: SocketEnding) -> Bool {
        state.withLock { state in
            defer { state.ending = state.ending ?? ending }
            return state.ending == nil
        }
    }

    private func afterCloseWait<Value>(unless call: Promise<Value>, _ action: @escaping @Sendable () -> Void) {
        let alarm = Alarm(at: clock.now + SocketState.closeWait, on: clock, action: action)
        call.observe { _ in alarm.cancel() }
    }

    /// To observe `finished` instead would keep an observer for every message until the socket ends.
    private func onFinish<Value>(unless call: Promise<Value>, _ release: @escaping @Sendable () -> Void) {
        let id = ObjectIdentifier(call)
        state.withLock { $0.releases[id] = release }
        call.observe { [state] _ in _ = state.withLock { $0.releases.removeValue(forKey: id) } }
        if finished.isSettled { release() }
    }

    /// Call it once the socket has ended, and the task will do no more.
    @Sendable
    private func finish() {
        guard finished.settle(.success(())) else { return }
        answer.settle(.failure(ServiceError.socketLost))
        for release in state.withLock({ Array($0.releases.values) }) { release() }
    }
}

extension Error {
    fileprivate func isPOSIX(_ code: Int32) -> Bool {
        (self as NSError).domain == NSPOSIXErrorDomain && (self as NSError).code == Int(code)
    }
}
