import Foundation

/// One resolved request, as middleware and transports see it. Making one sends nothing.
public struct Request: Sendable {
    /// The verb.
    public var method: Method {
        get { fields.method }
        set { fields.method = newValue }
    }

    /// The absolute URL, query included.
    public var url: URL {
        get { fields.url }
        set {
            fields.url = newValue
            fields.checkedOrigin = nil
        }
    }

    /// The header fields. The transport adds `Host` and `Content-Length`.
    public var headers: Headers {
        get { fields.headers.marked(ofResponse: false) }
        _modify { yield &fields.headers }
    }

    /// What is sent after the headers.
    public var body: Body? {
        get { fields.body }
        set { fields.body = newValue }
    }

    /// Whatever else travels with the request, such as the reporter of its progress.
    public var context: Context {
        get { fields.context }
        _modify { yield &fields.context }
    }

    /// Whether the body of a successful response should be live, in ``Response/stream``.
    ///
    /// It is true for streams and downloads. Set it to false on a copy to get that copy's response in memory.
    public var wantsStream: Bool {
        get { fields.wantsStream }
        set { fields.wantsStream = newValue }
    }

    /// Where the response's body is saved, if ``Option/Download(to:)`` was given.
    public internal(set) var downloadDestination: URL? {
        get { fields.downloadDestination }
        set { fields.downloadDestination = newValue }
    }

    /// What ``Option/Decompress(_:)`` said, if it was given. ``decompresses(_:)`` applies it.
    public var decompression: Bool? {
        get { fields.decompression }
        set { fields.decompression = newValue }
    }

    /// How the cache is used.
    public var cachePolicy: URLRequest.CachePolicy {
        get { fields.cachePolicy ?? .useProtocolCachePolicy }
        set { fields.cachePolicy = newValue }
    }

    /// How long a cached response stays fresh if the server did not say, by ``Option/CacheFor(_:)``.
    public var cacheLifetime: Duration? {
        get { fields.cacheLifetime }
        set { fields.cacheLifetime = newValue }
    }

    /// Whether it may share one transfer with identical GETs in flight.
    public var sharesTransfer: Bool {
        get { fields.sharesTransfer ?? false }
        set { fields.sharesTransfer = newValue }
    }

    /// How long the connection may stay silent. After `.IdleTimeout(nil)` it is ten years.
    public var idleTimeout: Duration {
        get { fields.idleTimeout ?? .seconds(60) }
        set { fields.idleTimeout = newValue }
    }

    /// How many bytes of the response's body may be held in memory, after decompression.
    public var maxResponseSize: Int {
        get { fields.maxResponseSize ?? Self.standardSizeLimit }
        set { fields.maxResponseSize = newValue }
    }

    /// How many bytes a downloaded file may have; nil for no limit.
    public var maxDownloadSize: Int? {
        get { fields.maxDownloadSize }
        set { fields.maxDownloadSize = newValue }
    }

    /// How many bytes a WebSocket's message may have, after decompression.
    public var maxMessageSize: Int {
        get { fields.maxMessageSize ?? 16 << 20 }
        set { fields.maxMessageSize = newValue }
    }

    /// Whether middleware may add credentials. ``Option/Authenticate(_:)`` sets it.
    public var authenticates: Bool {
        get { fields.authenticates ?? true }
        set { fields.authenticates = newValue }
    }

    /// Whether redirects are followed.
    public var followsRedirects: Bool {
        get { fields.followsRedirects ?? true }
        set { fields.followsRedirects = newValue }
    }

    /// Whether the service's cookie jar adds to the request, and stores from its response.
    var handlesCookies: Bool {
        get { fields.handlesCookies }
        set { fields.handlesCookies = newValue }
    }

    /// The kinds of network that it must not use, by ``Option/AvoidNetworks(_:)``.
    public var avoidedNetworks: Networks {
        get { fields.avoidedNetworks ?? context[FoundationSettings.self]?.native.avoidedNetworks ?? [] }
        set { fields.avoidedNetworks = newValue }
    }

    /// The limit on the whole task, if ``Option/Timeout(_:)`` was given.
    public var timeout: Duration? {
        get { fields.timeout }
        set { fields.timeout = newValue }
    }

    /// When the whole task times out. It is set from ``timeout`` as the task starts.
    public internal(set) var deadline: ContinuousClock.Instant? {
        get { fields.deadline }
        set { fields.deadline = newValue }
    }

    /// When the task started, or the pages, events or other sequence that the request is part of.
    public internal(set) var startedAt: ContinuousClock.Instant? {
        get { fields.startedAt }
        set { fields.startedAt = newValue }
    }

    /// Which statuses count as success, if ``Option/AcceptStatus(_:)-swift.enum.case`` was given.
    public internal(set) var acceptsStatus: (@Sendable (Int) -> Bool)? {
        get { fields.acceptsStatus }
        set { fields.acceptsStatus = newValue }
    }

    /// The steps that this request alone passes through, outermost first.
    public internal(set) var middleware: [any Middleware] {
        get { fields.middleware }
        set { fields.middleware = newValue }
    }

    /// The ``origin`` of the service's base URL; nil for a request that no service has made or sent.
    public internal(set) var serviceOrigin: String? {
        get { fields.serviceOrigin }
        set { fields.serviceOrigin = newValue }
    }

    /// The scheme, host and any port of the URL, such as `https://brew.example`; empty if the URL cannot be used.
    public var origin: String { fields.checkedOrigin ?? (try? Address(url.absoluteString).origin) ?? "" }

    /// What ``Option/Coding(_:)`` said, if it was given.
    var coding: JSONCoding? {
        get { fields.coding }
        set { fields.coding = newValue }
    }

    /// Nil until a task sends the request.
    var record: TaskRecord? {
        get { fields.record }
        set { fields.record = newValue }
    }

    /// A setting is nil until it is set, so that a service can tell which settings need its defaults.
    private struct Fields: Sendable {
        var method: Method
        var url: URL
        var headers: Headers
        var body: Body?
        var context = Context()
        var wantsStream = false
        var handlesCookies = true
        var downloadDestination: URL?
        var decompression: Bool?
        var cachePolicy: URLRequest.CachePolicy?
        var cacheLifetime: Duration?
        var sharesTransfer: Bool?
        var idleTimeout: Duration?
        var maxResponseSize: Int?
        var maxDownloadSize: Int?
        var maxMessageSize: Int?
        var authenticates: Bool?
        var followsRedirects: Bool?
        var avoidedNetworks: Networks?
        var timeout: Duration?
        var deadline: ContinuousClock.Instant?
        var startedAt: ContinuousClock.Instant?
        var acceptsStatus: (@Sendable (Int) -> Bool)?
        var middleware: [any Middleware] = []
        var serviceOrigin: String?
        var coding: JSONCoding?
        var record: TaskRecord?
        /// Set while the URL is one that `Address` made, which spares parsing it again.
        var checkedOrigin: String?
    }

    static let standardSizeLimit = 512 << 20

    @Boxed private var fields: Fields

    /// A request for a middleware or a service to send, or for a test.
    public init(_ method: Method = .GET, url: URL, headers: Headers = Headers(), body: Body? = nil) {
        fields = Fields(method: method, url: url, headers: headers, body: body)
    }

    init(_ method: Method, address: Address, headers: Headers, body: Body?) throws {
        fields = Fields(
            method: method, url: try address.url(), headers: headers, body: body, checkedOrigin: address.origin)
    }

    var isURLChecked: Bool { fields.checkedOrigin != nil }

    mutating func setURL(_ address: Address) throws {
        fields.url = try address.url()
        fields.checkedOrigin = address.origin
    }

    /// Copies the URL and middleware of `defaults`, and every header, context value and setting that this request has
    /// left unset.
    mutating func fillGaps(from defaults: Request) {
        url = defaults.url
        let own = headers
        for (name, value) in defaults.headers where own[name] == nil { headers.add(name, value) }
        context.fillGaps(from: defaults.context)

        func fill<Value>(_ setting: WritableKeyPath<Fields, Value?>) {
            fields[keyPath: setting] = fields[keyPath: setting] ?? defaults.fields[keyPath: setting]
        }
        fill(\.decompression)
        fill(\.cachePolicy)
        fill(\.cacheLifetime)
        fill(\.sharesTransfer)
        fill(\.idleTimeout)
        fill(\.maxResponseSize)
        fill(\.maxDownloadSize)
        fill(\.maxMessageSize)
        fill(\.followsRedirects)
        fill(\.authenticates)
        fill(\.timeout)
        fill(\.acceptsStatus)
        fill(\.coding)
        // A `URLRequest` that avoids one kind of network says nothing of the others.
        avoidedNetworks = fields.avoidedNetworks ?? avoidedNetworks.union(defaults.avoidedNetworks)
        middleware = defaults.middleware
    }
}

extension Request: CustomStringConvertible {
    /// The method and URL, with query values redacted.
    @inline(never)
    public var description: String { "\(method.rawValue.printable) \(redactedURL(keeping: readableNames))" }
}
