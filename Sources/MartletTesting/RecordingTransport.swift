import Martlet

/// Passes requests to a real transport, and writes each exchange to a JSON file for ``ReplayTransport``.
///
/// Query values, cookies, JWTs and request headers that are not known to be harmless are redacted. Other secrets in a
/// body are known by their names, so read a recording before you commit it. Downloads and streams are held in memory,
/// and arrive whole.
public final class RecordingTransport: Transport {
    private let transport: any Transport
    private let scrubber: Scrubber
    private let writer: Locked<RecordingWriter>

    /// A recorder that replaces `file` with its first exchange.
    ///
    /// - Parameters:
    ///   - file: Where the recording goes. It is whole after every exchange.
    ///   - transport: What does the real work; a service's default if nil.
    ///   - secretNames: Further headers, query parameters and body fields to mask.
    ///   - openNames: Query parameters, headers and body fields that stay readable.
    public init(
        to file: URL, transport: (any Transport)? = nil, redacting secretNames: [String] = [],
        keeping openNames: [String] = []
    ) {
        self.transport = transport ?? WebService().transport
        scrubber = Scrubber(
            secretNames: secretNames + Redaction.secretNames.filter { !openNames.contains($0) },
            openNames: openNames + Redaction.openNames)
        writer = Locked(RecordingWriter(file: file, rules: scrubber))
    }

    /// The identity of the wrapped transport.
    public var cacheIdentity: String { transport.cacheIdentity }

    public func send(_ original: Request) async throws -> Response {
        try original.refuseIfHandshake()
        var request = try await original.withWholeBody()
        request.wantsStream = false
        var response = try await transport.send(request).collected()
        // A recording keeps no length, so a body that was cut short would replay as whole.
        response.request = request
        try response.holdToStatedLength()
        let exchange = Recording.Exchange(
            request: try scrubber.message(request), response: scrubber.message(response, to: request))
        try writer.withLock { try $0.append(exchange) }
        return response.statingEmptiness(to: original)
    }
}
