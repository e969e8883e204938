extension Request.Option {
    var isBody: Bool {
        switch self {
        case .Body, .BodyJSON, .BodyText, .BodyFile, .BodyFileRange, .Multipart, .RequestBody: true
        default: false
        }
    }

    /// Applies an option that the pipeline acts on. `RequestBuilder` handles the options for the URL, headers and body.
    func apply(to request: inout Request) throws {
        switch self {
        case .Coding(let coding): request.coding = coding
        case .CachePolicy(let policy): request.cachePolicy = policy
        case .CacheFor(let lifetime): request.cacheLifetime = lifetime
        case .ShareTransfer(let shares): request.sharesTransfer = shares
        case .IdleTimeout(let limit): request.idleTimeout = limit
        case .AcceptStatus(let accepts): request.acceptsStatus = accepts
        case .FollowRedirects(let follows): request.followsRedirects = follows
        case .AvoidNetworks(let networks): request.avoidedNetworks = networks
        case .MaxResponseSize(let limit): request.maxResponseSize = limit
        case .MaxDownloadSize(let limit): request.maxDownloadSize = limit
        case .MaxMessageSize(let limit): request.maxMessageSize = limit
        case .Authenticate(let authenticates): request.authenticates = authenticates
        case .Decompress(let decompresses): request.decompression = decompresses
        case .Context(let value): request.context.insert(value)
        case .Middleware(let step): request.middleware.append(step)
        case .Download(let url):
            request.downloadDestination = url
            request.wantsStream = true
        case .Timeout(let limit):
            guard limit > .zero else { throw ServiceError.invalid(".Timeout must be more than zero") }
            request.timeout = limit
        default: break
        }
    }
}
