import Foundation

/// Makes the data tasks for a service, so that a session of your own does the networking.
///
/// Responses arrive whole, and the session's own rules for cookies and caching apply first. Martlet follows redirects.
public protocol SessionDataTaskDataSource: Sendable {
    /// Returns a task for Martlet to resume, which calls `completion` once.
    ///
    /// A source that answers by itself returns nil, and calls `completion` within a second.
    func dataTaskWithRequest(
        _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask?
}

extension URLSession: SessionDataTaskDataSource {
    public func dataTaskWithRequest(
        _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask? {
        // Such a session raises an exception when it is given a completion handler.
        guard configuration.identifier == nil else {
            completion(nil, nil, ServiceError.backgroundSession)
            return nil
        }
        return dataTask(with: request, completionHandler: completion)
    }
}

/// Adapts a data source to `Transport`. Each request gets exactly one outcome, even if the source completes twice or
/// never.
struct DataSourceTransport: Transport {
    let source: any SessionDataTaskDataSource

    func send(_ request: Request) async throws -> Response {
        try request.refuseHandshake("A dataTaskSource has no WebSockets; use a service without one")
        var whole = request
        whole.body = try await request.withWholeBody().body.map { Request.Body(try $0.data()) }
        var native = URLRequest(whole)
        native.url = request.sessionURL
        native.timeoutInterval = request.sessionTimeout
        let sentURL: URL? = native.url
        let outcome = Promise<Response>()
        let task: URLSessionDataTask? = source.dataTaskWithRequest(native) { data, nativeResponse, error in
            outcome.settle(
                Result {
                    if let error { throw ServiceError.translating(error) }
                    guard let nativeResponse else {
                        throw ServiceError(.connection, "The data source gave neither a response nor an error")
                    }
                    var response = try Response(nativeResponse, to: request)
                    if let url = nativeResponse.url, url != sentURL { response.url = url }
                    response.data = data ?? Data()
                    // With no length, an empty body would pass for one that has been lost.
                    if request.wantsStream, response.data.isEmpty { response.stream = try response.pieces() }
                    try DecompressionCheck(response, to: request)?.check(start: response.data)
                    return response
                })
        }
        var stopper: RedirectStopper?
        if let task {
            if let refusal = refusal(of: task, for: request) {
                task.cancel()
                throw refusal
            }
            // Resuming a task that the source has started would send it again on Linux.
            if task.state == .suspended, !outcome.isSettled {
                stopper = RedirectStopper(before: task.delegate, outcome: outcome)
                task.delegate = stopper
                task.resume()
            }
            // Only the session's own timer can tell silence from a wait for connectivity.
            if !SessionQuirks.keepsTimeouts { watch(task, of: request, bytesMoved: 0, outcome: outcome) }
        } else if !outcome.isSettled {
            let silent = ServiceError.invalid("The data source returned no task and did not complete")
            Alarm(at: .now + .seconds(1)) { outcome.settle(.failure(silent)) }
        }
        var response = try await outcome.value { abandon(task, ServiceError.cancelled, outcome: outcome) }
        try stopper?.redirect?.apply(to: &response, of: request)
        guard stopper != nil || task?.currentRequest?.url == task?.originalRequest?.url else {
            throw ServiceError.invalid(
                "The data source started its task, so the session followed a redirect by its own rules; return it suspended"
            )
        }
        return response
    }

    /// Why a task must not be sent with the headers that its source or its session has added.
    private func refusal(of task: URLSessionDataTask, for request: Request) -> ServiceError? {
        for (name, value) in task.originalRequest?.allHTTPHeaderFields ?? [:] where request.headers[name] != value {
            guard name.equalsIgnoringCase("Cookie") else {
                if request.mayCarry(header: name) { continue }
                return .leak(of: name)
            }
            // Linux's session adds its cookies as it makes the task, whatever the request says.
            guard request.handlesCookies else {
                return .invalid("The data source adds cookies, although httpShouldHandleCookies is false")
            }
        }
        return nil
    }

    /// Enforces the idle timeout.
    private func watch(_ task: URLSessionDataTask, of request: Request, bytesMoved: Int64, outcome: Promise<Response>) {
        let alarm = Alarm(at: .now + request.idleTimeout) {
            let total = task.countOfBytesReceived + task.countOfBytesSent
            guard total == bytesMoved else { return watch(task, of: request, bytesMoved: total, outcome: outcome) }
            abandon(task, ServiceError.silence(request.idleTimeout), outcome: outcome)
        }
        outcome.observe { _ in alarm.cancel() }
    }

    private func abandon(_ task: URLSessionDataTask?, _ error: ServiceError, outcome: Promise<Response>) {
        guard outcome.settle(.failure(error)), let task else { return }
        #if canImport(FoundationNetworking)
            // A cancel that races completion can trap, so a task that is about to end is left to do so.
            Alarm(at: .now + .milliseconds(250)) { if task.state == .running { task.cancel() } }
        #else
            task.cancel()
        #endif
    }
}
