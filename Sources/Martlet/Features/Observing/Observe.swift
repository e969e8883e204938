import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Reports each exchange once, when its body has ended or it has failed. A WebSocket's ends with its handshake.
    ///
    /// As ``WebService/networkMiddleware`` it sees every retry and redirect, and no hit in the cache.
    ///
    /// - Parameter report: It may be called on any thread, and the request waits for it.
    public static func observe(_ report: @escaping @Sendable (Request.Exchange) -> Void) -> Self {
        ClosureMiddleware(canStartInline: true) { request, next in
            guard !request.isDryRun else { return try await next.send(request) }
            let observation = Observation(request, report: report)
            do {
                return observation.following(try await next.send(observation.countedRequest()))
            } catch {
                observation.fail(error)
                throw error
            }
        }
    }
}

/// One exchange, from its start to its report.
private final class Observation: Sendable {
    private let request: Request
    private let report: @Sendable (Request.Exchange) -> Void
    private let start = ContinuousClock.Instant.now
    /// What the transport has said of each body; nil until it has.
    private let progress = Locked<(up: Int64?, down: Int64?)>((nil, nil))

    init(_ request: Request, report: @escaping @Sendable (Request.Exchange) -> Void) {
        self.request = request
        self.report = report
    }

    private var reporter: TransferProgress.Reporter? { request.context[TransferProgress.Reporter.self] }

    /// The request, with a reporter that counts its bytes and passes each report on.
    @inline(never)
    func countedRequest() -> Request {
        var counted = request
        counted.context[TransferProgress.Reporter.self] = .init { [progress, reporter] direction, state in
            progress.withLock { if direction == .up { $0.up = state.completed } else { $0.down = state.completed } }
            reporter?.report(direction, completed: state.completed, total: state.total)
        }
        return counted
    }

    /// Reports now, or has a live body report when it ends.
    @inline(never)
    func following(_ original: consuming Response) -> Response {
        var response = original
        // A caller may send the response's request again, in another task.
        response.request?.context[TransferProgress.Reporter.self] = reporter
        guard let stream = response.stream.taken() else {
            let fileSize: Int64? = response.fileURL.flatMap { File.Status(path: $0.path)?.size }
            end(response, size: fileSize ?? Int64(response.data.count), error: nil)
            return response
        }
        response.stream = stream.watched(end: { [self, head = response] ending, size in
            switch ending {
            case .whole: end(head, size: size, error: nil)
            case .dropped: end(head, size: size, error: ServiceError.cancelled)
            case .failed(let error): end(head, size: size, error: error)
            }
        })
        return response
    }

    @inline(never)
    func fail(_ error: any Error) {
        end((error as? ServiceError)?.response, size: progress.current.down ?? 0, error: error)
    }

    private func end(_ response: Response?, size: Int64, error: (any Error)?) {
        var exchange = Request.Exchange(request: request)
        exchange.statusCode = response?.statusCode
        exchange.error = error.map(explained)
        exchange.duration = .now - start
        // A transport that reports no progress sends a body in one piece.
        exchange.bytesSent = progress.current.up ?? (response == nil ? nil : request.body?.knownLength) ?? 0
        exchange.bytesReceived = size
        exchange.metrics = response?.metrics ?? (error as? ServiceError)?.metrics
        exchange.trailers = response?.trailers ?? [:]
        report(exchange)
    }

    /// A `.Timeout` stops an exchange by cancelling it.
    private func explained(_ error: any Error) -> any Error {
        guard error.isCancellation, let deadline = request.deadline, deadline <= .now else {
            return (error as? ServiceError)?.about(request) ?? error
        }
        return ServiceError(.timedOut, "The exchange did not end within its task's .Timeout").about(request)
    }
}
