extension Transport {
    /// The transport beneath these stages, which are listed outermost first.
    func wrapped(in stages: [any Middleware]) -> any Transport {
        let top: Layer.Stage? = stages.reversed().reduce(nil) { Layer.Stage($1, below: $0, transport: self) }
        return top.map { Layer(stage: $0, record: nil) } ?? self
    }
}

/// A middleware and all that lies beneath it, as one task sees them.
private struct Layer: Transport {
    final class Stage: Sendable {
        let middleware: any Middleware
        let below: Stage?
        let transport: any Transport

        init(_ middleware: any Middleware, below: Stage?, transport: any Transport) {
            self.middleware = middleware
            self.below = below
            self.transport = transport
        }
    }

    let stage: Stage
    /// The record of the stage above. A request that it has made anew may be the task's own, and so counts as that.
    let record: Request.TaskRecord?

    func send(_ original: Request) async throws -> Response {
        var request = original
        if request.record == nil { request.record = record }
        let next: any Transport = stage.below.map { Layer(stage: $0, record: request.record) } ?? stage.transport
        do { return try await stage.middleware.send(request, next: next) } catch {
            throw error.updated(from: request.record)
        }
    }
}
