extension Transport {
    /// The transport beneath these stages, which are listed outermost first.
    func wrapped(in stages: [any Middleware]) -> any Transport {
        stages.reversed().reduce(self as any Transport) { Layer(middleware: $1, next: $0) }
    }
}

/// A middleware and all that lies beneath it.
private struct Layer: Transport {
    let middleware: any Middleware
    let next: any Transport

    func send(_ request: Request) async throws -> Response { try await middleware.send(request, next: next) }
}
