/// Makes a service's request keys, for the cache, shared transfers and resumed downloads alike.
struct KeyRule: Sendable {
    let transport: any Transport
    /// The cache's `ignoringHeaders`, in lower case.
    let ignoredHeaders: Set<String>
    let language: SystemLanguage?

    /// Nil if the transport declares no identity, and so may add anybody's credentials.
    func key(for request: Request) -> RequestKey? { transport.declaredIdentity.map { key(for: request, identity: $0) } }

    func key(for request: Request, identity: String) -> RequestKey {
        RequestKey(request, identity: identity, ignoring: ignoredHeaders, language: language?.current)
    }

    /// Whether the response was fetched with exactly this key. Network middleware may have changed the request, and the
    /// transport may have changed its identity.
    func wasFetched(_ response: Response, with wanted: RequestKey) -> Bool {
        let varying: [String] = response.headers.varyNames
        let sent = response.sentRequests
        return !sent.isEmpty && sent.allSatisfy { key(for: $0)?.equals(wanted, varying: varying) == true }
    }
}

extension Response {
    /// Stored in the context of a response that has passed through network middleware, which may send any number of
    /// requests.
    struct Sent: Sendable {
        let requests: [Request]
    }

    /// The requests that went to the transport for this response.
    var sentRequests: [Request] { context[Sent.self]?.requests ?? request.map { [$0] } ?? [] }
}

extension Request.Headers {
    var varyNames: [String] { self["Vary"]?.lowercased().listItems().sorted() ?? [] }
}
