extension Transport {
    /// The transport beneath a user's middleware, which is listed outermost first, and beneath the check that follows it.
    func wrapped(inUsers middleware: [any Middleware], check: RequestCheck) -> any Transport {
        guard !middleware.isEmpty else { return wrapped(in: [check]) }
        let last = UserLayer.Stage(check, next: { _ in self })
        let top = middleware.reversed().reduce(last) { below, middleware in
            UserLayer.Stage(middleware) { UserLayer(stage: below, record: $0) }
        }
        return UserLayer(stage: top, record: nil)
    }
}

/// A middleware and all that lies beneath it, for one task. Unlike the built-in stages, a user's middleware may make new
/// requests, and throw errors that are about other ones.
private struct UserLayer: Transport {
    final class Stage: Sendable {
        let middleware: any Middleware
        let next: @Sendable (Request.TaskRecord?) -> any Transport

        init(_ middleware: any Middleware, next: @escaping @Sendable (Request.TaskRecord?) -> any Transport) {
            self.middleware = middleware
            self.next = next
        }
    }

    let stage: Stage
    /// The record of the middleware above. A request that it has made anew may be the task's own, and so counts as that.
    let record: Request.TaskRecord?

    func send(_ original: Request) async throws -> Response {
        let request = adopted(original)
        do { return try await stage.middleware.send(request, next: stage.next(request.record)) } catch {
            throw error.updated(from: request.record)
        }
    }

    /// Inlined, this would enlarge the async frame that every request holds while it waits.
    @inline(never)
    private func adopted(_ original: Request) -> Request {
        var request = original
        if request.record == nil { request.record = record }
        return request
    }
}
