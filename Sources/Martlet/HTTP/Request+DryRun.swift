extension Request {
    /// In a request's context, makes the last stage hand the request over and not send it.
    struct DryRun: Sendable {
        let outcome = Promise<Request>()
    }

    /// Whether the request is being prepared for a service's `urlRequest(for:)`, and will not be sent.
    ///
    /// `next` then throws an error of kind `cancelled`. A middleware that counts, logs or stores requests should just
    /// pass such a one on.
    public var isDryRun: Bool { context[DryRun.self] != nil }

    /// Makes this a dry run, and returns the promise of the request as it would go out.
    mutating func beginDryRun() -> Promise<Request> {
        let dryRun = DryRun()
        context.insert(dryRun)
        record = TaskRecord()
        record?.facts.withLock { $0.isDryRun = true }
        return dryRun.outcome
    }

    /// Throws if the request must not reach a transport. One that is `related` to a dry run may, as to fetch a token.
    func stopIfDryRun() throws {
        guard let dryRun = context[DryRun.self] else {
            guard record?.facts.withLock({ $0.isDryRun }) == true else { return }
            throw ServiceError.invalid(
                "A middleware has made a new request, and urlRequest(for:) cannot tell whether to send or to return it. "
                    + "Change the given request in place, or make a further one with related(_:url:)")
        }
        var prepared = self
        prepared.context[DryRun.self] = nil
        prepared.dropTunnelledProxyCredentials()
        dryRun.outcome.settle(.success(prepared))
        throw ServiceError(.cancelled, "The request was only prepared, for urlRequest(for:)")
    }
}
