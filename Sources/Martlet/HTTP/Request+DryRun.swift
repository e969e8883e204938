extension Request {
    /// In a request's context, makes the last stage hand the request over and not send it.
    struct DryRun: Sendable {
        /// The request as it would go out, with its body in memory or in one whole file.
        let prepared = Promise<Request>()
        /// Settled once the task has been cancelled.
        let stopped = Promise<Void>()
    }

    /// Whether the request is being prepared for a service's `urlRequest(for:)`, and will not be sent.
    ///
    /// Its task is cancelled once it has reached the transport. A middleware that counts, logs or stores requests
    /// should just pass such a one on.
    public var isDryRun: Bool { context[DryRun.self] != nil }

    mutating func beginDryRun() -> DryRun {
        let dryRun = DryRun()
        context.insert(dryRun)
        record = TaskRecord()
        record?.facts.withLock { $0.isDryRun = true }
        return dryRun
    }

    /// Whether it must not reach a transport. One that is `related` to a dry run may, as to fetch a token.
    var isPartOfDryRun: Bool { isDryRun || record?.facts.withLock { $0.isDryRun } == true }

    /// Stands in for a transport, and always throws.
    @inline(never)
    func endDryRun() async throws {
        guard let dryRun = context[DryRun.self] else {
            throw ServiceError.invalid(
                "A middleware has made a new request, and urlRequest(for:) cannot tell whether to send or to return it. "
                    + "Change the given request in place; only a further one, which is really sent, should be `related`"
            )
        }
        var request = self
        request.context[DryRun.self] = nil
        if let body, body.inMemory == nil, body.wholeFilePath == nil {
            request.body = Body(try await body.pieces.data(limit: .max))
        }
        try checkCredential()
        try request.signExchange()
        dryRun.prepared.settle(.success(request))
        // Else a middleware that catches the error could send a request to a fallback before the cancel.
        _ = await dryRun.stopped.outcome
        throw ServiceError.cancelled
    }
}
