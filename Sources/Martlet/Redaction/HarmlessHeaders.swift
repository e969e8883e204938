/// The request headers that are known not to identify the caller, in lower case. Any other header may be a credential.
package enum HarmlessHeaders {
    /// Content negotiation. A response's `Vary` names the headers that affected it.
    private static let negotiation: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "user-agent",
    ]

    private static let conditions: Set<String> = [
        "cache-control", "if-match", "if-modified-since", "if-none-match", "if-range", "if-unmodified-since", "pragma",
        "range",
    ]

    /// Tracing headers, which identify one request and do not affect its response.
    static let tracing: Set<String> = [
        "b3", "sentry-trace", "traceparent", "tracestate", "x-amzn-trace-id", "x-b3-parentspanid", "x-b3-sampled",
        "x-b3-spanid", "x-b3-traceid", "x-cloud-trace-context", "x-correlation-id", "x-request-id",
    ]

    static let ofBody: Set<String> = [
        "content-digest", "content-disposition", "content-encoding", "content-language", "content-location",
        "content-md5", "content-range", "content-type", "digest", "expect",
    ]

    /// Headers that address and frame a request.
    private static let protocolHeaders: Set<String> = [
        "connection", "content-length", "date", "host", "idempotency-key", "last-event-id", "origin", "prefer",
        "referer", "sec-websocket-extensions", "sec-websocket-version", "te", "transfer-encoding", "upgrade",
    ]

    /// The headers whose values logs, errors and recordings may show.
    package static let shown: Set<String> = omittedFromKey.union(ofBody).union(protocolHeaders)

    /// Requests that differ only in these headers come from the same caller.
    static let omittedFromKey: Set<String> = negotiation.union(conditions).union(tracing)

    /// The headers that are kept when a request goes to another origin.
    static let acrossOrigins: Set<String> = negotiation.union(ofBody).union([
        "cache-control", "if-range", "last-event-id", "pragma", "range",
    ])
}
