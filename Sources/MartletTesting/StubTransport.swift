import Martlet

/// A transport that answers from a table, beneath the whole pipeline and for one service only.
///
/// A request that matches no route fails with the routes that were expected.
public final class StubTransport: Routes, Transport, @unchecked Sendable {
    /// A stub with no routes.
    public override init() { super.init() }

    public func send(_ request: Request) async throws -> Response {
        let request: Request = try request.validated()
        let reply: Reply =
            switch try answer(for: request) {
            case .ready(let next): next()
            case .computed(let compute): try await compute(request)
            }
        let outcome = Promise<Response>()
        let stopped = Promise<Void>()
        // Handed over, so that the player does not keep the outcome, and with it a stream, alive.
        let handover = Locked<Receiver?>(Receiver(request, outcome: outcome))
        let player = Task<Void, Never> {
            guard let receiver = handover.withLock({ $0.taken() }) else { return }
            receiver.setFlow(resume: nil) { stopped.settle(.success(())) }
            do {
                try await Self.play(reply, for: request, to: receiver)
                receiver.finish(nil)
            } catch {
                receiver.finish(error is CancellationError ? ServiceError.cancelled : error)
            }
        }
        stopped.observe { _ in player.cancel() }
        return try await outcome.value { player.cancel() }
    }

    private static func play(_ reply: Reply, for request: Request, to receiver: Receiver) async throws {
        func pause(_ time: Duration) async throws {
            if time > .zero { try await Task.sleep(for: min(time, request.idleTimeout)) }
            if time >= request.idleTimeout { throw ServiceError.silence(request.idleTimeout) }
            await Task.yield()
            try Task.checkCancellation()
        }
        guard !reply.isRaw else { throw ServiceError.invalid("A raw reply needs a TestServer; a stub has no wire") }
        try await pause(reply.delay)
        if let error = reply.error { throw error }
        var head = Response(statusCode: reply.statusCode, headers: reply.headers, url: request.url)
        if let length = reply.length, length > 0, head.headers[Request.Headers.contentLength] == nil {
            head.headers[Request.Headers.contentLength] = String(length)
        }
        try receiver.begin(head)
        guard request.method != .HEAD else { return }
        for (index, piece) in reply.pieces().enumerated() {
            if index > 0 { try await pause(reply.interval) }
            while receiver.pauseIfFull() { try await Task.sleep(for: .milliseconds(1)) }
            try piece.withUnsafeBytes(receiver.append)
        }
        if let length = reply.length, reply.limit >= length { return }
        switch reply.ending {
        case .whole: break
        case .stall: try await pause(request.idleTimeout)
        case .close, .reset: throw ServiceError(.connection, "The connection closed before the reply was whole")
        }
    }
}
